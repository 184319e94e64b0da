"""What a Unix shell does to arguments, and Windows' shells leave to the program."""

import glob
import os
from collections.abc import Iterator, Sequence
from typing import Any

import typer


def expanded(app: typer.Typer, arguments: Sequence[str]) -> list[str]:
    """With ~ and wildcards resolved. An option's value, such as a pattern, stays one argument."""
    options, result = set(_with_values(typer.main.get_command(app))), []
    for before, typed in zip(["", *arguments], arguments, strict=False):
        path = os.path.expanduser(typed) if typed[:2] in ("~", "~/", "~\\") else typed  # noqa: PTH111
        # Windows allows brackets in names, and neither * nor ?.
        files = [] if before in options else glob.glob(path.replace("[", "[[]"), recursive=True)  # noqa: PTH207
        result += sorted(files) if files and {"*", "?"} & set(path) else [path]
    return result


def _with_values(command: Any) -> Iterator[str]:
    for parameter in command.params:
        if parameter.param_type_name == "option" and not parameter.is_flag:
            yield from parameter.opts
    for inner in getattr(command, "commands", {}).values():
        yield from _with_values(inner)
