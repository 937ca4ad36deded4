// Binds Node-API to the program that loads the addon, which need not be called node.exe (Electron is not).
// MSVC builds use cmake-js's delay-load hook for this. MinGW's delay-load thunks, up to binutils 2.40,
// do not keep floating-point arguments, so here the import pointers are filled in when the addon loads.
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
