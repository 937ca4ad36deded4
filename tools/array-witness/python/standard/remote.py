"""Arrays that live in Node. Every method forwards a call: nothing here works out or mends a result."""

import struct

from bridge import Device, Handle, Node, NodeError
from bridge.javascript import DTYPES, spell, spell_call

_node = Node()
# The arrays that Python has dropped. Node drops them with the next call, and leaves them to its collector.
_dropped = []
_DLPACK_CUDA = 2
_FORMATS = dict(zip(DTYPES.values(), "? b h i q B H I Q f d ff dd".split()))


class RangeError(ValueError, IndexError):
    """JavaScript has one class for these two."""


_ERRORS = {"TypeError": TypeError, "RangeError": RangeError}


class DType:
    def __init__(self, name, ours):
        self.name, self.javascript = name, spell(ours)

    def __repr__(self):
        return self.name


BY_OUR_NAME = {ours: DType(name, ours) for name, ours in DTYPES.items()}


def _received(value):
    match value:
        case Handle():
            return Array(value)
        case list():
            return tuple(map(_received, value))
        case dict():
            return {key: _received(each) for key, each in value.items()}
        case str():
            return BY_OUR_NAME.get(value, value)
    return value


def evaluate(expression):
    drops = "".join(f"held.delete({_dropped.pop()});" for _ in range(len(_dropped)))
    try:
        return _received(_node.run(f"{drops}return {expression};"))
    except NodeError as error:
        raise _ERRORS.get(error.name, RuntimeError)(f"{error} (in {expression[:500]})") from None


class Array:
    def __init__(self, handle):
        self._number, self._type = handle.number, handle.dtype
        self.javascript = f"held.get({handle.number})"
        self.dtype, self.shape = BY_OUR_NAME.get(handle.dtype, handle.dtype), handle.shape

    def __del__(self):
        _dropped.append(self._number)

    def __repr__(self):
        return evaluate(f"{self.javascript}.toString()")

    def __array_namespace__(self, /, *, api_version=None):
        from . import namespace

        return namespace

    def _index(self, method, key, *more):
        args = [*(key if isinstance(key, tuple) else [key]), *more]
        return evaluate(spell_call(f"{self.javascript}.{method}", args))

    def __getitem__(self, key, /):
        return self._index("filter" if isinstance(key, Array) and key._type == "bool" else "get", key)

    def __setitem__(self, key, value, /):
        self._index("set", key, value)

    def item(self):
        parts = struct.unpack(_FORMATS[self._type], evaluate(f"{self.javascript}.readSync()"))
        return complex(*parts) if len(parts) == 2 else parts[0]

    def __bool__(self, /):
        return bool(self.item())

    def __int__(self, /):
        return int(self.item())

    def __index__(self, /):
        return self.item().__index__()

    def __float__(self, /):
        return float(self.item())

    def __complex__(self, /):
        return complex(self.item())

    def __dlpack_device__(self, /):
        return _DLPACK_CUDA, self.device.index

    def to_device(self, device: Device, /, *, stream=None):
        return evaluate(spell_call(f"{self.javascript}.toDevice", [device]))


def _add_attribute(name):
    setattr(Array, name, property(lambda self: evaluate(f"{self.javascript}.{name}")))


def _add_unary(operator, function):
    setattr(Array, f"__{operator}__", lambda self, /: evaluate(spell_call(f"np.{function}", [self])))


def _add_binary(operator, function, is_arithmetic):
    def in_place(self, other, /):
        self[...] = spell_call(f"np.{function}", [self, other])
        return self

    setattr(Array, f"__{operator}__", lambda self, other, /: evaluate(spell_call(f"np.{function}", [self, other])))
    if is_arithmetic:
        setattr(Array, f"__r{operator}__", lambda self, other, /: evaluate(spell_call(f"np.{function}", [other, self])))
        setattr(Array, f"__i{operator}__", in_place)


_UNARY = {"abs": "abs", "neg": "negative", "pos": "positive", "invert": "bitwiseInvert"}
_COMPARISONS = {"eq": "equal", "ne": "notEqual", "lt": "less", "le": "lessEqual", "gt": "greater", "ge": "greaterEqual"}
_ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floorDivide",
    "mod": "remainder",
    "pow": "pow",
    "matmul": "matmul",
    "and": "bitwiseAnd",
    "or": "bitwiseOr",
    "xor": "bitwiseXor",
    "lshift": "bitwiseLeftShift",
    "rshift": "bitwiseRightShift",
}

for _name in ("T", "mT", "device", "ndim", "size"):
    _add_attribute(_name)
for _operator, _function in _UNARY.items():
    _add_unary(_operator, _function)
for _operator, _function in (_COMPARISONS | _ARITHMETIC).items():
    _add_binary(_operator, _function, _operator in _ARITHMETIC)
