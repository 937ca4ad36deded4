// CUPTI's callbacks. It calls them on any thread and waits, so they only hand out buffers and queue what comes back.
#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "environment.h"

namespace cuda_node {
namespace {

constexpr size_t kBufferBytes = 1 << 20;
constexpr size_t kMostSpares = 16;
constexpr size_t kMostQueuedBytes = 64 << 20;
constexpr size_t kMostQueuedCalls = 1 << 18;
constexpr int32_t kNoMoreRecords = 12;
constexpr uint32_t kDriverDomain = 1;
constexpr uint32_t kRuntimeDomain = 2;
// cuLaunchKernel, cuLaunchCooperativeKernel and cuLaunchKernelEx, each with its twin for a thread's own stream.
constexpr uint32_t kKernelLaunches[] = {307, 442, 477, 478, 652, 653};

// CUpti_CallbackData.
struct CallbackData {
  uint32_t is_exit;
  const void* name_and_arguments[2];
  const int32_t* status;
  const char* symbol;
  const void* context[2];
  uint64_t* shared_with_exit;
  uint32_t correlation;
};

// Doubles, so that JavaScript reads a list of them as one array.
struct Call {
  double correlation, domain, id, thread, start, end, errand, symbol;
};

thread_local double current_errand = 0;

struct Records {
  std::vector<uint8_t> bytes;
  std::vector<uint32_t> offsets;
};

struct Queued {
  std::vector<Records> buffers;
  size_t bytes = 0;
  // A deque grows without moving, which a launch would have to wait for.
  std::deque<Call> calls;
  // The kernels that those launched, numbered from 1.
  std::map<std::string, uint32_t, std::less<>> symbols;
  size_t dropped = 0;
};

using NextRecord = int32_t (*)(uint8_t* buffer, size_t size, uint8_t** record);

struct Collector {
  std::mutex mutex;
  // Null while nothing is collected. What arrives then is thrown away.
  napi_env owner = nullptr;
  std::thread::id owning_thread;
  NextRecord next_record = nullptr;
  std::vector<std::pair<Call1, uint64_t>> ending;
  Queued queued;
  std::vector<uint64_t*> spares;
  uint32_t other_threads = 0;
  // Above all of CUPTI's correlation numbers.
  double last_errand = 0x1p32;
  // cuptiFinalize, while the owner makes the call from whose end it is to run.
  int32_t (*finalize)() = nullptr;
};

// Never destroyed: CUPTI hands buffers back while the process exits.
Collector& collector() {
  static auto* instance = new Collector;
  return *instance;
}

uint64_t Now() {
  const auto time = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<uint64_t>(std::chrono::duration_cast<std::chrono::nanoseconds>(time).count());
}

double Milliseconds(uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e6; }

// It never declines, which crashes CUPTI before 12.9. The limits apply to what comes back.
void RequestBuffer(uint64_t** buffer, size_t* size, size_t* most_records) {
  auto& state = collector();
  const std::lock_guard lock(state.mutex);
  if (state.spares.empty()) state.spares.push_back(new uint64_t[kBufferBytes / 8]);
  *buffer = state.spares.back();
  state.spares.pop_back();
  *size = kBufferBytes;
  *most_records = 0;
}

void CompleteBuffer(void* /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/, size_t used) {
  if (buffer == nullptr) return;
  auto& state = collector();
  std::unique_lock lock(state.mutex);
  const NextRecord next_record = state.owner && used > 0 ? state.next_record : nullptr;
  lock.unlock();
  // Copied outside the lock, which every launch takes.
  Records records{{buffer, buffer + (next_record ? used : 0)}, {}};
  int32_t status = kNoMoreRecords;
  for (uint8_t* record = nullptr; next_record && (status = next_record(buffer, used, &record)) == 0;)
    records.offsets.push_back(static_cast<uint32_t>(record - buffer));

  lock.lock();
  auto& queued = state.queued;
  if (state.owner && next_record) {
    // A record that CUPTI cannot read hides the rest of its buffer.
    if (status != kNoMoreRecords) ++queued.dropped;
    if (queued.bytes + used > kMostQueuedBytes) {
      queued.dropped += records.offsets.size();
    } else {
      queued.bytes += used;
      queued.buffers.push_back(std::move(records));
    }
  }
  auto* words = reinterpret_cast<uint64_t*>(buffer);
  if (state.owner && state.spares.size() < kMostSpares) state.spares.push_back(words);
  else delete[] words;
}

// A record's own name can be wrong: CUPTI remembers names by the driver's address, which a later module may reuse.
const char* SymbolOf(uint32_t domain, uint32_t id, const CallbackData& data) {
  thread_local uint32_t correlation = 0;
  thread_local const char* symbol = nullptr;
  // The runtime's call ends just after the driver's inside it, and has the same number.
  if (domain != kDriverDomain) return data.correlation == correlation ? symbol : nullptr;
  const auto* end = std::end(kKernelLaunches);
  const bool has_launched = std::find(std::begin(kKernelLaunches), end, id) != end && *data.status == 0;
  correlation = data.correlation;
  return symbol = has_launched ? data.symbol : nullptr;
}

double NumberOf(Queued& queued, std::string_view symbol) {
  auto& symbols = queued.symbols;
  const auto known = symbols.find(symbol);
  if (known != symbols.end()) return known->second;
  return symbols.emplace(symbol, static_cast<uint32_t>(symbols.size() + 1)).first->second;
}

void LogCall(void* /*user_data*/, uint32_t domain, uint32_t id, const CallbackData* data) {
  if (domain > kRuntimeDomain) return;
  const uint64_t now = Now();
  if (!data->is_exit) {
    *data->shared_with_exit = now;
    return;
  }
  thread_local uint32_t number = 0;
  auto& state = collector();
  std::unique_lock lock(state.mutex);
  const bool is_owner = std::this_thread::get_id() == state.owning_thread;
  if (is_owner && state.finalize) {
    const auto finalize = std::exchange(state.finalize, nullptr);
    lock.unlock();
    finalize();
    return;
  }
  if (!state.owner || state.queued.calls.size() >= kMostQueuedCalls) return;
  if (!is_owner && number == 0) number = ++state.other_threads;
  const char* symbol = SymbolOf(domain, id, *data);
  state.queued.calls.push_back({static_cast<double>(data->correlation), static_cast<double>(domain),
                                static_cast<double>(id), is_owner ? 0.0 : number,
                                Milliseconds(*data->shared_with_exit), Milliseconds(now), current_errand,
                                symbol ? NumberOf(state.queued, symbol) : 0});
}

void Release() {
  auto& state = collector();
  const std::lock_guard lock(state.mutex);
  state.owner = nullptr;
  state.ending.clear();
  state.queued = {};
  for (const auto* spare : state.spares) delete[] spare;
  state.spares.clear();
}

// A terminated worker runs no more JavaScript, and would leave CUPTI recording and other profilers locked out.
void Abandon(void*) {
  for (const auto& [function, argument] : collector().ending) function(argument);
  Release();
}

Napi::Value Claim(const Napi::CallbackInfo& info) {
  const auto next_record = ToPointer<NextRecord>(info[0]);
  auto& state = collector();
  const std::lock_guard lock(state.mutex);
  if (state.owner) return Napi::Boolean::New(info.Env(), false);
  state.owner = info.Env();
  state.owning_thread = std::this_thread::get_id();
  state.next_record = next_record;
  napi_add_env_cleanup_hook(info.Env(), Abandon, nullptr);
  return Napi::Boolean::New(info.Env(), true);
}

void CallIfAbandoned(const Napi::CallbackInfo& info) {
  auto& ending = collector().ending;
  ending.insert(ending.begin(), {ToPointer<Call1>(info[0]), ToAddress(info[1])});
}

Napi::Value Detach(const Napi::CallbackInfo& info) {
  auto& state = collector();
  const auto get_context = ToPointer<Call1>(info[1]);
  state.finalize = ToPointer<int32_t (*)()>(info[0]);
  uint64_t context = 0;
  get_context(reinterpret_cast<uint64_t>(&context));
  return Napi::Boolean::New(info.Env(), std::exchange(state.finalize, nullptr) == nullptr);
}

void ReleaseClaim(const Napi::CallbackInfo& info) {
  napi_remove_env_cleanup_hook(info.Env(), Abandon, nullptr);
  Release();
}

template <typename List>
Napi::ArrayBuffer CopyOf(Napi::Env env, const List& elements) {
  using Element = typename List::value_type;
  auto copy = Napi::ArrayBuffer::New(env, elements.size() * sizeof(Element));
  std::copy(elements.begin(), elements.end(), static_cast<Element*>(copy.Data()));
  return copy;
}

Napi::Value Take(const Napi::CallbackInfo& info) {
  const auto env = info.Env();
  Queued taken;
  {
    const std::lock_guard lock(collector().mutex);
    std::swap(taken, collector().queued);
  }
  auto records = Napi::ArrayBuffer::New(env, taken.bytes);
  std::vector<uint32_t> offsets;
  uint32_t at = 0;
  for (const auto& each : taken.buffers) {
    std::copy(each.bytes.begin(), each.bytes.end(), static_cast<uint8_t*>(records.Data()) + at);
    for (const uint32_t offset : each.offsets) offsets.push_back(at + offset);
    at += static_cast<uint32_t>(each.bytes.size());
  }
  auto result = Napi::Object::New(env);
  result["records"] = records;
  result["offsets"] = CopyOf(env, offsets);
  result["calls"] = CopyOf(env, taken.calls);
  auto symbols = Napi::Array::New(env);
  for (const auto& [symbol, number] : taken.symbols) symbols[number] = symbol;
  result["symbols"] = symbols;
  result["dropped"] = static_cast<double>(taken.dropped);
  return result;
}

Napi::Value Fullness(const Napi::CallbackInfo& info) {
  const std::lock_guard lock(collector().mutex);
  const auto& queued = collector().queued;
  return Napi::Number::New(info.Env(), std::max(static_cast<double>(queued.bytes) / kMostQueuedBytes,
                                                static_cast<double>(queued.calls.size()) / kMostQueuedCalls));
}

Napi::Value Clock(const Napi::CallbackInfo& info) { return Napi::Number::New(info.Env(), Milliseconds(Now())); }

}  // namespace

double LogErrand(napi_env env) {
  auto& state = collector();
  const std::lock_guard lock(state.mutex);
  if (state.owner != env || state.queued.calls.size() >= kMostQueuedCalls) return 0;
  const double now = Milliseconds(Now());
  state.queued.calls.push_back({++state.last_errand, 0, 0, 0, now, now, 0, 0});
  return state.last_errand;
}

void SetErrand(double errand) { current_errand = errand; }

void ExportActivity(Napi::Env env, Napi::Object exports) {
  auto functions = Napi::Object::New(env);
  functions["requestBuffer"] = FromPointer(env, RequestBuffer);
  functions["completeBuffer"] = FromPointer(env, CompleteBuffer);
  functions["logCall"] = FromPointer(env, LogCall);
  functions["claim"] = Napi::Function::New<Claim>(env);
  functions["callIfAbandoned"] = Napi::Function::New<CallIfAbandoned>(env);
  functions["detach"] = Napi::Function::New<Detach>(env);
  functions["release"] = Napi::Function::New<ReleaseClaim>(env);
  functions["take"] = Napi::Function::New<Take>(env);
  functions["fullness"] = Napi::Function::New<Fullness>(env);
  functions["clock"] = Napi::Function::New<Clock>(env);
  exports["activity"] = functions;
}

}  // namespace cuda_node
