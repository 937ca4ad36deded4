// Calls that do almost nothing, so that the cost of crossing into C shows.
import type { CUevent } from "@cuda-node/bindings-13/driver";
import { type Cases, type Driver, defer, keep, repeat } from "../../harness/case.ts";
import { allocate, createStream } from "../../harness/driver.ts";
import { overhead, ratio } from "../../harness/targets.ts";

const targets = [overhead(1 / 3)];

function recordedEvent(driver: Driver): CUevent {
  const event = driver.eventCreate(driver.CUevent_flags.DISABLE_TIMING);
  defer(() => driver.eventDestroy(event));
  driver.eventRecord(event, createStream(driver));
  return event;
}

export default {
  ctx_get_current: { targets, bindings: (driver) => repeat(() => driver.ctxGetCurrent()) },
  ctx_set_current: {
    targets,
    bindings(driver) {
      const context = driver.ctxGetCurrent();
      return repeat(() => driver.ctxSetCurrent(context));
    },
  },
  ctx_get_device: {
    targets: [...targets, ratio("bindings", "cuda.bindings", 1 / 4)],
    bindings: (driver) => repeat(() => driver.ctxGetDevice()),
  },
  device_get: { targets, bindings: (driver) => repeat(() => driver.deviceGet(0)) },
  device_get_attribute: {
    targets,
    bindings(driver) {
      const device = driver.deviceGet(0);
      const attribute = driver.CUdevice_attribute.COMPUTE_CAPABILITY_MAJOR;
      return repeat(() => driver.deviceGetAttribute(attribute, device));
    },
  },
  primary_ctx_retain: {
    targets,
    bindings(driver) {
      const device = driver.deviceGet(0);
      return repeat(() => driver.devicePrimaryCtxRetain(device));
    },
  },

  stream_create_destroy: {
    bindings: (driver) =>
      repeat(() => driver.streamDestroy(driver.streamCreate(driver.CUstream_flags.NON_BLOCKING))),
    core: (gpu) => repeat(() => gpu.createStream().close()),
  },
  stream_query: {
    bindings(driver) {
      const stream = createStream(driver);
      return repeat(() => driver.streamQuery(stream));
    },
  },
  stream_synchronize: {
    bindings(driver) {
      const stream = createStream(driver);
      return repeat(() => driver.streamSynchronize(stream));
    },
    core: (gpu) => repeat(() => gpu.stream.synchronizeSync()),
  },

  event_create_destroy: {
    bindings: (driver) =>
      repeat(() => driver.eventDestroy(driver.eventCreate(driver.CUevent_flags.DISABLE_TIMING))),
    core: (gpu) => repeat(() => gpu.createEvent().close()),
  },
  event_record: {
    targets: [...targets, ratio("core", "cuda.core", 1)],
    bindings(driver) {
      const [event, stream] = [recordedEvent(driver), createStream(driver)];
      return repeat(() => driver.eventRecord(event, stream));
    },
    core(gpu) {
      const event = keep(gpu.createEvent());
      return repeat(() => gpu.stream.record(event));
    },
  },
  event_query: {
    targets,
    bindings(driver) {
      const event = recordedEvent(driver);
      return repeat(() => driver.eventQuery(event));
    },
  },
  event_synchronize: {
    bindings(driver) {
      const event = recordedEvent(driver);
      return repeat(() => driver.eventSynchronize(event));
    },
    core(gpu) {
      const event = keep(gpu.stream.record());
      return repeat(() => event.synchronizeSync());
    },
  },

  pointer_attribute: {
    targets,
    bindings(driver) {
      const address = allocate(driver, 1024);
      return repeat(() => driver.pointerGetAttribute(driver.CUpointer_attribute.MEMORY_TYPE, address));
    },
  },
  pointer_attributes: {
    targets,
    bindings(driver) {
      const address = allocate(driver, 1024);
      const { MEMORY_TYPE, DEVICE_POINTER, HOST_POINTER, BUFFER_ID } = driver.CUpointer_attribute;
      const attributes = [MEMORY_TYPE, DEVICE_POINTER, HOST_POINTER, BUFFER_ID];
      return repeat(() => driver.pointerGetAttributes(attributes, address));
    },
  },
} satisfies Cases;
