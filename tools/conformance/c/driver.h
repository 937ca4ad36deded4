/* What every stand-in driver does: its version, its entry points and each thread's context. */
#include "stand_in.h"

enum { INVALID_VALUE = 1, PER_THREAD_FLAG = 2, SYMBOL_NOT_FOUND = 1, VERSION_NOT_SUFFICIENT = 2 };

struct entry_point {
  const char* name;
  int version;
  int per_thread;
  void* function;
};

/* It ends with an entry that has no name. */
extern const struct entry_point entry_points[];
extern const int header_version;

int default_cuDriverGetVersion(int* version) {
  *version = setting("STAND_IN_DRIVER_VERSION", header_version);
  return 0;
}

/* The newest signature that is no newer than `version`, as in the real driver. */
int default_cuGetProcAddress_v2(const char* name, void** function, int version, uint64_t flags, int* found) {
  if (setting("STAND_IN_REQUESTS", 0)) note("request %s %d %d", name, version, (int)flags);
  if (version > setting("STAND_IN_DRIVER_VERSION", header_version)) return INVALID_VALUE;
  const struct entry_point* best = NULL;
  int known = 0;
  for (const struct entry_point* entry = entry_points; entry->name; entry++) {
    if (strcmp(entry->name, name) != 0) continue;
    known = 1;
    if (entry->version > version || (entry->per_thread && flags != PER_THREAD_FLAG)) continue;
    if (!best || 2 * entry->version + entry->per_thread > 2 * best->version + best->per_thread) best = entry;
  }
  *function = best ? best->function : NULL;
  if (found) *found = best ? 0 : known ? VERSION_NOT_SUFFICIENT : SYMBOL_NOT_FOUND;
  return 0;
}

static __thread void* current_context;

int default_cuCtxGetCurrent(void** context) {
  *context = current_context;
  return 0;
}

int default_cuCtxSetCurrent(void* context) {
  current_context = context;
  return 0;
}
