// A driver that knows only how to start and to checkpoint. It touches no process: each number below 100 has a
// state here.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

enum { kOk = 0, kNotInitialized = 3, kIllegalState = 401, kNotReady = 600 };
enum { kRunning, kLocked, kCheckpointed };
constexpr int kBusyProcess = 99;

struct Pair {
  unsigned char from[16], to[16];
};
struct RestoreArguments {
  Pair* pairs;
  unsigned count;
};

static int states[100];
static int thread_ids[100];

static int Move(int pid, int from, int to) {
  usleep(30000);
  if (pid >= 100) return kNotInitialized;
  if (states[pid] != from) return kIllegalState;
  states[pid] = to;
  return kOk;
}

extern "C" {
int cuGetProcAddress_v2(const char* name, void** out, int, unsigned long long, int* status) {
  *out = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
  *status = *out == nullptr;
  return kOk;
}
int cuDriverGetVersion(int* out) { return *out = getenv("STAND_IN_OLD") ? 12040 : 13000, kOk; }
int cuInit(unsigned) { return kOk; }
int cuDeviceGetCount(int* out) { return *out = 1, kOk; }
int cuDeviceGet(int* out, int) { return *out = 0, kOk; }
int cuDeviceGetAttribute(int* out, int, int) { return *out = 9, kOk; }

int cuCheckpointProcessGetState(int pid, int* out) {
  return pid < 100 ? (*out = states[pid], kOk) : kNotInitialized;
}
int cuCheckpointProcessGetRestoreThreadId(int pid, int* out) { return *out = thread_ids[pid % 100], kOk; }
int cuCheckpointProcessLock(int pid, unsigned* timeout) {
  return pid == kBusyProcess && *timeout == 250 ? kNotReady : Move(pid, kRunning, kLocked);
}
int cuCheckpointProcessCheckpoint(int pid, void*) { return Move(pid, kLocked, kCheckpointed); }
int cuCheckpointProcessUnlock(int pid, void*) { return Move(pid, kLocked, kRunning); }

// The thread id shows a test the ends of the last pair that arrived.
int cuCheckpointProcessRestore(int pid, RestoreArguments* arguments) {
  for (unsigned i = 0; i < arguments->count; i++)
    thread_ids[pid % 100] = arguments->pairs[i].from[0] << 8 | arguments->pairs[i].to[15];
  return Move(pid, kCheckpointed, kLocked);
}
}
