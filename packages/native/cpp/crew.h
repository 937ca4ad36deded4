#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "threads.h"

namespace cuda_node {

// Optional help from other threads with one short job. On a busy machine a thread may start long after the
// job is over: the caller does not wait for it, and its task is not run.
class Crew {
 public:
  void Add(std::function<void()> task) {
    if (unstarted_ >= kMostUnstarted) return;
    ++unstarted_;
    const bool accepted = RunOnThread([state = state_, task = std::move(task)] {
      --unstarted_;
      std::unique_lock lock(state->mutex);
      if (state->dismissed) return;
      ++state->working;
      lock.unlock();
      task();
      lock.lock();
      if (--state->working == 0) state->idle.notify_one();
    });
    if (!accepted) --unstarted_;
  }

  // Waits for the tasks that have started, and cancels the rest.
  void Dismiss() {
    std::unique_lock lock(state_->mutex);
    state_->dismissed = true;
    state_->idle.wait(lock, [this] { return state_->working == 0; });
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable idle;
    int working = 0;
    bool dismissed = false;
  };

  // Each unstarted task holds a thread, so a loop of jobs on a starved machine would make them without end.
  static constexpr int kMostUnstarted = 48;
  static inline std::atomic<int> unstarted_{0};
  const std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace cuda_node
