// Copies between ordinary memory and a device, through a ring of pinned slots, on several threads. The JavaScript
// thread takes part and returns only when all have finished, so its array cannot move or be freed meanwhile.
// It alone calls the driver: the helpers only copy pieces between the array and the ring.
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

constexpr int32_t kNotReady = 600;
constexpr size_t kLargePage = 2 << 20;

std::vector<uint64_t> ToHandles(Napi::Value array) {
  const auto bytes = ToBytes(array);
  std::vector<uint64_t> handles(bytes.size / sizeof(uint64_t));
  if (!handles.empty()) std::memcpy(handles.data(), bytes.data, handles.size() * sizeof(uint64_t));
  return handles;
}

class StagedCopy {
 public:
  StagedCopy(Napi::Object plan, Napi::Object functions, bool to_device, uint64_t device)
      : transfer_(ToPointer<Call4>(functions[to_device ? "memcpyHtoDAsync" : "memcpyDtoHAsync"])),
        record_(ToPointer<Call2>(functions["eventRecord"])),
        query_(ToPointer<Call1>(functions["eventQuery"])),
        stream_(ToAddress(plan["stream"])),
        events_(ToHandles(plan["events"])),
        blocks_(ToHandles(plan["blocks"])),
        piece_bytes_(ToSize(plan["pieceBytes"])),
        block_slots_(piece_bytes_ == 0 ? 0 : ToSize(plan["blockBytes"]) / piece_bytes_),
        most_in_transfer_(ToSize(plan["piecesPerTransfer"])),
        threads_(ToSize(plan["threads"])),
        past_caches_(plan.Get("pastCaches").ToBoolean()),
        to_device_(to_device),
        device_(device),
        copied_in_slot_(blocks_.size() * block_slots_),
        transfer_ends_(events_.size()) {
    if (events_.empty() || (piece_bytes_ > 0 && most_in_transfer_ == 0))
      throw Napi::RangeError::New(plan.Env(), "A staged copy needs an event and a size of transfer.");
  }

  int32_t Run(Bytes host) {
    host_ = host;
    if (slots() == 0) return RunUnstaged();
    count_ = (host.size + piece_bytes_ - 1) / piece_bytes_;
    region_bytes_ = host.size >= 2 * kLargePage ? kLargePage : piece_bytes_;
    if (to_device_) faulted_ = host.size + region_bytes_;
    Steer();
    const Crew crew(static_cast<int>(threads_) - 1, [this] { Help(); });
    for (Spinner spinner; status_ == 0 && std::min(crossed_, copied_) < count_; Steer()) {
      if (!Work()) spinner.Spin();
    }
    return status_;
  }

 private:
  size_t slots() const { return copied_in_slot_.size(); }

  uint64_t SlotOf(size_t piece) const {
    return blocks_[piece % slots() / block_slots_] + piece % block_slots_ * piece_bytes_;
  }

  size_t BytesBefore(size_t piece) const { return std::min(piece * piece_bytes_, host_.size); }

  bool Check(int32_t status) {
    if (status != 0) status_ = status;
    return status == 0;
  }

  bool Transfer(uint64_t host, uint64_t device, size_t size) {
    return Check(transfer_(to_device_ ? device : host, to_device_ ? host : device, size, stream_)) &&
           Check(record_(events_[started_++ % events_.size()], stream_));
  }

  bool HasOldestEnded() {
    const int32_t status = query_(events_[ended_ % events_.size()]);
    return status != kNotReady && Check(status);
  }

  int32_t RunUnstaged() {
    if (!to_device_) FaultIn(host_.data, host_.size);
    Transfer(reinterpret_cast<uint64_t>(host_.data), device_, host_.size);
    for (Spinner spinner; status_ == 0 && !HasOldestEnded();) spinner.Spin();
    return status_;
  }

