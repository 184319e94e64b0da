"""What a public visitor is shown: nothing of the machine, and nothing that a shop keeps back."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from starlette.requests import Request

from sketchspace.common.names import field_name
from sketchspace.errors import InputError, NotFoundError, StorageError
from sketchspace.index import Hits, Index, Storefront
from sketchspace.options import SearchRequest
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

    def narrowed(self, request: Request, asked: SearchRequest) -> SearchRequest:
        """To what the request may find and ask about."""
        if is_owner(request):
            return asked
        if marked := [*asked.like, *asked.unlike]:
            self.require_shown(request, *marked)
        where = asked.where
        if self._shop(request):
            names = (field_name(re.split("[<>=!]", condition)[0]) for condition in where)
            if asked.folder or "folder" in names:
                raise InputError(_NO_FOLDERS)
            where = [*where, "product"]
        fields = list(self._shown(self._index.fields())) if asked.where else None
        return asked.model_copy(
            update={"where": where, "fields": fields, "details": False, "stack": False}
        )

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

    def path(self, request: Request, path: str, photo: str) -> str:
        """In a shop a photo's id stands for its path."""
        if self._shop(request):
            return photo
        is_shown = is_owner(request) or (self._sees_paths(request) and not Path(path).is_absolute())
        return path if is_shown else path.rpartition("/")[2]

    def hits(self, request: Request, hits: Hits) -> Hits:
        """An added item's key and fields are its owner's. In a shop, so is all about the index."""
        if is_owner(request):
            return hits
        for place, hit in enumerate(hits):
            path = self.path(request, hit.path, hit.id)
            own: dict[str, Any] = {} if hit.product else {"key": path, "fields": {}}
            hits[place] = replace(hit, path=path, **own)
        if self._shop(request):
            hits.notices = [notice for notice in hits.notices if notice.code == "weak_match"]
        return hits

    def info(self, request: Request) -> dict[str, Any]:
        facts: dict[str, Any] = {**self._index.info(details=(owner := is_owner(request)))}
        has_library = owner and not self._settings.public
        is_kept = has_library and bool(self._settings.indexer) and is_at_this_machine(request)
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
            "items": facts["products"],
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
        """Unless paths start from the one photo folder, they tell where the folders lie."""
        if not hasattr(request.state, "sees_paths"):
            request.state.sees_paths = is_owner(request) or self._index.roots == [self._index.root]
        return bool(request.state.sees_paths)

    def _shown(self, fields: dict[str, Any]) -> dict[str, Any]:
        kept = (
            name for name, facts in fields.items() if facts["shown"] or name in self._also_shown
        )
        return {name: fields[name] | {"shown": True} for name in kept}
