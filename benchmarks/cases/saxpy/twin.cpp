#include <filesystem>
#include <fstream>
#include <iterator>

#include "bench.hpp"

static auto launcher(CUstream stream) {
  std::ifstream file(std::filesystem::path(__FILE__).replace_filename("saxpy.cu"));
  const CUfunction kernel = loadKernel({std::istreambuf_iterator<char>(file), {}}, "saxpy");
  return [=, a = 2.0f, x = allocate(1024), y = allocate(1024), n = 256]() mutable {
    void* arguments[] = {&a, &x, &y, &n};
    check(cuLaunchKernel(kernel, 1, 1, 1, 256, 1, 1, 0, stream, arguments, nullptr));
  };
}

CASE(launch) { return repeat(launcher(createStream())); }

CASE(launch_and_await) {
  const CUstream stream = createStream();
  return repeat([=, launch = launcher(stream)]() mutable {
    launch();
    check(cuStreamSynchronize(stream));
  });
}

CASE(launch_and_block) { return set_up_launch_and_await(argument); }
