// Loading this library makes an OpenGL context current on the first CUDA device, with no display, and fills
// `scene`. It declares the little of EGL and OpenGL that it uses, so that it builds without their headers.
#include <dlfcn.h>

#include <cstdint>

extern "C" {
struct {
  const char* failure;
  uint64_t buffer, texture, streams[2];
} scene;
}

namespace {

constexpr int kCudaDevice = 0x323A, kDevicePlatform = 0x313F, kOpenGl = 0x30A2, kNone = 0x3038,
              kFifoLength = 0x31FC;
constexpr int kArrayBuffer = 0x8892, kStaticDraw = 0x88E4, kTexture2d = 0x0DE1, kR32f = 0x822E, kRed = 0x1903,
              kFloat = 0x1406;

void* (*find_function)(const char*);

template <class Result = void, class... Arguments>
Result Call(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(find_function(name))(arguments...);
}

void* OpenDisplay() {
  void* devices[16];
  int count = 0;
  if (find_function("eglQueryDevicesEXT")) Call("eglQueryDevicesEXT", 16, devices, &count);
  for (int i = 0; i < count; i++) {
    intptr_t ordinal = -1;
    Call("eglQueryDeviceAttribEXT", devices[i], kCudaDevice, &ordinal);
    if (ordinal == 0) return Call<void*>("eglGetPlatformDisplayEXT", kDevicePlatform, devices[i], nullptr);
  }
  return nullptr;
}

void Fill(void* display) {
  const int numbers[] = {1, 2, 3, 4};
  Call("glGenBuffers", 1, &scene.buffer);
  Call("glBindBuffer", kArrayBuffer, scene.buffer);
  Call("glBufferData", kArrayBuffer, sizeof numbers, numbers, kStaticDraw);
  const float texels[] = {5, 6, 7, 8};
  Call("glGenTextures", 1, &scene.texture);
  Call("glBindTexture", kTexture2d, scene.texture);
  Call("glTexStorage2D", kTexture2d, 1, kR32f, 4, 1);
  Call("glTexSubImage2D", kTexture2d, 0, 0, 0, 4, 1, kRed, kFloat, texels);
  Call("glFinish");
  const int attributes[] = {kFifoLength, 2, kNone};
  for (uint64_t& stream : scene.streams) stream = Call<uint64_t>("eglCreateStreamKHR", display, attributes);
}

const char* Start() {
  void* egl = dlopen("libEGL.so.1", RTLD_NOW | RTLD_GLOBAL);
  if (!egl) return "libEGL.so.1";
  find_function = reinterpret_cast<decltype(find_function)>(dlsym(egl, "eglGetProcAddress"));
  void* display = OpenDisplay();
  if (!display) return "an EGL device for the GPU";
  if (!Call<int>("eglInitialize", display, nullptr, nullptr)) return "an EGL display that starts";
  Call("eglBindAPI", kOpenGl);
  void* context = Call<void*>("eglCreateContext", display, nullptr, nullptr, nullptr);
  if (!context || !Call<int>("eglMakeCurrent", display, nullptr, nullptr, context))
    return "an OpenGL context";
  Fill(display);
  return nullptr;
}

__attribute__((constructor)) void OnLoad() { scene.failure = Start(); }

}  // namespace
