#include "environment.h"
#include "signals.h"

namespace {

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  using namespace cuda_node;
  PinAddon();
  KeepSignalsFatal();
  env.SetInstanceData(new Environment);
  ExportLibraries(env, exports);
  ExportCalls(env, exports);
  ExportBackground(env, exports);
  ExportCallbacks(env, exports);
  ExportMemory(env, exports);
  ExportStagedCopy(env, exports);
  ExportLedger(env, exports);
  ExportTensors(env, exports);
  ExportSingletons(env, exports);
  ExportWeak(env, exports);
  ExportActivity(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(cuda_node, Initialize)
