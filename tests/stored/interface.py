"""Print the public names, arguments, flags and routes: python tests/stored/interface.py > FILE."""

import inspect
import json
from importlib import import_module
from pathlib import Path

import typer.main

from sketchspace.cli import app
from sketchspace.web.app import create_app

MODULES = ("", ".datasets", ".errors", ".metrics", ".study", ".subspace")


def arguments(function):
    """Each argument in order: its name, whether it can be given by position, and its default."""
    described = []
    for p in inspect.signature(function).parameters.values():
        plain = isinstance(p.default, str | int | float | tuple | None)
        default = "required" if p.default is p.empty else repr(p.default) if plain else "optional"
        described.append(f"{'*' * (p.kind is p.KEYWORD_ONLY)}{p.name}={default}")
    return described


def python():
    for module in (import_module(f"sketchspace{name}") for name in MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value) and issubclass(value, Exception):
                yield path, [f"*{base.__name__}=base" for base in value.__mro__]
                continue
            yield path, [] if name == "Model" else arguments(value)  # It has no public constructor.
            for member in dir(value) if inspect.isclass(value) else ():
                found = getattr(value, member)
                if member[0] != "_" and "sklearn" not in getattr(found, "__module__", ""):
                    yield f"{path}.{member}", arguments(found) if callable(found) else []


def commands(command, path="sketchspace"):
    flags = [(f, p) for p in command.params for f in p.opts]
    yield (
        path,
        [f"{'*' * (f[0] == '-')}{f}={'required' if p.required else p.default}" for f, p in flags],
    )
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def routes():
    schema = create_app(Path("nowhere")).openapi()
    for path, methods in schema["paths"].items():
        for method, route in methods.items():
            given = [(p["name"], p["required"], p["schema"]) for p in route.get("parameters", ())]
            named = [f"*{n}={'required' if needed else s.get('default')}" for n, needed, s in given]
            yield (
                f"{method.upper()} {path}",
                named + [f"*{code}=status" for code in route["responses"]],
            )
    for name, shape in schema["components"]["schemas"].items():
        yield f"response {name}", [f"*{field}=field" for field in shape["properties"]]


if __name__ == "__main__":
    everything = [*python(), *commands(typer.main.get_command(app)), *routes()]
    print("{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in everything) + "\n}")
