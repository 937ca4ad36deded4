// Node's handlers of SIGINT and SIGTERM raise the signal again, and rely on having been reset by then. NVRTC up to
// 13.0 sets its own for a while, and puts Node's back without that flag, so that the signal would loop for ever.
#pragma once

#ifndef _WIN32
#include <signal.h>
#endif

#include <array>

namespace cuda_node {

// The first call notes the handlers. Each later one gives them back the flag, if they are in place and have lost it.
inline void KeepSignalsFatal() {
#ifndef _WIN32
  static constexpr int kSignals[] = {SIGINT, SIGTERM};
  const auto read = [] {
    std::array<struct sigaction, 2> actions{};
    for (size_t i = 0; i < actions.size(); ++i) sigaction(kSignals[i], nullptr, &actions[i]);
    return actions;
  };
  static const auto original = read();
  const auto current = read();
  for (size_t i = 0; i < current.size(); ++i) {
    if (current[i].sa_handler == original[i].sa_handler && (original[i].sa_flags & ~current[i].sa_flags & SA_RESETHAND))
      sigaction(kSignals[i], &original[i], nullptr);
  }
#endif
}

}  // namespace cuda_node
