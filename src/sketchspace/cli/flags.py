"""A command's flags, made from the fields of an `Options`."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

from pydantic.fields import FieldInfo
from typer import Option

from sketchspace.options import Options, flag_of, is_repeated

Command = Callable[..., None]
_NUMBERS: dict[Any, type] = {int: int, float | None: float}


def with_flags(kind: type[Options]) -> Callable[[Command], Command]:
    """The command's parameter `options` becomes a flag for each field, and gets them validated."""

    def decorated(command: Command) -> Command:
        fields = {n: f for n, f in kind.model_fields.items() if flag_of(f).metavar is not None}

        @wraps(command)
        def run(**given: Any) -> None:
            values = {name: given.pop(name) for name in fields}
            for name, field in fields.items():
                if field.annotation is bool:  # Its flag turns the default round.
                    values[name] = values[name] != field.default
            command(**given, options=kind.of(values))

        own = [p for p in signature(command).parameters.values() if p.name != "options"]
        flags = [_parameter(name, field) for name, field in fields.items()]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own] + flags
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorated


def _parameter(name: str, field: FieldInfo) -> Parameter:
    flag, spelled, text = flag_of(field), name.replace("_", "-"), str(field.description)
    given: Any = list[str] if is_repeated(field) else _NUMBERS.get(field.annotation, str)
    default: Any = ... if field.is_required() else None
    if field.annotation is bool:
        given, default = bool, False
        if field.default:
            spelled, text = f"no-{spelled}", f"Do not {text[0].lower()}{text[1:]}"
    least, most = (
        next((getattr(one, bound) for one in field.metadata if hasattr(one, bound)), None)
        for bound in ("ge", "le")
    )
    names = flag.names or [f"--{spelled}"]
    option = Option(default, *names, metavar=flag.metavar or None, help=text, min=least, max=most)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=given)