  // Learns what has crossed the bus and what has been copied, and sends more across.
  void Steer() {
    while (ended_ < started_ && HasOldestEnded()) crossed_ = transfer_ends_[ended_++ % events_.size()];
    const size_t allowed = std::min(count_, to_device_ ? crossed_ + slots() : crossed_);
    if (allowed != allowed_) allowed_ = allowed;
    while (copied_in_slot_[copied_ % slots()] == copied_ + 1) ++copied_;

    const size_t ready = std::min(count_, to_device_ ? copied_ : copied_ + slots());
    while (sent_ < ready && started_ - ended_ < events_.size() && status_ == 0) {
      // Transfers start short, so that the other side has work soon, and grow, as each costs some microseconds.
      const size_t wanted = std::min(
          {std::max<size_t>(sent_, 1), most_in_transfer_, block_slots_ - sent_ % block_slots_, count_ - sent_});
      if (ready - sent_ < wanted && started_ - ended_ > 1) return;
      const size_t end = std::min(sent_ + wanted, ready);
      transfer_ends_[started_ % events_.size()] = end;
      Transfer(SlotOf(sent_), device_ + BytesBefore(sent_), BytesBefore(end) - BytesBefore(sent_));
      sent_ = end;
    }
  }

  void Help() {
    for (Spinner spinner; status_ == 0 && claimed_ < count_;) {
      if (!Work()) spinner.Spin();
    }
  }

  bool Work() { return FaultAhead() || CopyPiece(); }

  // Maps a new array's pages ahead of the copying, each large page on one thread.
  bool FaultAhead() {
    const size_t skew = reinterpret_cast<uint64_t>(host_.data) % region_bytes_;
    const size_t horizon = std::min(host_.size, BytesBefore(claimed_) + 2 * threads_ * region_bytes_) + skew;
    if (faulted_ >= horizon) return false;
    const size_t boundary = faulted_.fetch_add(region_bytes_);
    const size_t start = std::max(boundary, skew) - skew;
    if (start < host_.size)
      FaultIn(host_.data + start, std::min(boundary + region_bytes_ - skew, host_.size) - start);
    return true;
  }

  bool CopyPiece() {
    size_t piece = claimed_;
    if (piece >= allowed_) return false;
    if (!claimed_.compare_exchange_strong(piece, piece + 1)) return true;
    auto* slot = reinterpret_cast<uint8_t*>(SlotOf(piece));
    uint8_t* part = host_.data + BytesBefore(piece);
    const size_t size = BytesBefore(piece + 1) - BytesBefore(piece);
    // The device reads the host's memory more quickly than its caches.
    if (to_device_) StreamingCopy(slot, part, size);
    else if (past_caches_) StreamingCopy(part, slot, size);
    else std::memcpy(part, slot, size);
    copied_in_slot_[piece % slots()] = piece + 1;
    return true;
  }

  const Call4 transfer_;
  const Call2 record_;
  const Call1 query_;
  const uint64_t stream_;
  const std::vector<uint64_t> events_, blocks_;
  const size_t piece_bytes_, block_slots_, most_in_transfer_, threads_;
  const bool past_caches_, to_device_;
  const uint64_t device_;
  Bytes host_;
  size_t count_ = 0, region_bytes_ = 0;

  // One more than the last piece that was copied through each slot.
  std::vector<std::atomic<size_t>> copied_in_slot_;
  // The pieces that threads may copy, and have taken, and the bytes whose pages they have taken to map.
  alignas(64) std::atomic<size_t> allowed_{0};
  std::atomic<size_t> claimed_{0}, faulted_{0};
  std::atomic<int32_t> status_{0};

  // The JavaScript thread's own: counts of pieces from the start, then of transfers, and where each of those ends.
  alignas(64) size_t sent_ = 0;
  size_t crossed_ = 0, copied_ = 0;
  size_t started_ = 0, ended_ = 0;
  std::vector<size_t> transfer_ends_;
};

Napi::Value CopyStaged(const Napi::CallbackInfo& info) {
  const auto plan = info[0].As<Napi::Object>();
  StagedCopy copy(plan, plan.Get("functions").As<Napi::Object>(), info[1].ToBoolean(), ToAddress(info[2]));
  // Last, because reading the plan could run a getter that detaches the array.
  return Napi::Number::New(info.Env(), copy.Run(ToBytes(info[3])));
}

}  // namespace

void ExportStagedCopy(Napi::Env env, Napi::Object exports) {
  exports["copyStaged"] = Napi::Function::New<CopyStaged>(env);
}

}  // namespace cuda_node
