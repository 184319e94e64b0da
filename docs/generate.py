"""MkDocs hooks that fill in the reference from the code, wherever a page says `generated:`."""

import re
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent
from unittest.mock import Mock

from mkdocs.structure.files import File
from typer.main import get_command

from sketchspace import Index, options
from sketchspace.cli import app
from sketchspace.web.app import create_app
from sketchspace.web.settings import Settings

ROOT = Path(__file__).parents[1]
MARK = re.compile(r"<!-- generated: (\w+), .* -->")


def on_files(files, config):
    """The README is the home page."""
    for name, page in (("README.md", "index.md"), ("CHANGELOG.md", "changelog.md")):
        text = (ROOT / name).read_text(encoding="utf-8")
        text = text.replace("](docs/", "](").replace("](CHANGELOG.md", "](changelog.md")
        files.append(File.generated(config, page, content=text))
    return files


def on_page_markdown(markdown, **_):
    return MARK.sub(lambda mark: SECTIONS[mark[1]](), markdown)


def commands():
    return "\n".join(_help_of(get_command(app), "sketchspace"))


def _help_of(command, name, parent=None):
    context = command.context_class(command, parent, name, terminal_width=88)
    if not hasattr(command, "commands"):
        title = context.command_path.removeprefix("sketchspace ")
        yield f"## {title}\n\n```text\n{command.get_help(context)}\n```\n"
        return
    for name, inner in command.commands.items():
        yield from _help_of(inner, name, context)


def option_table(model, command=None):
    """`command` has the flags that were made from the model."""
    params = get_command(app).commands[command].params if command else []
    flags = {param.name: ", ".join(f"`{flag}`" for flag in param.opts) for param in params}
    rows = []
    for name, field in model.model_fields.items():
        how = options.flag_of(field)
        flag = flags[name] if command and how.metavar is not None else ""
        default = "" if field.default in (None, "", []) else f"`{field.default}`"
        only = "" if how.in_api else " Python only."
        rows.append((f"`{name}`", flag, default, f"{field.description}{only}"))
    if command is None:
        return _table(("Key", "Meaning"), [(row[0], row[-1]) for row in rows])
    return _table(("Name", "Flag", "Default", "Meaning"), rows)


def routes():
    with TemporaryDirectory() as folder:
        settings = Settings(folder=folder, analytics=True, indexer=Mock())
        paths = create_app(settings, Index(folder), Path(folder)).openapi()["paths"]
    shared, groups = options.SearchRequest.model_fields.keys(), defaultdict(list)
    for path, methods in paths.items():
        for method, route in methods.items():
            names = [p["name"] for p in route.get("parameters", []) if p["in"] == "query"]
            is_search = "offset" in names
            own = [f"`{name}`" for name in names if not (is_search and name in shared)]
            parameters = ", ".join(["search options"] * is_search + own)
            cells = f"`{method.upper()} {path}`", parameters, route["description"]
            groups[route["tags"][0].title()].append(cells)
    header = "Route", "Query", "Purpose"
    return "\n".join(f"## {tag}\n\n{_table(header, rows)}" for tag, rows in groups.items())


def schema():
    text = (ROOT / "src/sketchspace/store/catalog/schema.sql").read_text(encoding="utf-8")
    return '??? note "The catalogue\'s tables"\n\n' + indent(f"```sql\n{text}\n```", "    ")


def _table(header, rows):
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(' '.join(c.split()) for c in line)} |\n" for line in lines)


SECTIONS = {
    "commands": commands,
    "SearchRequest": lambda: option_table(options.SearchRequest, "search"),
    "Thing": lambda: option_table(options.Thing),
    "UpdateOptions": lambda: option_table(options.UpdateOptions, "index"),
    "routes": routes,
    "schema": schema,
}
