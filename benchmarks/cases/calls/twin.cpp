#include "bench.hpp"

static CUevent recordedEvent() {
  CUevent event;
  check(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  defer([=] { check(cuEventDestroy(event)); });
  check(cuEventRecord(event, createStream()));
  return event;
}

CASE(ctx_get_current) {
  return repeat([] {
    CUcontext context;
    check(cuCtxGetCurrent(&context));
  });
}

CASE(ctx_set_current) {
  CUcontext context;
  check(cuCtxGetCurrent(&context));
  return repeat([=] { check(cuCtxSetCurrent(context)); });
}

CASE(ctx_get_device) {
  return repeat([] {
    CUdevice device;
    check(cuCtxGetDevice(&device));
  });
}

CASE(device_get) {
  return repeat([] {
    CUdevice device;
    check(cuDeviceGet(&device, 0));
  });
}

CASE(device_get_attribute) {
  return repeat([] {
    int major;
    check(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
  });
}

CASE(primary_ctx_retain) {
  return repeat([] {
    CUcontext context;
    check(cuDevicePrimaryCtxRetain(&context, 0));
  });
}

CASE(stream_create_destroy) {
  return repeat([] {
    CUstream stream;
    check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    check(cuStreamDestroy(stream));
  });
}

CASE(stream_query) {
  return repeat([stream = createStream()] { check(cuStreamQuery(stream)); });
}

CASE(stream_synchronize) {
  return repeat([stream = createStream()] { check(cuStreamSynchronize(stream)); });
}

CASE(event_create_destroy) {
  return repeat([] {
    CUevent event;
    check(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    check(cuEventDestroy(event));
  });
}

CASE(event_record) {
  return repeat([event = recordedEvent(), stream = createStream()] { check(cuEventRecord(event, stream)); });
}

CASE(event_query) {
  return repeat([event = recordedEvent()] { check(cuEventQuery(event)); });
}

CASE(event_synchronize) {
  return repeat([event = recordedEvent()] { check(cuEventSynchronize(event)); });
}

CASE(pointer_attribute) {
  return repeat([address = allocate(1024)] {
    unsigned type;
    check(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
  });
}

CASE(pointer_attributes) {
  return repeat([address = allocate(1024)] {
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                        CU_POINTER_ATTRIBUTE_HOST_POINTER, CU_POINTER_ATTRIBUTE_BUFFER_ID};
    cuuint64_t values[4];
    void* outputs[] = {&values[0], &values[1], &values[2], &values[3]};
    check(cuPointerGetAttributes(4, attributes, outputs, address));
  });
}
