"""Doubles a buffer of a Node process, in place. The argument is {"buffer": handle, "event": handle} as JSON."""

import json
import sys
from types import SimpleNamespace

import torch
from cuda.bindings import driver

handles = json.loads(sys.argv[1])
buffer = handles["buffer"]
torch.zeros(1, device="cuda")  # Makes the device's context current.

memory = driver.CUipcMemHandle()
memory.reserved = bytes.fromhex(buffer["data"])
status, base = driver.cuIpcOpenMemHandle(memory, 1)
assert status == 0, status
interface = {"shape": (buffer["length"],), "typestr": "<f4", "data": (int(base) + buffer["offset"], False), "version": 3}
tensor = torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda")
event = torch.cuda.Event.from_ipc_handle(0, bytes.fromhex(handles["event"]["data"]))

for _ in sys.stdin:
    event.wait()
    total = tensor.sum().item()
    tensor.mul_(2)
    event.record()
    print(total, flush=True)
