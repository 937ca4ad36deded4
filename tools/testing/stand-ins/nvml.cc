// An NVML for a machine of four GPUs. What it does not export plays an older driver.
//   0: a server card that answers everything.
//   1: a desktop card that declines some readings and marks others as not available. STAND_IN_LOST loses it.
//   2: a card that this process may not open.
//   3: a card divided by MIG, with its first slot empty.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

using u32 = unsigned;
using u64 = unsigned long long;
using Device = long;  // The index plus one, or kPart.

enum {
  kOk = 0,
  kInvalid = 2,
  kUnsupported = 3,
  kNoPermission = 4,
  kNotFound = 6,
  kTooSmall = 7,
  kTimeout = 10,
  kLost = 15
};
constexpr Device kServer = 1, kDesktop = 2, kForbidden = 3, kDivided = 4, kPart = 9;
constexpr u64 kGiB = 1ull << 30;

struct Memory {
  u32 version;
  u64 total, reserved, free, used;
};
struct Pci {
  char legacy[16];
  u32 domain, bus, device, id, subsystem;
  char bus_id[32];
};
struct Process {
  u32 pid;
  u64 memory;
  u32 gpu_instance, compute_instance;
};
struct Field {
  u32 id, scope;
  long long timestamp, latency;
  int type, status;
  union {
    double real;
    u64 bits;
  };
};
struct Event {
  Device device;
  u64 type, data;
  u32 gpu_instance, compute_instance;
};
struct EventSet {
  u64 registered[5];
  int waits;
  std::atomic<bool> waiting;
};
struct DriverEvent {
  u64 type;
  u32 gpu;
};
struct DriverWait {
  u32 version, timeout;
  EventSet* set;
  DriverEvent* data;
  u32 room, count;
};
struct DriverSet {
  u32 version;
  EventSet* set;
};

static int open_sets = 0;

static u64 last_setting = 0;

static int Take(Device device, u64 setting, u64 first = 0, u64 second = 0) {
  if (device != kServer) return device == kDesktop ? kUnsupported : kNoPermission;
  last_setting = setting << 48 | first << 24 | second;
  return kOk;
}

static bool Lost(Device device) { return device == kDesktop && getenv("STAND_IN_LOST"); }

template <class Out, class Value>
static int Give(Device device, Out* out, Value value, bool supported = true) {
  if (Lost(device)) return kLost;
  if (supported) *out = value;
  return supported ? kOk : kUnsupported;
}

template <class... Values>
static int Print(char* out, u32 room, const char* format, Values... values) {
  return snprintf(out, room, format, values...) < static_cast<int>(room) ? kOk : kTooSmall;
}

static int List(u32* count, Process* out, const Process* processes, u32 length) {
  const u32 room = *count;
  *count = length;
  if (room < length) return kTooSmall;
  for (u32 i = 0; i < length; i++) out[i] = processes[i];
  return kOk;
}

static void Answer(Device device, Field& field) {
  const auto give = [&](int type, u64 bits) { field.type = type, field.status = kOk, field.bits = bits; };
  field.status = kUnsupported;
  field.bits = 12345;
  if (field.id == 82) give(1, device == kServer ? 52 : ~0u);
  if (field.id == 91) give(1, device == kServer ? 2 : 0);
  if (field.id == 138) give(3, 1000 + field.scope);
  if (field.id == 164) give(1, 26562);
  if (field.id == 186) give(1, 0xabcd00000000 | 312500);
  if (field.id == 193) give(5, -8);
  if (field.id == 194) give(1, -2u);
  if (field.id == 196) give(5, 0);
  // Numbers that NVML does not use: the count of open event sets, and a value of each remaining type.
  if (field.id == 9000) give(1, open_sets);
  if (field.id == 9001) give(0, 0), field.real = 2.5;
  if (field.id == 9002) give(5, -7);
  if (field.id == 9003) give(3, ~0ull);
  if (field.id == 9004) give(77, 1);
  if (field.id == 9005) give(3, last_setting);
}

static void Sleep(EventSet* set, u32 milliseconds) {
  set->waiting = true;
  usleep(milliseconds * 1000);
  set->waiting = false;
}

