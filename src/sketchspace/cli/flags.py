"""A command's flags, made from the fields of `SearchRequest` or `UpdateOptions`."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from pydantic import BaseModel
from typer import Option

from sketchspace.options import Options, flag_of, is_repeated

Command = Callable[..., None]
_NUMBERS: dict[Any, type] = {int: int, float | None: float}


def with_flags(kind: type[Options]) -> Callable[[Command], Command]:
    """The command's parameter `options` becomes a flag for each field, and gets them validated."""

    def decorated(command: Command) -> Command:
        flags = [flag for name in kind.model_fields if (flag := _parameter(kind, name))]

        @wraps(command)
        def run(**given: Any) -> None:
            values = {flag.name: given.pop(flag.name) for flag in flags}
            for name, field in kind.model_fields.items():
                if field.annotation is bool and name in values:  # Its flag turns the default round.
                    values[name] = values[name] != field.default
            command(**given, options=kind.of(values))

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own] + flags
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorated


def _parameter(kind: type[BaseModel], name: str) -> inspect.Parameter | None:
    field, spelled = kind.model_fields[name], name.replace("_", "-")
    flag = flag_of(field)
    annotation: Any
    if flag.metavar is None:
        return None
    if field.annotation is bool:
        text = str(field.description)
        if field.default:
            spelled, text = f"no-{spelled}", f"Do not {text[0].lower()}{text[1:]}"
        option = Option(f"--{spelled}", help=text)
        annotation, default = Annotated[bool, option], False
    else:
        least, most = (
            next((getattr(one, bound) for one in field.metadata if hasattr(one, bound)), None)
            for bound in ("ge", "le")
        )
        names = flag.names or [f"--{spelled}"]
        option = Option(*names, metavar=flag.metavar, help=field.description, min=least, max=most)
        given = list[str] if is_repeated(field) else _NUMBERS.get(field.annotation, str)
        annotation, default = Annotated[given | None, option], None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )
