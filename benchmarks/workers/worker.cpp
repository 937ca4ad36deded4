// Runs the C++ twins. ../harness/worker.ts describes the requests.
// Arguments: the folder of compiled twins, then the NVIDIA libraries that they call.
#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <iostream>
#include <sstream>

#include "bench.hpp"

namespace {

std::string twins;
Loop loop;
CleanUps cleanUps;
bool hasContext = false;

// The worker links no NVIDIA library, so that it starts on a machine with no driver.
#define LOADED(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_DEFAULT, #function))

void openGpu() {
  CUcontext context;
  check(LOADED(cuInit)(0));
  check(LOADED(cuDevicePrimaryCtxRetain)(&context, 0));
  check(LOADED(cuCtxSetCurrent)(context));
  hasContext = true;
}

void settle() {
  if (hasContext) check(LOADED(cuCtxSynchronize)());
}

std::string prepare(const std::string& folder, const std::string& name, bool onGpu) {
  const std::string path = twins + folder.substr(folder.rfind('/')) + ".so";
  const size_t slash = name.find('/');
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  void* setUp = library ? dlsym(library, ("case_" + name.substr(0, slash)).c_str()) : nullptr;
  if (!setUp) return "absent";

  if (onGpu && !hasContext) openGpu();
  const size_t argument = slash == std::string::npos ? 0 : std::stoull(name.substr(slash + 1));
  reinterpret_cast<void (*)(size_t, Loop&, CleanUps&)>(setUp)(argument, loop, cleanUps);
  settle();
  return "ready";
}

std::string run(size_t count) {
  const auto start = std::chrono::steady_clock::now();
  loop(count);
  const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
  settle();
  return std::to_string(elapsed.count()) + "e-9";
}

std::string answer(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream stream(line);
  for (std::string field; std::getline(stream, field, '\t');) fields.push_back(field);

  if (fields[0] == "version") return "compiler " __VERSION__ ", CUDA " + std::to_string(CUDA_VERSION);
  if (fields[0] == "prepare") return prepare(fields[1], fields[2], fields[3] == "gpu");
  if (fields[0] == "run") return run(std::stoull(fields[1]));
  loop = nullptr;
  for (; !cleanUps.empty(); cleanUps.pop_back()) cleanUps.back()();
  return "released";
}

}  // namespace

int main(int argc, char** argv) {
  twins = argv[1];
  for (int i = 2; i < argc; i++) {
    if (dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL)) continue;
    std::cerr << dlerror() << '\n';
    return 1;
  }
  for (std::string line; std::getline(std::cin, line);) {
    try {
      dprintf(3, "ok\t%s\n", answer(line).c_str());
    } catch (const std::exception& error) {
      dprintf(3, "error\t%s\n", error.what());
    }
  }
}
