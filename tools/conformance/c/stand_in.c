#define _GNU_SOURCE
#include "stand_in.h"

#include <pthread.h>
#include <stdarg.h>
#include <unistd.h>

/* The test empties the log by zeroing its first byte. */
char stand_in_log[1 << 22];
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

void note(const char* format, ...) {
  static size_t used;
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  pthread_mutex_lock(&log_lock);
  if (stand_in_log[0] == 0) used = 0;
  if (used + sizeof line < sizeof stand_in_log) used += sprintf(stand_in_log + used, "%s\n", line);
  pthread_mutex_unlock(&log_lock);
  if (setting("STAND_IN_PRINT", 0)) dprintf(STDOUT_FILENO, "%s\n", line);
}

long long setting(const char* name, long long otherwise) {
  const char* text = getenv(name);
  return text && *text ? atoll(text) : otherwise;
}

int on_main_thread(void) { return gettid() == getpid(); }

struct call {
  void (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
  const uintptr_t* arguments;
};

static void* make_call(void* data) {
  const struct call* call = data;
  const uintptr_t* a = call->arguments;
  call->function(a[0], a[1], a[2], a[3], a[4], a[5]);
  return NULL;
}

void call_from_thread(void* function, const uintptr_t arguments[6]) {
  struct call call = {function, arguments};
  pthread_t thread;
  if (pthread_create(&thread, NULL, make_call, &call) != 0) abort();
  pthread_join(thread, NULL);
}
