from bench import check, repeat, repeat_checked
from bench_driver import allocate, create_stream, release_later
from cuda.bindings import driver

NON_BLOCKING = driver.CUstream_flags.CU_STREAM_NON_BLOCKING.value
DISABLE_TIMING = driver.CUevent_flags.CU_EVENT_DISABLE_TIMING.value


def recorded_event():
    event = check(driver.cuEventCreate(DISABLE_TIMING))
    release_later(driver.cuEventDestroy, event)
    check(driver.cuEventRecord(event, create_stream()))
    return event


def ctx_get_current():
    return repeat_checked(driver.cuCtxGetCurrent)


def ctx_set_current():
    return repeat_checked(driver.cuCtxSetCurrent, check(driver.cuCtxGetCurrent()))


def ctx_get_device():
    return repeat_checked(driver.cuCtxGetDevice)


def device_get():
    return repeat_checked(driver.cuDeviceGet, 0)


def device_get_attribute():
    attribute = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
    return repeat_checked(driver.cuDeviceGetAttribute, attribute, check(driver.cuDeviceGet(0)))


def primary_ctx_retain():
    return repeat_checked(driver.cuDevicePrimaryCtxRetain, check(driver.cuDeviceGet(0)))


def stream_create_destroy():
    create, destroy = driver.cuStreamCreate, driver.cuStreamDestroy
    return repeat(lambda: destroy(create(NON_BLOCKING)[1]))


def stream_query():
    return repeat_checked(driver.cuStreamQuery, create_stream())


def stream_synchronize():
    return repeat_checked(driver.cuStreamSynchronize, create_stream())


def event_create_destroy():
    create, destroy = driver.cuEventCreate, driver.cuEventDestroy
    return repeat(lambda: destroy(create(DISABLE_TIMING)[1]))


def event_record():
    return repeat_checked(driver.cuEventRecord, recorded_event(), create_stream())


def event_query():
    event = recorded_event()
    check(driver.cuEventSynchronize(event))
    return repeat_checked(driver.cuEventQuery, event)


def event_synchronize():
    return repeat_checked(driver.cuEventSynchronize, recorded_event())


def pointer_attribute():
    attribute = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE
    return repeat_checked(driver.cuPointerGetAttribute, attribute, allocate(1024))


def pointer_attributes():
    names = ["MEMORY_TYPE", "DEVICE_POINTER", "HOST_POINTER", "BUFFER_ID"]
    attributes = [getattr(driver.CUpointer_attribute, f"CU_POINTER_ATTRIBUTE_{name}") for name in names]
    return repeat_checked(driver.cuPointerGetAttributes, 4, attributes, allocate(1024))
