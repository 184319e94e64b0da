"""What a public visitor is shown: nothing of the machine, and nothing that a shop keeps back."""

import re
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request

from sketchspace.common.names import field_name
from sketchspace.errors import InputError, NotFoundError, StorageError
from sketchspace.index import Hits, Index, Info, Storefront
from sketchspace.options import SearchRequest
from sketchspace.web.access import is_local, is_owner, is_signed_in
from sketchspace.web.exchange import ID_PATTERN, shape
from sketchspace.web.settings import Settings

NO_FEED = (
    "The index has no feed to say which photos are published, so --public would show them all, "
    "with their paths. Index a feed with --products, or add --show-unlisted."
)
_NO_FOLDERS = "A shop cannot be searched by folder; use a field such as category."
_FOR_SHOPPERS = ("weak_match", "no_text_match")
_RIGHTS = ("owner", "library", "kept", "signed_in", "analytics", "can_restore")
INFO = shape("Info", Info, **dict.fromkeys(_RIGHTS, bool))


class Audience:
    """One request's view. Each route that is open to visitors gets or checks its photos here."""

    def __init__(self, request: Request) -> None:
        self.request, self.is_owner = request, is_owner(request)
        self._index: Index = request.app.state.index
        self._settings: Settings = request.app.state.settings

    def require_shown(self, *photos: str) -> None:
        """A photo that is kept back gets the same answer as one that never was."""
        if self._shop:
            is_shown = self._shop.shows_all(photos)
        else:
            are_ids = all(re.fullmatch(ID_PATTERN, photo) for photo in photos)
            is_shown = are_ids or self._sees_paths
        if not is_shown:
            raise NotFoundError("That photo is not shown to visitors.")

    def narrowed(self, asked: SearchRequest) -> SearchRequest:
        """To what the request may find and ask about."""
        if self.is_owner:
            return asked
        if marked := [*asked.like, *asked.unlike]:
            self.require_shown(*marked)
        where = asked.where
        if self._shop:
            names = (field_name(re.split("[<>=!]", condition)[0]) for condition in where)
            if asked.folder or "folder" in names:
                raise InputError(_NO_FOLDERS)
            where = [*where, "product"]
        fields = list(self._shown(self._index.fields())) if asked.where else None
        confined = {"where": where, "fields": fields, "details": False, "stack": False}
        return asked.model_copy(update=confined)

    def random(self, count: int, folder: str | None, unpaired_first: bool) -> list[tuple[str, str]]:
        """The paths and ids of some photos."""
        if self._shop:
            if folder:
                raise InputError(_NO_FOLDERS)
            return [(photo, photo) for photo in self._shop.random(count)]
        unpaired_first &= self.is_owner
        return self._index.random_photos(count, folder=folder, unpaired_first=unpaired_first)

    def path(self, path: str, photo: str) -> str:
        """In a shop a photo's id stands for its path."""
        if self._shop:
            return photo
        is_shown = self.is_owner or (self._sees_paths and not Path(path).is_absolute())
        return path if is_shown else path.rpartition("/")[2]

    def hits(self, hits: Hits) -> Hits:
        """An added item's key and fields are its owner's. In a shop, so is all about the index."""
        if self.is_owner:
            return hits
        for place, hit in enumerate(hits):
            path = self.path(hit.path, hit.id)
            own: dict[str, Any] = {} if hit.product else {"key": path, "fields": {}}
            hits[place] = replace(hit, path=path, **own)
        if self._shop:
            hits.notices = [notice for notice in hits.notices if notice.code in _FOR_SHOPPERS]
        return hits

    def info(self) -> dict[str, Any]:
        """`Index.info`, with what this request may do."""
        facts: dict[str, Any] = {**self._index.info(details=self.is_owner)}
        shown = self._shown(facts["fields"])
        if self.is_owner:
            facts["fields"] |= shown
        else:
            facts |= {"items": facts["products"], "fields": shown, "models": [], "problems": []}
            facts |= {"pairs": None, "deleted_pairs": 0, "progress": None, "advice": None}
            facts["model"] = {n: facts["model"][n] for n in ("features", "method", "pairs")}
            facts["folders"] = facts["folders"] if self._sees_paths else []
        if self._shop:
            photos, tags = _summary(self._shop, self._index.revision)
            facts |= {"photos": photos, "tags": tags, "folders": [], "unrefined": 0}
        has_library = self.is_owner and not self._settings.public
        return facts | {
            "owner": self.is_owner,
            "library": has_library,
            "kept": has_library and bool(self._settings.indexer) and is_local(self.request),
            "signed_in": is_signed_in(self.request),
            "analytics": self._settings.analytics,
            "can_restore": any(model["previous"] for model in facts["models"]),
        }

    @cached_property
    def _shop(self) -> Storefront | None:
        """What the request is confined to, if anything."""
        if self.is_owner or self._settings.show_unlisted:
            return None
        if (shop := self._index.storefront) is None:
            raise StorageError(NO_FEED)
        return shop

    @cached_property
    def _sees_paths(self) -> bool:
        """Unless paths start from the one photo folder, they tell where the folders lie."""
        return self.is_owner or self._index.roots == [self._index.root]

    def _shown(self, fields: dict[str, Any]) -> dict[str, Any]:
        also = set(map(field_name, self._settings.show_field))
        return {n: f | {"shown": True} for n, f in fields.items() if f["shown"] or n in also}


@lru_cache(1)
def _summary(shop: Storefront, revision: str) -> tuple[int, list[str]]:
    return shop.summary()


async def _audience(request: Request) -> Audience:
    """FastAPI would call the class itself in a thread, and searches may hold them all."""
    return Audience(request)


Viewer = Annotated[Audience, Depends(_audience)]
