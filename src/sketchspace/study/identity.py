"""A hash of an estimator's settings and code, so that a changed method never reuses results."""

import dis
import hashlib
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from types import CodeType, FunctionType, ModuleType

import numpy as np

_PLAIN = (str, bytes, int, float, complex, type(None), np.generic)


def identity(value: object) -> str:
    return hashlib.sha256("\n".join(_parts(value, {})).encode(errors="replace")).hexdigest()[:16]


def _parts(value: object, seen: dict[int, object]) -> Iterator[str]:
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif inspect.ismodule(value) and not _is_own(value.__name__):
        yield value.__name__
    elif isinstance(value, type | FunctionType) and (version := _release_of(value)) is not None:
        yield f"{value.__module__.partition('.')[0]} {value.__qualname__} {version}"
    elif id(value) not in seen:
        seen[id(value)] = value
        yield type(value).__name__
        for part in _contents(value):
            yield from _parts(part, seen)


def _release_of(value: type | FunctionType) -> str | None:
    """The version of an installed package's code; None for the researcher's own."""
    package = str(value.__module__).partition(".")[0]
    if package == "sketchspace" or package in sys.stdlib_module_names:
        return ""  # The version of the pieces stands for our own.
    module = sys.modules.get(package)
    is_installed = re.search("(site|dist)-packages", str(getattr(module, "__file__", "")))
    return str(getattr(module, "__version__", "")) if is_installed else None


def _is_own(name: str) -> bool:
    """Whether a module is the researcher's. Nothing is imported to find out."""
    package, spec = name.partition(".")[0], None
    with suppress(ImportError, ValueError):
        spec = find_spec(package)
    if spec is None or package == "sketchspace" or package in sys.stdlib_module_names:
        return False
    return not re.search("(site|dist)-packages", f"{spec.origin}{spec.submodule_search_locations}")


def _imported_within(code: CodeType) -> list[ModuleType]:
    """The researcher's modules that a function imports as it runs."""
    steps, modules = dis.get_instructions(code), []
    for name in (step.argval for step in steps if step.opname == "IMPORT_NAME"):
        with suppress(Exception):  # The method itself will fail, and be reported.
            modules += [import_module(name)] if _is_own(name) else []
    return modules


def _contents(value: object) -> list[object]:
    if isinstance(value, ModuleType):
        return [{name: part for name, part in vars(value).items() if not name.startswith("__")}]
    if isinstance(value, Mapping):
        return [part for item in sorted(value.items(), key=lambda i: repr(i[0])) for part in item]
    if isinstance(value, set | frozenset):
        return [*sorted(map(repr, value))]
    if isinstance(value, list | tuple | np.ndarray):
        return list(value)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts, *_imported_within(value)]
    if isinstance(value, FunctionType):
        used = {n: value.__globals__[n] for n in _names(value.__code__) if n in value.__globals__}
        cells = inspect.getclosurevars(value).nonlocals
        return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
    if isinstance(value, type):
        kept = (FunctionType, staticmethod, classmethod, property, list, tuple, dict, *_PLAIN)
        hidden = ("__module__", "__doc__", "__firstlineno__", "__slotnames__")
        members = {n: v for n, v in vars(value).items() if isinstance(v, kept) and n not in hidden}
        return [value.__name__, members, value.__bases__]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property | partial):
        return (
            [value.fget]
            if isinstance(value, property)
            else [value.func, value.args, value.keywords]
        )
    if hasattr(value, "__dict__"):
        return [type(value), vars(value)]
    return [re.sub(r" at 0x\w+", "", repr(value))]


def _names(code: CodeType) -> set[str]:
    inner = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*inner)
