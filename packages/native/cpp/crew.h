#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <thread>

#include "threads.h"

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace cuda_node {

// One turn of a wait that is too short to sleep through. Now and then it lets another thread have the core.
class Spinner {
 public:
  void Spin() {
    if (++turns_ % kTurnsPerYield == 0) std::this_thread::yield();
#if defined(__x86_64__) || defined(_M_X64)
    _mm_pause();
#endif
  }

 private:
  static constexpr unsigned kTurnsPerYield = 256;
  unsigned turns_ = 0;
};

// Optional help from other threads with one short job. On a busy machine a thread may start long after the
// job is over: the caller does not wait for it, and it does not run the task.
class Crew {
 public:
  Crew(int helpers, std::function<void()> task) : job_(std::make_shared<Job>()) {
    if (helpers <= 0) return;
    job_->task = std::move(task);
    job_->seats = helpers;
    job_->unwoken = helpers - board().lingering;
    board().Post(job_);
    Wake(job_);
  }

  // Waits for the helpers that have started, which must be about to finish.
  ~Crew() {
    job_->dismissed = true;
    for (Spinner spinner; job_->working > 0;) spinner.Spin();
  }

 private:
  struct Job {
    std::function<void()> task;
    std::atomic<int> seats{0};
    std::atomic<int> unwoken{0};
    std::atomic<int> working{0};
    std::atomic<bool> dismissed{false};
  };

  // Waking a thread takes as long as copying a megabyte, so helpers watch here a little while for the next job.
  struct Board {
    std::atomic<int> lingering{0};
    std::atomic<unsigned> posts{0};
    std::atomic<bool> locked{false};
    std::shared_ptr<Job> newest;

    void Post(const std::shared_ptr<Job>& job) {
      Locked([&] { newest = job; });
      ++posts;
    }

    std::shared_ptr<Job> Next(unsigned& seen) {
      const auto deadline = std::chrono::steady_clock::now() + kLinger;
      ++lingering;
      for (Spinner spinner; posts == seen && std::chrono::steady_clock::now() < deadline;) spinner.Spin();
      --lingering;
      std::shared_ptr<Job> job;
      if (posts == seen) return job;
      seen = posts;
      Locked([&] { job = newest; });
      return job;
    }

    // A mutex would put all but one of the helpers to sleep.
    template <typename Action>
    void Locked(Action action) {
      for (Spinner spinner; locked.exchange(true);) spinner.Spin();
      action();
      locked = false;
    }
  };

  // Never destroyed: its threads may outlive the process's static destructors.
  static Board& board() {
    static auto* instance = new Board;
    return *instance;
  }

  // The caller wakes one helper, and each helper more, since every wake costs the waker some microseconds.
  static void Wake(const std::shared_ptr<Job>& job) {
    if (job->dismissed || job->unwoken-- <= 0 || unstarted_ >= kMostUnstarted) return;
    ++unstarted_;
    if (!RunOnThread([job] { Help(job); })) --unstarted_;
  }

  static void Help(std::shared_ptr<Job> job) {
    --unstarted_;
    // One short of the truth, so that a helper which starts late looks at the board at once.
    unsigned seen = board().posts - 1;
    for (bool first = true; job != nullptr; first = false) {
      for (int i = 0; i < kWakesPerHelper; ++i) Wake(job);
      ++job->working;
      const bool seated = job->seats-- > 0;
      if (seated && !job->dismissed) job->task();
      --job->working;
      const auto last = job;
      if (!seated && !first) return;
      do job = board().Next(seen);
      while (job == last);
    }
  }

  static constexpr std::chrono::microseconds kLinger{200};
  static constexpr int kWakesPerHelper = 3;
  // Each unstarted task holds a thread, so a loop of jobs on a starved machine would make them without end.
  static constexpr int kMostUnstarted = 48;
  static inline std::atomic<int> unstarted_{0};
  const std::shared_ptr<Job> job_;
};

}  // namespace cuda_node