extern "C" {
int nvmlInit_v2() { return getenv("STAND_IN_NO_DRIVER") ? 9 : kOk; }
int nvmlShutdown() { return kOk; }
int nvmlSystemGetDriverVersion(char* out, u32 room) { return Print(out, room, "%s", "570.1.2"); }
int nvmlSystemGetNVMLVersion(char* out, u32 room) { return Print(out, room, "%s", "12.570.1.2"); }
int nvmlSystemGetCudaDriverVersion(int* out) { return Give(0, out, 12080); }
// The listed numbers are above those that Linux gives out.
int nvmlSystemGetProcessName(u32 pid, char* out, u32 room) {
  return pid != 5000042 ? Print(out, room, "%s", "C:\\my \"model\"") : kNotFound;
}

int nvmlDeviceGetCount_v2(u32* out) { return Give(0, out, 4); }
int nvmlDeviceGetHandleByIndex_v2(u32 index, Device* out) {
  return index + 1 == kForbidden ? kNoPermission : Give(index + 1, out, index + 1);
}
int nvmlDeviceGetName(Device d, char* out, u32 room) {
  return Print(out, room, "Stand-in %s", d == kDesktop ? "Desktop" : "Server");
}
int nvmlDeviceGetUUID(Device d, char* out, u32 room) {
  return Print(out, room, "%s-abcdef0%ld-0000-0000-0000-000000000000", d == kPart ? "MIG" : "GPU", d - 1);
}
int nvmlDeviceGetBrand(Device d, int* out) { return Give(d, out, d == kDesktop ? 500 : 14); }
int nvmlDeviceGetArchitecture(Device d, u32* out) { return Give(d, out, 9); }
int nvmlDeviceGetComputeMode(Device d, int* out) { return Give(d, out, 3); }
int nvmlDeviceGetPersistenceMode(Device d, int* out) { return Give(d, out, d == kServer); }
int nvmlDeviceGetTotalEccErrors(Device d, int kind, int counter, u64* out) {
  return Give(d, out, 10 * counter + kind, d == kServer);
}

int nvmlDeviceGetMemoryInfo_v2(Device d, Memory* out) {
  if (d == kDivided) return kNoPermission;
  return Give(d, out, Memory{out->version, 80 * kGiB, kGiB, 73 * kGiB, 6 * kGiB});
}
int nvmlDeviceGetUtilizationRates(Device d, u32* out) {
  return Give(d, out, 87, d != kDivided) | Give(d, out + 1, d == kDesktop ? ~0u : 40);
}
int nvmlDeviceGetPowerUsage(Device d, u32* out) { return Give(d, out, 312500, d != kDesktop); }
int nvmlDeviceGetEnforcedPowerLimit(Device d, u32* out) { return Give(d, out, 700000); }
int nvmlDeviceGetTotalEnergyConsumption(Device d, u64* out) {
  return Give(d, out, d == kDesktop ? ~0ull : 5000000000500);
}
int nvmlDeviceGetTemperature(Device d, int, u32* out) { return Give(d, out, 61); }
int nvmlDeviceGetTemperatureThreshold(Device d, int kind, u32* out) {
  return Give(d, out, 92 - 3 * kind, kind < 2);
}
int nvmlDeviceGetNumFans(Device d, u32* out) { return Give(d, out, 2, d == kDesktop); }
int nvmlDeviceGetFanSpeed_v2(Device d, u32 fan, u32* out) { return fan == 1 ? 999 : Give(d, out, 35); }
int nvmlDeviceGetClockInfo(Device d, int type, u32* out) { return Give(d, out, 1000 + type); }
int nvmlDeviceGetMaxClockInfo(Device d, int type, u32* out) { return Give(d, out, 2000 + type); }
int nvmlDeviceGetPerformanceState(Device d, int* out) { return Give(d, out, d == kDesktop ? 32 : 0); }
int nvmlDeviceGetCurrentClocksThrottleReasons(Device d, u64* out) {
  return Give(d, out, d == kDesktop ? 1 | 1ull << 40 : 0x44);
}

int nvmlDeviceGetComputeRunningProcesses_v3(Device d, u32* count, Process* out) {
  const Process both[] = {{5000041, d == kDesktop ? ~0ull : 5 * kGiB, ~0u, ~0u}, {5000042, kGiB, ~0u, ~0u}};
  return d == kDivided ? kNoPermission : List(count, out, both, d == kServer ? 2 : 1);
}
int nvmlDeviceGetGraphicsRunningProcesses_v3(Device d, u32* count, Process* out) {
  const Process one{5000041, ~0ull, ~0u, ~0u};
  return d == kDesktop ? List(count, out, &one, 1) : kUnsupported;
}

int nvmlDeviceGetPciInfo_v3(Device d, Pci* out) {
  out->id = 0xa33010de;
  return Print(out->bus_id, sizeof out->bus_id, "00000000:%02lX:00.0", 0x3a + d);
}
int nvmlDeviceGetPcieThroughput(Device d, int counter, u32* out) {
  return usleep(20000), Give(d, out, 100 + counter, d == kServer);
}
int nvmlDeviceGetNvLinkState(Device d, u32 link, int* out) { return Give(d, out, link == 0); }
int nvmlDeviceGetNvLinkVersion(Device d, u32 link, u32* out) { return Give(d, out, 6, link == 0); }
int nvmlDeviceGetNvLinkRemoteDeviceType(Device d, u32, int* out) { return Give(d, out, 2); }
int nvmlDeviceGetNvLinkRemotePciInfo_v2(Device, u32 link, Pci* out) {
  out->domain = link == 0 ? 0 : ~0u;
  return Print(out->bus_id, sizeof out->bus_id, "%08X:07:00.0", out->domain);
}
int nvmlDeviceGetTopologyCommonAncestor(Device d, Device, int* out) { return Give(d, out, 30); }
int nvmlDeviceGetP2PStatus(Device d, Device, int kind, int* out) {
  return Give(d, out, kind == 2 ? 2 : 0, kind < 4);
}
int nvmlDeviceGetCpuAffinity(Device, u32 words, unsigned long* out) {
  for (u32 i = 0; i < words; i++) out[i] = i == 0 ? 5 | 1ul << 63 : i == 1 ? 2 : 0;
  return kOk;
}

int nvmlDeviceGetMigMode(Device d, u32* now, u32* next) {
  return Give(d, now, d == kDivided, d != kDesktop) | Give(d, next, 1);
}
int nvmlDeviceGetMaxMigDeviceCount(Device d, u32* out) { return Give(d, out, d == kDesktop ? 0 : 7); }
int nvmlDeviceGetMigDeviceHandleByIndex(Device d, u32 slot, Device* out) {
  return d == kDivided && slot == 1 ? Give(d, out, kPart) : kNotFound;
}
int nvmlDeviceGetGpuInstanceId(Device d, u32* out) { return Give(d, out, 5, d == kPart); }

int nvmlDeviceGetFieldValues(Device d, int count, Field* fields) {
  for (int i = 0; i < count; i++) Answer(d, fields[i]);
  return Lost(d) ? kLost : count > 0 ? kOk : kInvalid;
}

// Field 9005 tells the last setting that was taken.
int nvmlDeviceGetPowerManagementLimitConstraints(Device d, u32* least, u32* most) {
  return Give(d, least, 200000, d == kDivided) | Give(d, most, 700000, d == kDivided);
}
int nvmlDeviceGetPowerManagementDefaultLimit(Device d, u32* out) { return Give(d, out, 650000, d == kDivided); }
int nvmlDeviceSetPersistenceMode(Device d, int on) { return Take(d, 1, on); }
int nvmlDeviceSetComputeMode(Device d, int mode) { return Take(d, 2, mode); }
int nvmlDeviceSetEccMode(Device d, int on) { return Take(d, 3, on); }
int nvmlDeviceSetMigMode(Device d, u32 on, int* activation) { return *activation = kOk, Take(d, 4, on); }
int nvmlDeviceSetPowerManagementLimit(Device, u32 limit) { return Take(kServer, 5, limit); }
int nvmlDeviceSetGpuLockedClocks(Device d, u32 least, u32 most) { return Take(d, 6, least, most); }
int nvmlDeviceResetGpuLockedClocks(Device d) { return Take(d, 7); }
int nvmlDeviceSetMemoryLockedClocks(Device d, u32 least, u32 most) { return Take(d, 8, least, most); }
int nvmlDeviceSetFanSpeed_v2(Device, u32 fan, u32 speed) { return Take(kServer, 9, fan, speed); }
int nvmlDeviceSetDefaultFanSpeed_v2(Device, u32 fan) { return Take(kServer, 10, fan); }
int nvmlDeviceSetCpuAffinity(Device d) { return Take(d, 11); }
int nvmlDeviceClearCpuAffinity(Device d) { return Take(d, 12); }
int nvmlDeviceClearFieldValues(Device d, int count, Field* fields) {
  return Take(d, 13, fields[count - 1].id, fields[count - 1].scope);
}

int nvmlDeviceGetSupportedEventTypes(Device d, u64* out) { return Give(d, out, 8 | 16, d != kDesktop); }
int nvmlEventSetCreate(EventSet** out) { return open_sets++, Give(0, out, new EventSet{}); }
int nvmlDeviceRegisterEvents(Device d, u64 types, EventSet* set) {
  return Give(d, set->registered + d, types, d != kDesktop);
}
int nvmlEventSetFree(EventSet* set) {
  if (set->waiting) abort();
  open_sets--;
  delete set;
  return kOk;
}
// One quiet wait, then each of these that was registered, then quiet again.
int nvmlEventSetWait_v2(EventSet* set, Event* out, u32 timeout) {
  const Event script[] = {{}, {kServer, 16, 0, ~0u, ~0u}, {kDivided, 8, 79, 5, 0}};
  const Event event = set->waits < 3 ? script[set->waits++] : Event{};
  if (set->registered[event.device] & event.type) return Give(0, out, event);
  Sleep(set, timeout);
  return Lost(kDesktop) ? kLost : kTimeout;
}

int nvmlSystemEventSetCreate(DriverSet* request) { return nvmlEventSetCreate(&request->set); }
int nvmlSystemEventSetFree(DriverSet* request) { return nvmlEventSetFree(request->set); }
int nvmlSystemRegisterEvents(void*) { return kOk; }
int nvmlSystemEventSetWait(DriverWait* request) {
  if (request->set->waits++ != 1 || request->room < 2) return Sleep(request->set, request->timeout), kTimeout;
  request->data[0] = {1, 0x3b00};
  request->data[1] = {2, 0x3b00};
  return Give(0, &request->count, 2);
}
}
