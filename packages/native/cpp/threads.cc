#include "threads.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#ifdef _WIN32
#include <windows.h>
#endif

namespace cuda_node {
namespace {

constexpr auto kIdleLimit = std::chrono::seconds(10);

struct Pool {
  std::mutex mutex;
  std::condition_variable wake;
  std::deque<std::function<void()>> tasks;
  // Threads that are not running a task, those still starting included.
  size_t idle = 0;
};

// Never destroyed: its threads may outlive the process's static destructors.
Pool& pool() {
  static auto* instance = new Pool;
  return *instance;
}

void Serve() {
  auto& shared = pool();
  std::unique_lock lock(shared.mutex);
  while (shared.wake.wait_for(lock, kIdleLimit, [&] { return !shared.tasks.empty(); })) {
    auto task = std::move(shared.tasks.front());
    shared.tasks.pop_front();
    --shared.idle;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    ++shared.idle;
  }
  --shared.idle;
}

}  // namespace

bool RunOnThread(std::function<void()> task) {
  auto& shared = pool();
  {
    const std::lock_guard lock(shared.mutex);
    if (shared.idle <= shared.tasks.size()) {
      try {
        std::thread(Serve).detach();
      } catch (const std::system_error&) {
        return false;
      }
      ++shared.idle;
    }
    shared.tasks.push_back(std::move(task));
  }
  shared.wake.notify_one();
  return true;
}

void Pause(std::chrono::microseconds duration) {
#ifdef _WIN32
  // An ordinary sleep is rounded up to the system's tick. The flag asks for a high-resolution timer.
  if (HANDLE timer = CreateWaitableTimerExW(nullptr, nullptr, 2, TIMER_ALL_ACCESS)) {
    LARGE_INTEGER due;
    due.QuadPart = -10 * duration.count();
    if (SetWaitableTimer(timer, &due, 0, nullptr, nullptr, FALSE)) WaitForSingleObject(timer, INFINITE);
    CloseHandle(timer);
    return;
  }
#endif
  std::this_thread::sleep_for(duration);
}

}  // namespace cuda_node
