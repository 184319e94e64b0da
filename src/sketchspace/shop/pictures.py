"""Which files are a feed's pictures, and which must stay out of the index."""

import logging
import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from sketchspace.common.work import Progress
from sketchspace.imaging.io.folders import walk
from sketchspace.imaging.sources import PHOTO_SUFFIXES
from sketchspace.shop.feeds.copies import copies_among
from sketchspace.shop.feeds.fetching import fetch
from sketchspace.shop.feeds.items import Product
from sketchspace.shop.feeds.pictures import Files, is_address
from sketchspace.shop.settings import ShopState

log = logging.getLogger("sketchspace")


class FeedPictures:
    """`local` and `downloaded` have the file of each name in the feed, and `reasons` why not.

    `hidden` are the files of unpublished products. `withheld` are those and all resized copies.
    """

    def __init__(
        self, products: list[Product], roots: Collection[Path], named: list[Path], state: ShopState
    ) -> None:
        wanted = dict.fromkeys(n for p in products if p.published for n in p.all_pictures())
        hidden = [name for p in products if not p.published for name in p.all_pictures()]
        hidden += [name for product in products for name in product.hidden_pictures]
        files = Files(present := _photos_in(roots))
        found = files.match(names := dict.fromkeys([*wanted, *hidden]))
        if len(roots) > 1 and len(found) < len(names):  # One folder may be a copy of another.
            found = Files(_photos_in(_preferred(roots, named, state))).match(names) | found
        self.local = {name: found[name] for name in wanted if name in found}
        self.addresses = dict.fromkeys(n for n in wanted if n not in found and is_address(n))
        self.downloaded: dict[str, Path] = {}
        self.reasons: dict[str, str] = {}
        # A product that is not on sale yet must not be found by its picture, and a row that has
        # gone missing does not publish it. Earlier paths count as names, since folders move.
        before, shown = set(map(Path, state.withheld)), set(self.local.values())
        moved = (file.as_posix() for file in before.difference(present))
        self.hidden = (
            files.meant_by([*hidden, *moved]) | set(filter(os.path.exists, before))
        ) - shown
        self.withheld = _left_out(present, shown, self.hidden)
        if self.withheld:
            log.info("Files left out as copies or unpublished pictures: %d.", len(self.withheld))

    def may_show(self, product: Product) -> bool:
        return any(name in self.local or name in self.addresses for name in product.all_pictures())

    def download(self, folder: Path, shop_url: str, progress: Progress) -> None:
        scheme = (shop_url or "https:").partition("//")[0]
        urls = {name: scheme * name.startswith("//") + name for name in self.addresses}
        fetched, reasons = fetch(list(dict.fromkeys(urls.values())), folder, progress)
        self.downloaded = {name: fetched[url] for name, url in urls.items() if url in fetched}
        self.reasons = {name: reasons[url] for name, url in urls.items() if url in reasons}


def still_withheld(state: ShopState, before: Collection[Path], roots: Collection[Path]) -> set[str]:
    """Without a feed: the files that the last one hid, and the copies that its pictures have now.

    In a folder that has been added, a file is what its namesake in a folder `before` was.
    """
    if state.pictured is None:
        return set(state.withheld)
    moves = [(old, new) for old in before for new in roots if new not in before]
    state.withheld, state.pictured = (
        _with_namesakes(f, moves) for f in (state.withheld, state.pictured)
    )
    present = _photos_in(roots)
    shown = set(map(Path, state.pictured or ())).intersection(present)
    return _left_out(present, shown, set(map(Path, state.withheld)))


def _preferred(roots: Iterable[Path], named: list[Path], state: ShopState) -> list[Path]:
    """The folders that this run names, or else those that had the last feed's pictures."""
    within = [path.resolve() for path in named] or list(map(Path, state.pictured or ()))
    return [root for root in roots if any(path.is_relative_to(root) for path in within)]


def _with_namesakes(files: list[str], moves: Sequence[tuple[Path, Path]]) -> list[str]:
    moved = (
        new / file.relative_to(old)
        for old, new in moves
        for file in map(Path, files)
        if file.is_relative_to(old)
    )
    return sorted({*files, *map(str, filter(os.path.exists, moved))})


def _left_out(present: Iterable[Path], shown: set[Path], hidden: set[Path]) -> set[str]:
    return set(map(str, hidden | copies_among(present, shown | hidden)))


def _photos_in(roots: Iterable[Path]) -> list[Path]:
    files = (
        root / name
        for root in sorted(roots)
        for name, _ in walk(str(root), PHOTO_SUFFIXES, lambda name, error: None)
    )
    return list(dict.fromkeys(files))
