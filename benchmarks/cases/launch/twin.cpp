#include <memory>

#include "bench.hpp"

template <typename Make>
static Loop launching(const std::string& type, size_t count, Make make) {
  std::string parameters;
  for (size_t i = 0; i < count; i++) parameters += (i == 0 ? "" : ", ") + type;
  const CUfunction kernel = loadKernel(
      "struct Block { int words[512]; }; extern \"C\" __global__ void k(" + parameters + ") {}", "k");

  using Value = decltype(make());
  const std::shared_ptr<Value[]> values(new Value[count]);
  std::vector<void*> arguments;
  for (size_t i = 0; i < count; i++) arguments.push_back(&(values[i] = make()));
  return repeat([kernel, values, arguments, stream = createStream()]() mutable {
    check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments.data(), nullptr));
  });
}

struct Block {
  int words[512];
};

CASE(pointers) {
  return launching("float*", argument, [] { return allocate(4); });
}
CASE(bools) {
  return launching("bool", argument, [] { return true; });
}
CASE(bytes) {
  return launching("signed char", argument, [] { return char{1}; });
}
CASE(ints) {
  return launching("int", argument, [] { return 1; });
}
CASE(long_longs) {
  return launching("long long", argument, [] { return 1LL; });
}
CASE(doubles) {
  return launching("double", argument, [] { return 1.5; });
}
CASE(struct_of_2048_bytes) {
  return launching("Block", 1, [] { return Block{}; });
}
