"""The module under test. It has each function of the standard that the array package exports."""

import inspect
import re
from collections import namedtuple
from types import SimpleNamespace

from array_api_stubs import _2025_12 as stubs
from bridge.javascript import Code, camel, spell, spell_call

from .remote import BY_OUR_NAME, Array, DType, evaluate

__array_api_version__ = "2025.12"

# These take their result's type from the scalars of one argument. JavaScript says that one is an integer with a bigint.
_TYPED_BY_SCALARS = {"asarray": 0, "full": 1}


def _snake(name):
    return re.sub("(?<=[a-z])[A-Z]", lambda match: f"_{match[0].lower()}", name)


def _as_scalars(value):
    """The suite builds one expected result from lists of arrays with no axes, which Python counts as scalars."""
    if not isinstance(value, list):
        return value
    return [each.item() if isinstance(each, Array) else _as_scalars(each) for each in value]


def _forwarded(function, stub, convert=lambda result: result):
    """Keyword-only arguments go in a last object, and the others by position. A default `None` is left out."""
    signature = inspect.signature(stub)
    signature = signature.replace(parameters=[each for each in signature.parameters.values() if each.name != "self"])

    def forward(*args, **keywords):
        bound = signature.bind(*args, **keywords)
        given = {
            name: value
            for name, value in bound.arguments.items()
            if value is not None or signature.parameters[name].default is not None
        }
        options = {
            name: given.pop(name)
            for name, each in signature.parameters.items()
            if each.kind == each.KEYWORD_ONLY and name in given
        }
        bound.apply_defaults()
        args = [Code("undefined") if each is None else each for each in bound.args]
        if stub.__name__ == "arange" and any(isinstance(each, float) for each in args):
            options.setdefault("dtype", BY_OUR_NAME["f64"])
        if (at := _TYPED_BY_SCALARS.get(stub.__name__)) is not None:
            args[at] = Code(spell(_as_scalars(args[at]), bigints=True))
        return convert(evaluate(spell_call(function, args, options)))

    forward.__name__, forward.__signature__ = stub.__name__, signature
    return forward


def _with_fields(result):
    return namedtuple("Result", map(_snake, result))(*result.values()) if isinstance(result, dict) else result


def __array_namespace_info__():
    def method(name, convert=lambda result: result):
        return _forwarded(f"np.info().{camel(name)}", getattr(stubs.info, name), convert)

    return SimpleNamespace(
        **{name: method(name) for name in ("capabilities", "default_device", "default_dtypes", "devices")},
        # The standard has no names for the floats of 8 and 16 bits.
        dtypes=method("dtypes", lambda dtypes: {each.name: each for each in dtypes if isinstance(each, DType)}),
    )


def _functions(path, module):
    exported = {name.lower(): name for name in evaluate(f"Object.keys({path})")}
    for name, stub in vars(module).items():
        if inspect.isfunction(stub) and (ours := exported.get(name.replace("_", ""))):
            yield name, _forwarded(f"{path}.{ours}", stub, _with_fields)


def _members():
    yield from _functions("np", stubs)
    for name in ("linalg", "fft"):
        yield name, SimpleNamespace(**dict(_functions(f"np.{name}", getattr(stubs, name))))
    for name in ("e", "inf", "nan", "pi", "newaxis"):
        yield name, evaluate(f"np.{name}")
    for dtype in BY_OUR_NAME.values():
        yield dtype.name, dtype


# As globals, they would hide `any` and other built-ins from the code above.
__getattr__ = SimpleNamespace(**dict(_members())).__getattribute__
