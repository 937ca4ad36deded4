from bench import check, repeat, repeat_checked
from bench_driver import compile_cubin, load_kernel, load_module
from cuda.bindings import driver, nvrtc

SOURCE = 'extern "C" __global__ void empty() {}'


def load_unload():
    cubin = compile_cubin(SOURCE)
    return repeat(lambda: driver.cuModuleUnload(check(driver.cuModuleLoadData(cubin))))


def get_function():
    return repeat_checked(driver.cuModuleGetFunction, load_module(SOURCE), b"empty")


def func_get_attribute():
    attribute = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
    return repeat_checked(driver.cuFuncGetAttribute, attribute, load_kernel(SOURCE, "empty"))


def create_program(count):
    names = [f"header{i}.h".encode() for i in range(count)]
    arguments = (SOURCE.encode(), b"twin.cu", count, [b"// nothing"] * count, names)
    create, destroy = nvrtc.nvrtcCreateProgram, nvrtc.nvrtcDestroyProgram
    return repeat_checked(lambda: destroy(create(*arguments)[1]))


def compile_program():
    def compile_once():
        program = check(nvrtc.nvrtcCreateProgram(SOURCE.encode(), b"twin.cu", 0, [], []))
        check(nvrtc.nvrtcCompileProgram(program, 2, [b"-arch=sm_90", b"--no-cache"]))
        check(nvrtc.nvrtcDestroyProgram(program))

    return repeat(compile_once)
