// Binds Node-API to the program that loads the addon, which need not be called node.exe. An import
// library would fix that name, so the import pointers are filled in here when the addon loads.
#include <windows.h>

namespace {

FARPROC FromHost(const char* name) {
  HMODULE shared = GetModuleHandleW(L"libnode.dll");
  return GetProcAddress(shared != nullptr ? shared : GetModuleHandleW(nullptr), name);
}

}  // namespace

extern "C" {
#define NODE_IMPORT(name) FARPROC __imp_##name = FromHost(#name);
#include "node_imports.inc"
}
