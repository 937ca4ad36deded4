// What the addon keeps for one Node environment: the main thread, or a worker.
#pragma once

#include <napi.h>

#include <deque>
#include <memory>

#include "gate.h"
#include "shapes.h"
#include "strand.h"
#include "values.h"

namespace cuda_node {

struct BoundCall {
  Invoker invoke;
  void* target;
  Bytes frame;
  // For a call on another thread that needs the caller's context.
  Call1 get_context = nullptr;
  Call1 set_context = nullptr;
};

struct Environment {
  static Environment& Of(Napi::Env env) { return *env.GetInstanceData<Environment>(); }

  Environment() = default;
  Environment(const Environment&) = delete;
  ~Environment() {
    strand->End(gate);
    gate->Close();
  }

  const std::shared_ptr<Gate> gate = Gate::Create();
  const std::shared_ptr<Strand> strand = std::make_shared<Strand>();
  Napi::Reference<Napi::Value> frame_owner;
  Bytes frame;
  // A deque, because bound functions point at its elements.
  std::deque<BoundCall> calls;
  Napi::FunctionReference inline_handler;
  std::deque<Napi::ObjectReference> weak_references;
};

void ExportLibraries(Napi::Env env, Napi::Object exports);
void ExportCalls(Napi::Env env, Napi::Object exports);
void ExportBackground(Napi::Env env, Napi::Object exports);
void ExportCallbacks(Napi::Env env, Napi::Object exports);
void ExportMemory(Napi::Env env, Napi::Object exports);
void ExportStagedCopy(Napi::Env env, Napi::Object exports);
void ExportLedger(Napi::Env env, Napi::Object exports);
void ExportTensors(Napi::Env env, Napi::Object exports);
void ExportSingletons(Napi::Env env, Napi::Object exports);
void ExportWeak(Napi::Env env, Napi::Object exports);
void ExportActivity(Napi::Env env, Napi::Object exports);

// Logs that the environment starts a call on another thread, if it is being profiled. Gives that entry's number, or 0.
double LogErrand(napi_env env);
// Says which of those entries the calling thread now works for.
void SetErrand(double errand);

// What loads the library at `path`, on any thread.
std::function<void()> LibraryLoader(Napi::Value path);

// Keeps this addon's code mapped after the last environment that loaded it has gone.
void PinAddon();

}  // namespace cuda_node
