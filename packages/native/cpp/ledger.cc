// Driver objects that environments hold, counted across the process. A terminated worker runs no more
// JavaScript, so what it alone held is released from here.
#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <iterator>
#include <map>
#include <set>
#include <thread>
#include <vector>

#include "environment.h"
#include "peek.h"
#include "threads.h"

namespace cuda_node {
namespace {

// The holder of a count that has been offered to another environment and not yet taken.
constexpr uint32_t kInTransit = 0;
constexpr std::chrono::milliseconds kPause(100);
constexpr int kMostTries = 100;
// Leases are numbered from here, so that no other data is likely to pass for one.
constexpr uint64_t kFirstLease = 0xc0da'1ea5'0000'0000;

struct Entry {
  Call1 set_context;
  uint64_t context;
  // Waits for the work that is queued on the handle. Null for what holds no work.
  Call1 finish;
  // Null for what belongs to someone else.
  Call2 release;
  uint64_t handle;
  // A size for the releasers that take one. Zero is also cuMemFreeAsync's null stream.
  uint64_t argument;
  // Whether `finish` or `release` may synchronize the whole context, which spoils every open capture.
  bool synchronizes;
  std::vector<uint32_t> holders;
};

// A count in transit. Its number lies in shared memory that every copy of the handle keeps mapped, even one
// inside a message. Node-API tells nobody when such memory is freed, so a thread looks.
struct Lease {
  uint64_t entry;
  const uint64_t* word;
};

struct Ledger {
  std::mutex mutex;
  std::map<uint64_t, Entry> entries;
  uint64_t last_id = 0;
  std::map<uint64_t, Lease> leases;
  uint64_t last_lease = kFirstLease;
  bool watching_leases = false;
  // Held during each release, so that the driver is not torn down under one.
  std::timed_mutex releasing;
  bool exiting = false;
  // Held during each call that synchronizes a context, so that no capture begins under one.
  std::mutex capturing;
  std::condition_variable capture_ended;
  std::set<uint32_t> capturers;
};

// Never destroyed: threads may outlive the process's static destructors.
Ledger& ledger() {
  static auto* instance = new Ledger;
  return *instance;
}

bool Remove(std::vector<uint32_t>& holders, uint32_t holder) {
  const auto found = std::find(holders.begin(), holders.end(), holder);
  if (found == holders.end()) return false;
  holders.erase(found);
  return true;
}

void StopReleasing() {
  const std::unique_lock lock(ledger().releasing, std::chrono::seconds(5));
  if (lock) ledger().exiting = true;
}

// Copies of the entries that a holder has counts on, children before their parents.
std::vector<std::pair<uint64_t, Entry>> EntriesOf(uint32_t holder) {
  std::vector<std::pair<uint64_t, Entry>> held;
  const std::lock_guard lock(ledger().mutex);
  std::copy_if(ledger().entries.rbegin(), ledger().entries.rend(), std::back_inserter(held),
               [&](const auto& item) {
                 return std::count(item.second.holders.begin(), item.second.holders.end(), holder) > 0;
               });
  return held;
}

// Drops all of a holder's counts on an entry, and says whether they were the last.
bool Abandon(uint64_t id, uint32_t holder) {
  const std::lock_guard lock(ledger().mutex);
  auto& holders = ledger().entries.at(id).holders;
  holders.erase(std::remove(holders.begin(), holders.end(), holder), holders.end());
  return holders.empty() && ledger().entries.erase(id) > 0;
}

// Waits until an entry's calls can spoil no capture. That stays so until the lock is dropped.
std::unique_lock<std::mutex> BetweenCaptures(const Entry& entry) {
  if (!entry.synchronizes) return {};
  std::unique_lock lock(ledger().capturing);
  ledger().capture_ended.wait(lock, [] { return ledger().capturers.empty(); });
  return lock;
}

void NoteCapture(uint32_t holder, bool is_open) {
  const std::lock_guard lock(ledger().capturing);
  if (is_open)
    ledger().capturers.insert(holder);
  else if (ledger().capturers.erase(holder) > 0)
    ledger().capture_ended.notify_all();
}

// Whether an entry's work is known to have ended. The wait on a stream of the worker's own fails only after a
// fault, or because it was left capturing, and then nothing runs on it. The wait for someone else's covers
// the whole context, so it also fails for as long as other native code captures.
bool Finish(const Entry& entry) {
  for (int tries = 0; tries < kMostTries; ++tries) {
    if (tries > 0) std::this_thread::sleep_for(kPause);
    const auto between_captures = BetweenCaptures(entry);
    std::unique_lock lock(ledger().releasing);
    if (ledger().exiting) return false;
    entry.set_context(entry.context);
    lock.unlock();
    if (entry.finish(entry.handle) == 0 || entry.release != nullptr) return true;
  }
  return false;
}

// The dead worker's counts stand until its last kernels have ended, so no other thread frees what they use.
void ReleaseFor(Gate& gate) {
  const uint32_t holder = gate.id();
  // Workers are also torn down just before the process exits, when releasing would be wasted.
  std::this_thread::sleep_for(kPause);
  gate.AwaitDrainedCalls();
  const auto entries = EntriesOf(holder);
  std::set<uint64_t> unsettled;
  for (const auto& [id, entry] : entries) {
    if (entry.finish != nullptr && !Finish(entry)) unsettled.insert(entry.context);
  }
  for (const auto& [id, entry] : entries) {
    const auto between_captures = BetweenCaptures(entry);
    const std::lock_guard lock(ledger().releasing);
    if (ledger().exiting) return;
    if (unsettled.count(entry.context) > 0 || !Abandon(id, holder) || entry.release == nullptr) continue;
    entry.set_context(entry.context);
    entry.release(entry.handle, entry.argument);
  }
}

bool ReleaseOnThread(std::function<void()> task) {
  // Registered after the driver's own handler, so it runs before it.
  static const int registered = std::atexit(StopReleasing);
  return registered == 0 && RunOnThread(std::move(task));
}

void ReleaseOrphans(const std::shared_ptr<Gate>& gate) {
  NoteCapture(gate->id(), false);
  if (!EntriesOf(gate->id()).empty()) ReleaseOnThread([gate] { ReleaseFor(*gate); });
}

// Drops the count of a lease that can no longer be taken.
void Lapse(uint64_t number) {
  const std::lock_guard releasing(ledger().releasing);
  std::unique_lock lock(ledger().mutex);
  const auto lease = ledger().leases.extract(number);
  if (lease.empty() || ledger().exiting) return;
  const auto found = ledger().entries.find(lease.mapped().entry);
  Remove(found->second.holders, kInTransit);
  if (!found->second.holders.empty()) return;
  const Entry entry = std::move(ledger().entries.extract(found).mapped());
  lock.unlock();
  entry.set_context(entry.context);
  entry.release(entry.handle, entry.argument);
}

void WatchLeases() {
  for (auto spent = std::chrono::steady_clock::duration::zero();;) {
    // However many leases there are, this takes a small share of one core.
    std::this_thread::sleep_for(kPause + 20 * spent);
    const auto start = std::chrono::steady_clock::now();
    std::unique_lock lock(ledger().mutex);
    ledger().watching_leases = !ledger().leases.empty();
    if (!ledger().watching_leases) return;
    const auto leases = ledger().leases;
    lock.unlock();
    std::vector<uint64_t> gone;
    for (const auto& [number, lease] : leases) {
      if (IsGone(lease.word, number)) gone.push_back(number);
    }
    spent = std::chrono::steady_clock::now() - start;
    for (const uint64_t number : gone) Lapse(number);
  }
}

uint32_t HolderOf(const Napi::CallbackInfo& info) { return Environment::Of(info.Env()).gate->id(); }

// Runs `change` on the holders of the entry that the first argument names. False when there is none.
template <typename Change>
Napi::Value WithHolders(const Napi::CallbackInfo& info, Change change) {
  const uint64_t id = ToSize(info[0]);
  const std::lock_guard lock(ledger().mutex);
  const auto found = ledger().entries.find(id);
  if (found == ledger().entries.end()) return Napi::Boolean::New(info.Env(), false);
  const bool result = change(found->second);
  if (found->second.holders.empty()) ledger().entries.erase(found);
  return Napi::Boolean::New(info.Env(), result);
}

Napi::Value Enter(const Napi::CallbackInfo& info) {
  Entry entry{ToPointer<Call1>(info[0]), ToAddress(info[1]), ToPointer<Call1>(info[2]),
              ToPointer<Call2>(info[3]), ToAddress(info[4]), ToSize(info[5]),
              info[6].ToBoolean(),       {HolderOf(info)}};
  const std::lock_guard lock(ledger().mutex);
  ledger().entries.emplace(++ledger().last_id, std::move(entry));
  return Napi::Number::New(info.Env(), static_cast<double>(ledger().last_id));
}

Napi::Value Offer(const Napi::CallbackInfo& info) {
  const auto id = ToSize(info[0]);
  const auto bytes = ToBytes(info[1]);
  if (bytes.size != sizeof(uint64_t)) throw Napi::RangeError::New(info.Env(), "A lease is one word.");
  return WithHolders(info, [&](Entry& entry) {
    auto* word = reinterpret_cast<uint64_t*>(bytes.data);
    *word = ++ledger().last_lease;
    ledger().leases.emplace(*word, Lease{id, word});
    entry.holders.push_back(kInTransit);
    if (!ledger().watching_leases) ledger().watching_leases = ReleaseOnThread(WatchLeases);
    return true;
  });
}

Napi::Value Take(const Napi::CallbackInfo& info) {
  const auto id = ToSize(info[0]);
  const auto handle = ToAddress(info[1]);
  const auto number = ToAddress(info[2]);
  return WithHolders(info, [&](Entry& entry) {
    if (entry.handle != handle) return false;
    const auto lease = ledger().leases.find(number);
    if (lease != ledger().leases.end() && lease->second.entry == id) {
      ledger().leases.erase(lease);
      Remove(entry.holders, kInTransit);
    }
    entry.holders.push_back(HolderOf(info));
    return true;
  });
}

Napi::Value Leave(const Napi::CallbackInfo& info) {
  return WithHolders(
      info, [&](Entry& entry) { return Remove(entry.holders, HolderOf(info)) && entry.holders.empty(); });
}

void Capturing(const Napi::CallbackInfo& info) { NoteCapture(HolderOf(info), info[0].ToBoolean()); }

}  // namespace

void ExportLedger(Napi::Env env, Napi::Object exports) {
  auto functions = Napi::Object::New(env);
  functions["enter"] = Napi::Function::New<Enter>(env);
  functions["offer"] = Napi::Function::New<Offer>(env);
  functions["take"] = Napi::Function::New<Take>(env);
  functions["leave"] = Napi::Function::New<Leave>(env);
  functions["capturing"] = Napi::Function::New<Capturing>(env);
  exports["ledger"] = functions;
  env.AddCleanupHook([gate = Environment::Of(env).gate] { ReleaseOrphans(gate); });
}

}  // namespace cuda_node
