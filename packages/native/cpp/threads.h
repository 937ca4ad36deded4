// The addon's own threads, shared by every environment.
#pragma once

#include <chrono>
#include <functional>

namespace cuda_node {

// Starts the task at once, on an idle thread or a new one, so that a long task never delays another.
// Returns false when the system refuses a thread.
[[nodiscard]] bool RunOnThread(std::function<void()> task);

void Pause(std::chrono::microseconds duration);

}  // namespace cuda_node
