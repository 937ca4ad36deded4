#include "bench.hpp"

static const char* SOURCE = R"(extern "C" __global__ void empty() {})";

CASE(load_unload) {
  return repeat([cubin = compile(SOURCE)] {
    CUmodule module;
    check(cuModuleLoadData(&module, cubin.data()));
    check(cuModuleUnload(module));
  });
}

CASE(get_function) {
  return repeat([module = loadModule(SOURCE)] {
    CUfunction kernel;
    check(cuModuleGetFunction(&kernel, module, "empty"));
  });
}

CASE(func_get_attribute) {
  return repeat([kernel = loadKernel(SOURCE, "empty")] {
    int threads;
    check(cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel));
  });
}

CASE(create_program) {
  std::vector<std::string> names;
  for (size_t i = 0; i < argument; i++) names.push_back("header" + std::to_string(i) + ".h");
  return [=](size_t count) {
    std::vector<const char*> includes, headers(argument, "// nothing");
    for (const std::string& name : names) includes.push_back(name.c_str());
    for (size_t i = 0; i < count; i++) {
      nvrtcProgram program;
      check(nvrtcCreateProgram(&program, SOURCE, "twin.cu", argument, headers.data(), includes.data()));
      check(nvrtcDestroyProgram(&program));
    }
  };
}

CASE(compile_program) {
  return repeat([] {
    const char* options[] = {"-arch=sm_90", "--no-cache"};
    nvrtcProgram program;
    check(nvrtcCreateProgram(&program, SOURCE, "twin.cu", 0, nullptr, nullptr));
    check(nvrtcCompileProgram(program, 2, options));
    check(nvrtcDestroyProgram(&program));
  });
}
