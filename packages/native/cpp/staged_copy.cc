// Copies between ordinary memory and a device, through pinned chunks, on several threads. The JavaScript
// thread takes part and returns only when all have finished, so its array cannot move or be freed meanwhile.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <vector>

#include "crew.h"
#include "environment.h"
#include "fault_in.h"
#include "streaming_copy.h"

namespace cuda_node {
namespace {

// One thread's means. With two chunks, one crosses the bus while the thread copies the other.
struct Lane {
  uint64_t stream;
  uint64_t chunks[2];
  uint64_t events[2];
};

class StagedCopy {
 public:
  StagedCopy(Napi::Object functions, bool to_device, uint64_t device, size_t chunk_bytes)
      : set_context_(ToPointer<Call1>(functions["ctxSetCurrent"])),
        transfer_(ToPointer<Call4>(functions[to_device ? "memcpyHtoDAsync" : "memcpyDtoHAsync"])),
        record_(ToPointer<Call2>(functions["eventRecord"])),
        synchronize_(ToPointer<Call1>(functions["eventSynchronize"])),
        to_device_(to_device),
        device_(device),
        chunk_bytes_(chunk_bytes) {}

  int32_t Run(Bytes host, uint64_t context, const std::vector<Lane>& lanes) {
    host_ = host;
    if (chunk_bytes_ == 0) return RunUnstaged(lanes[0]);
    // Lanes claim chunks as they go, so one that gets no thread in time leaves its share to the others.
    Crew crew;
    for (size_t i = 1; i < lanes.size(); ++i) {
      crew.Add([this, context, &lane = lanes[i]] {
        if (Check(set_context_(context))) Work(lane);
      });
    }
    Work(lanes[0]);
    crew.Dismiss();
    return status_;
  }

 private:
  struct Span {
    size_t offset = 0;
    size_t size = 0;
    bool cached = false;
  };

  bool Check(int32_t status) {
    int32_t none = 0;
    if (status != 0) status_.compare_exchange_strong(none, status);
    return status == 0;
  }

  bool Transfer(const Lane& lane, int slot, uint64_t host, uint64_t device, size_t size) {
    return Check(transfer_(to_device_ ? device : host, to_device_ ? host : device, size, lane.stream)) &&
           Check(record_(lane.events[slot], lane.stream));
  }

  int32_t RunUnstaged(const Lane& lane) {
    if (!to_device_) FaultIn(host_.data, host_.size);
    if (Transfer(lane, 0, reinterpret_cast<uint64_t>(host_.data), device_, host_.size))
      Check(synchronize_(lane.events[0]));
    return status_;
  }

  Span Claim() {
    // Chunks follow the host's addresses, so that two threads seldom fault in the same large page.
    const size_t skew = reinterpret_cast<uint64_t>(host_.data) % chunk_bytes_;
    const size_t boundary = next_.fetch_add(chunk_bytes_);
    const size_t offset = std::max(boundary, skew) - skew;
    if (offset >= host_.size || status_ != 0) return {};
    return {offset, std::min(boundary + chunk_bytes_ - skew, host_.size) - offset};
  }

  // Returns the span that is now in flight, if any.
  Span Start(const Lane& lane, int slot) {
    Span span = Claim();
    if (span.size == 0) return {};
    const uint64_t chunk = lane.chunks[slot];
    if (to_device_) StreamingCopy(reinterpret_cast<uint8_t*>(chunk), host_.data + span.offset, span.size);
    if (!Transfer(lane, slot, chunk, device_ + span.offset, span.size)) return {};
    span.cached = !to_device_ && FaultIn(host_.data + span.offset, span.size);
    return span;
  }

  void Finish(const Lane& lane, int slot, Span span) {
    if (span.size == 0 || !Check(synchronize_(lane.events[slot])) || to_device_) return;
    const auto* chunk = reinterpret_cast<const uint8_t*>(lane.chunks[slot]);
    if (span.cached) std::memcpy(host_.data + span.offset, chunk, span.size);
    else StreamingCopy(host_.data + span.offset, chunk, span.size);
  }

  void Work(const Lane& lane) {
    Span current = Start(lane, 0);
    for (int slot = 0; current.size > 0; slot ^= 1) {
      const Span next = Start(lane, slot ^ 1);
      Finish(lane, slot, current);
      current = next;
    }
  }

  const Call1 set_context_;
  const Call4 transfer_;
  const Call2 record_;
  const Call1 synchronize_;
  const bool to_device_;
  const uint64_t device_;
  const size_t chunk_bytes_;
  Bytes host_;
  std::atomic<size_t> next_{0};
  std::atomic<int32_t> status_{0};
};

Napi::Value CopyStaged(const Napi::CallbackInfo& info) {
  const auto env = info.Env();
  const auto plan = info[0].As<Napi::Object>();
  const auto context = ToAddress(plan["context"]);
  const auto chunk_bytes = ToSize(plan["chunkBytes"]);
  StagedCopy copy(plan.Get("functions").As<Napi::Object>(), info[1].ToBoolean(), ToAddress(info[2]),
                  chunk_bytes);
  const auto table = ToBytes(plan["lanes"]);
  std::vector<Lane> lanes(table.size / sizeof(Lane));
  if (lanes.empty()) throw Napi::RangeError::New(env, "A staged copy needs a lane.");
  std::memcpy(lanes.data(), table.data, lanes.size() * sizeof(Lane));
  // Last, because reading the plan could run a getter that detaches the array.
  return Napi::Number::New(env, copy.Run(ToBytes(info[3]), context, lanes));
}

}  // namespace

void ExportStagedCopy(Napi::Env env, Napi::Object exports) {
  exports["copyStaged"] = Napi::Function::New<CopyStaged>(env);
}

}  // namespace cuda_node
