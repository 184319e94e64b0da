"""What a public visitor is shown: nothing of the machine, and nothing that a shop keeps back."""

import re
from functools import lru_cache
from typing import Any

from starlette.requests import Request

from sketchspace.errors import InputError, NotFoundError, StorageError
from sketchspace.index import Hits, Index, Storefront
from sketchspace.shop.feeds.items import field_name
from sketchspace.web.access import is_at_this_machine, is_owner, is_signed_in
from sketchspace.web.exchange import ID_PATTERN
from sketchspace.web.settings import Settings

NO_FEED = (
    "The index has no feed to say which photos are published, so --public would show them all, "
    "with their paths. Index a feed with --products, or add --show-unlisted."
)
_NO_FOLDERS = "A shop cannot be searched by folder; use a field such as category."


class Audience:
    """Every route that is open to visitors takes its photos from here, or has them checked here."""

    def __init__(self, index: Index, settings: Settings) -> None:
        self._index, self._also_shown = index, set(map(field_name, settings.shown_fields))
        self._settings = settings
        self._summary = lru_cache(1)(lambda shop, revision: shop.summary())

    def require_shown(self, request: Request, *photos: str) -> None:
        """A photo that is kept back gets the same answer as one that never was."""
        if shop := self._shop(request):
            is_shown = shop.shows_all(photos)
        else:
            are_ids = all(re.fullmatch(ID_PATTERN, photo) for photo in photos)
            is_shown = are_ids or self._sees_paths(request)
        if not is_shown:
            raise NotFoundError("That photo is not shown to visitors.")

    def arguments(self, request: Request, asked: dict[str, Any]) -> dict[str, Any]:
        """Those of a search, narrowed to what the request may find and ask about."""
        if is_owner(request):
            return asked
        if marked := [*asked.get("like", ()), *asked.get("unlike", ())]:
            self.require_shown(request, *marked)
        where = asked["where"]
        if self._shop(request):
            names = (field_name(re.split("[<>=!]", condition)[0]) for condition in where)
            if asked["folder"] or "folder" in names:
                raise InputError(_NO_FOLDERS)
            where = where if "product" in where else [*where, "product"]
        fields = list(self._shown(self._index.fields())) if asked["where"] else None
        return asked | {"where": where, "fields": fields, "details": False}

    def random(
        self, request: Request, count: int, folder: str | None = None, unpaired_first: bool = False
    ) -> list[tuple[str, str]]:
        """The paths and ids of some photos."""
        if shop := self._shop(request):
            if folder:
                raise InputError(_NO_FOLDERS)
            return [(photo, photo) for photo in shop.random(count)]
        unpaired_first &= is_owner(request)
        return self._index.random_photos(count, folder=folder, unpaired_first=unpaired_first)

    def records(self, request: Request, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """In a shop a photo's id stands for its path."""
        if self._shop(request):
            return [record | {"path": record["id"]} for record in records]
        if self._sees_paths(request):
            return records
        return [record | {"path": record["path"].rpartition("/")[2]} for record in records]

    def warnings(self, request: Request, hits: Hits) -> list[str]:
        """The index's own tell of all its photos: how many they are, and what tags they lack."""
        return hits.warnings[: hits.weak] if self._shop(request) else hits.warnings

    def info(self, request: Request) -> dict[str, Any]:
        facts: dict[str, Any] = self._index.info(details=(owner := is_owner(request)))
        has_library = owner and not self._settings.public
        is_kept = has_library and bool(self._settings.keeper) and is_at_this_machine(request)
        facts |= {"owner": owner, "library": has_library, "kept": is_kept}
        facts |= {"signed_in": is_signed_in(request), "analytics": self._settings.analytics}
        facts["can_restore"] = any(model["previous"] for model in facts["models"])
        if owner:
            shown = self._shown(facts["fields"])
            return facts | {"fields": facts["fields"] | shown}
        if shop := self._shop(request):
            photos, tags = self._summary(shop, self._index.revision)
            facts |= {"photos": photos, "tags": tags, "folders": [], "unrefined": 0}
        return facts | {
            "fields": self._shown(facts["fields"]),
            "folders": facts["folders"] if self._sees_paths(request) else [],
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

    def _shop(self, request: Request) -> Storefront | None:
        """What the request is confined to, if anything."""
        if is_owner(request) or self._settings.show_unlisted:
            return None
        if not hasattr(request.state, "shop"):
            request.state.shop = self._index.storefront
        shop: Storefront | None = request.state.shop
        if shop is None:
            raise StorageError(NO_FEED)
        return shop

    def _sees_paths(self, request: Request) -> bool:
        """With several photo folders, a path tells where they lie."""
        return is_owner(request) or len(self._index.roots) == 1

    def _shown(self, fields: dict[str, Any]) -> dict[str, Any]:
        kept = (
            name for name, facts in fields.items() if facts["shown"] or name in self._also_shown
        )
        return {name: fields[name] | {"shown": True} for name in kept}
