// What the C++ twins share. A twin sets a case up and returns its loop:
//
//   CASE(ctx_get_device) {
//     return repeat([device = CUdevice{}]() mutable { check(cuCtxGetDevice(&device)); });
//   }
#pragma once

#include <cuda.h>
#include <nvrtc.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

/// Does the work `count` times.
using Loop = std::function<void(size_t count)>;
using CleanUps = std::vector<std::function<void()>>;

/// What runs, last first, when the current case is over.
inline CleanUps* deferred;

/// For a case named "write/4096", `argument` is 4096.
#define CASE(name)                                                            \
  static Loop set_up_##name(size_t argument);                                 \
  extern "C" void case_##name(size_t argument, Loop& loop, CleanUps& later) { \
    deferred = &later;                                                        \
    loop = set_up_##name(argument);                                           \
  }                                                                           \
  static Loop set_up_##name([[maybe_unused]] size_t argument)

inline void defer(std::function<void()> cleanUp) { deferred->push_back(std::move(cleanUp)); }

inline void check(CUresult status) {
  if (status != CUDA_SUCCESS) throw std::runtime_error("driver status " + std::to_string(status));
}

inline void check(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) throw std::runtime_error("NVRTC status " + std::to_string(status));
}

template <typename Work>
Loop repeat(Work work) {
  return [work](size_t count) mutable {
    for (size_t i = 0; i < count; i++) work();
  };
}

inline CUstream createStream() {
  CUstream stream;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  defer([=] { check(cuStreamDestroy(stream)); });
  return stream;
}

inline CUdeviceptr allocate(size_t bytes) {
  CUdeviceptr address;
  check(cuMemAlloc(&address, bytes));
  defer([=] { check(cuMemFree(address)); });
  return address;
}

/// Compiles CUDA C++ to a cubin for device 0.
inline std::vector<char> compile(const std::string& source) {
  int major, minor;
  check(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
  check(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
  const std::string arch = "-arch=sm_" + std::to_string(major * 10 + minor);
  const char* options[] = {arch.c_str()};

  nvrtcProgram program;
  check(nvrtcCreateProgram(&program, source.c_str(), "twin.cu", 0, nullptr, nullptr));
  check(nvrtcCompileProgram(program, 1, options));
  size_t size;
  check(nvrtcGetCUBINSize(program, &size));
  std::vector<char> cubin(size);
  check(nvrtcGetCUBIN(program, cubin.data()));
  check(nvrtcDestroyProgram(&program));
  return cubin;
}

inline CUmodule loadModule(const std::string& source) {
  CUmodule module;
  check(cuModuleLoadData(&module, compile(source).data()));
  defer([=] { check(cuModuleUnload(module)); });
  return module;
}

/// Compiles `source` and returns one of its `extern "C"` kernels.
inline CUfunction loadKernel(const std::string& source, const char* name) {
  CUfunction kernel;
  check(cuModuleGetFunction(&kernel, loadModule(source), name));
  return kernel;
}
