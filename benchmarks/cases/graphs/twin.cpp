#include "bench.hpp"

static CUgraphExec chain(size_t length, CUstream stream) {
  const CUfunction add = loadKernel("extern \"C\" __global__ void add(float* x) { x[threadIdx.x] += 1; }", "add");
  CUdeviceptr x = allocate(256 * sizeof(float));
  void* arguments[] = {&x};

  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (size_t i = 0; i < length; i++) check(cuLaunchKernel(add, 1, 1, 1, 256, 1, 1, 0, stream, arguments, nullptr));
  CUgraph graph;
  check(cuStreamEndCapture(stream, &graph));
  CUgraphExec executable;
  check(cuGraphInstantiate(&executable, graph, 0));
  check(cuGraphDestroy(graph));
  defer([=] { check(cuGraphExecDestroy(executable)); });
  return executable;
}

CASE(replay) {
  const CUstream stream = createStream();
  return [stream, graph = chain(argument, stream)](size_t count) {
    for (size_t i = 0; i < count; i++) check(cuGraphLaunch(graph, stream));
    check(cuStreamSynchronize(stream));
  };
}

CASE(replay_and_wait) {
  const CUstream stream = createStream();
  return repeat([stream, graph = chain(argument, stream)] {
    check(cuGraphLaunch(graph, stream));
    check(cuStreamSynchronize(stream));
  });
}

CASE(replay_and_await) { return set_up_replay_and_wait(argument); }
