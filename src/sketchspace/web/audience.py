"""What a public visitor is shown: nothing of the machine, and no column kept private."""

from typing import Any

from starlette.requests import Request

from sketchspace.feeds.items import field_name
from sketchspace.index import Index
from sketchspace.web.access import is_at_this_machine, is_owner
from sketchspace.web.settings import Settings


class Audience:
    def __init__(self, index: Index, settings: Settings) -> None:
        self._index, self._also_shown = index, set(map(field_name, settings.shown_fields))
        self._settings = settings

    def fields(self, request: Request) -> list[str] | None:
        """Those that the request may filter by; None for all."""
        return None if is_owner(request) else list(self._shown(self._index.fields()))

    def records(self, request: Request, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """With several photo folders, a path tells where they lie, so only its name is left."""
        if is_owner(request) or len(self._index.roots) == 1:
            return records
        return [record | {"path": record["path"].rpartition("/")[2]} for record in records]

    def info(self, request: Request) -> dict[str, Any]:
        facts: dict[str, Any] = self._index.info(details=(owner := is_owner(request)))
        has_library = owner and not self._settings.public
        is_kept = has_library and bool(self._settings.keeper) and is_at_this_machine(request)
        facts |= {"owner": owner, "library": has_library, "kept": is_kept}
        facts["can_restore"] = any(model["previous"] for model in facts["models"])
        if is_owner(request):
            shown = self._shown(facts["fields"])
            return facts | {"fields": facts["fields"] | shown}
        return facts | {
            "fields": self._shown(facts["fields"]),
            "folders": facts["folders"] if len(self._index.roots) == 1 else [],
            "model": {name: facts["model"][name] for name in ("features", "method", "pairs")},
            **{
                "models": [],
                "pairs": None,
                "deleted_pairs": 0,
                "problems": [],
                "can_restore": False,
                "progress": None,
                "advice": None,
            },
        }

    def _shown(self, fields: dict[str, Any]) -> dict[str, Any]:
        kept = (
            name for name, facts in fields.items() if facts["shown"] or name in self._also_shown
        )
        return {name: fields[name] | {"shown": True} for name in kept}
