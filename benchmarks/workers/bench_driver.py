"""Resources for the cuda.bindings twins. Each is released when the case is over."""

from bench import check, defer
from cuda.bindings import driver, nvrtc


def release_later(release, resource):
    defer(lambda: check(release(resource)))


def create_stream():
    stream = check(driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING))
    release_later(driver.cuStreamDestroy, stream)
    return stream


def allocate(size):
    address = check(driver.cuMemAlloc(size))
    release_later(driver.cuMemFree, address)
    return address


def compile_cubin(source):
    attributes = driver.CUdevice_attribute
    major = check(driver.cuDeviceGetAttribute(attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0))
    minor = check(driver.cuDeviceGetAttribute(attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0))
    program = check(nvrtc.nvrtcCreateProgram(source.encode(), b"twin.cu", 0, [], []))
    release_later(nvrtc.nvrtcDestroyProgram, program)
    check(nvrtc.nvrtcCompileProgram(program, 1, [f"-arch=sm_{major}{minor}".encode()]))
    cubin = bytearray(check(nvrtc.nvrtcGetCUBINSize(program)))
    check(nvrtc.nvrtcGetCUBIN(program, cubin))
    return bytes(cubin)


def load_module(source):
    module = check(driver.cuModuleLoadData(compile_cubin(source)))
    release_later(driver.cuModuleUnload, module)
    return module


def load_kernel(source, name):
    return check(driver.cuModuleGetFunction(load_module(source), name.encode()))
