"""Answers a question with NVIDIA's own bindings: JSON on stdin, JSON on stdout."""

import json
import sys
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from multiprocessing import get_context


def checked(result):
    if result[0]:
        raise RuntimeError(result[0])
    return result[1] if len(result) == 2 else result[1:]


def plain(value, depth=0):
    """The numbers and strings that a wrapped C value holds."""
    if isinstance(value, bytes):
        return value.split(b"\0")[0].decode("latin-1")
    if isinstance(value, int):
        return int(value) if abs(value) < 2**53 else str(int(value))
    if isinstance(value, (str, float)) or value is None:
        return value
    if hasattr(value, "tolist"):
        return plain(value.tolist(), depth)
    if isinstance(value, (list, tuple)):
        return [plain(item, depth) for item in value]
    fields = {}
    for name in dir(value) if depth < 3 else []:
        try:
            member = getattr(value, name)
        except Exception:
            continue
        if not name.startswith("_") and name != "ptr" and not callable(member):
            fields[name] = plain(member, depth + 1)
    return fields


def device_attributes(_):
    from cuda.bindings import driver

    driver.cuInit(0)
    answers = {int(name): driver.cuDeviceGetAttribute(name, 0) for name in driver.CUdevice_attribute}
    return {name: value for name, (status, value) in answers.items() if not status}


def device_properties(_):
    from cuda.bindings import runtime

    return plain(checked(runtime.cudaGetDeviceProperties(0)))


def tensor_map(address):
    import ctypes

    from cuda.bindings import driver as d

    d.cuInit(0)
    d.cuCtxSetCurrent(checked(d.cuDevicePrimaryCtxRetain(0)))
    wide, narrow = d.cuuint64_t, d.cuuint32_t
    encoded = d.cuTensorMapEncodeTiled(
        d.CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_INT32, 2, int(address),
        [wide(8), wide(4)], [wide(32)], [narrow(4), narrow(2)], [narrow(1), narrow(1)],
        d.CUtensorMapInterleave(0), d.CUtensorMapSwizzle(0),
        d.CUtensorMapL2promotion(0), d.CUtensorMapFloatOOBfill(0),
    )
    return list(ctypes.string_at(checked(encoded).getPtr(), 128))


def nvml_query(symbol, args):
    from cuda.bindings import nvml

    nvml.init_v2()
    device = nvml.device_get_handle_by_index_v2(0)
    functions = {name.replace("_", ""): getattr(nvml, name) for name in dir(nvml) if name.islower()}
    function = functions[symbol[len("nvml") :].replace("_", "").lower()]
    try:
        return {"value": plain(function(*[device if arg == "device" else arg for arg in args]))}
    except nvml.NvmlError as error:
        return {"status": int(error.status)}


def nvml_queries(queries):
    """Leaves out what Python spells otherwise. A pointer that it takes as an integer can crash it."""
    answers = {}
    worker = ProcessPoolExecutor(1, get_context("fork"))
    for label, query in queries.items():
        try:
            answers[label] = worker.submit(nvml_query, *query).result()
        except BrokenProcessPool:
            worker = ProcessPoolExecutor(1, get_context("fork"))
        except Exception:
            continue
    worker.shutdown()
    return answers


print(json.dumps(globals()[sys.argv[1]](json.load(sys.stdin))))
