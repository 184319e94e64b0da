"""The blocks that one reader has made of each photo. They are the record; vectors follow them."""

import json
from collections.abc import Iterable
from typing import Literal, NamedTuple

from sketchspace.features.blocks import BOX, STYLE, Block, Rows, packed, unpacked
from sketchspace.features.extractor import Reader
from sketchspace.store.database.rows import BadRowError, Database, Tables

Among = Literal["scanned", "photos"]
_PSEUDO = "pseudo-sketch "


class Content(NamedTuple):
    """A distinct photo, and one of its paths."""

    id: int
    digest: bytes
    path: bytes


class Blocks(Tables):
    """`key` is the reader's number. A block of another version than the reader's is not there."""

    def __init__(self, db: Database, reader: Reader, key: int) -> None:
        super().__init__(db)
        self.reader, self.key = reader, key

    def exists(self, content: str, block: Block = BOX) -> str:
        """SQL for whether the photo in that column has the block. With boxes it can be searched."""
        return f"""EXISTS (SELECT 1 FROM blocks b WHERE (b.content, extractor, name, version)
            = ({content}, {self.key:d}, '{block.name}', {block.version:d}))"""

    def add(self, content: int, rows: Rows) -> None:
        """Store blocks in place of any of the same names, and have the photo embedded again."""
        if BOX.name in rows:  # They are new regions, of which the old blocks say nothing.
            query = "DELETE FROM blocks WHERE content = ? AND extractor = ? AND name NOT LIKE ?"
            self._db.execute(query, (content, self.key, f"{_PSEUDO}%"))
        self._write(content, "", rows, self.reader.blocks)
        query = "INSERT OR IGNORE INTO outdated SELECT content FROM regions WHERE content = ?"
        self._db.execute(query, (content,))

    def read(self, content: int, blocks: Iterable[Block]) -> Rows:
        """Those of the blocks that the photo has."""
        return self._read(content, "", blocks)

    def regions(self, content: int) -> Rows:
        """The boxes, and all that a model learns from."""
        if BOX.name not in (rows := self.read(content, (BOX, *self.reader.learned))):
            raise BadRowError("a photo's features are missing")
        return rows

    def add_pseudo_sketches(self, content: int, rows: Rows) -> None:
        self._write(content, _PSEUDO, rows, (STYLE, *self.reader.learned))

    def pseudo_sketches(self, content: int) -> Rows | None:
        rows = self._read(content, _PSEUDO, blocks := (STYLE, *self.reader.learned))
        return rows if len(rows) == len(blocks) else None

    def forget_pseudo_sketches(self) -> None:
        query = "DELETE FROM blocks WHERE extractor = ? AND name LIKE ?"
        self._db.execute(query, (self.key, f"{_PSEUDO}%"))

    def content_of(self, digest: bytes, whole: bool = False) -> int | None:
        """The number of the photo with that digest, if it is described; `whole`, in every stage."""
        has_blocks = self._whole if whole else self.exists("id")
        row = self._db.row(f"contents WHERE digest = ? AND {has_blocks}", digest)
        return row[0] if row else None

    def lowest_hashes(self, among: Among, count: int) -> list[Content]:
        """The photos with the lowest hashes that have reached the reader's stage."""
        return self._contents(among, f"{self._whole} ORDER BY digest LIMIT {count:d}")

    def lacking(self, among: Among, blocks: Iterable[Block]) -> list[Content]:
        """The photos that lack any of the blocks, lowest hashes first, as a sample needs them."""
        has_them = " AND ".join(self.exists("id", block) for block in blocks)
        return self._contents(among, f"NOT ({has_them}) ORDER BY digest")

    def shape_of(self, block: Block) -> list[int] | None:
        """That of one region's row; None if no photo has the block."""
        query = f"""SELECT layout FROM blocks WHERE (content, extractor, name) = ((SELECT id
            FROM contents WHERE {self.exists("id", block)} LIMIT 1), ?, ?)"""
        layout = self._db.value(query, self.key, block.name)
        return list(json.loads(layout)[2:]) if layout else None

    @property
    def _whole(self) -> str:
        return " AND ".join(self.exists("id", b) for b in self.reader.made if b == BOX or b.stage)

    def _contents(self, among: Among, clauses: str) -> list[Content]:
        query = f"""SELECT id, digest, (SELECT min(path) FROM {among} WHERE content = id) AS path
            FROM contents WHERE path IS NOT NULL AND {clauses}"""
        return [Content(*row) for row in self._db.execute(query)]

    def _write(self, content: int, prefix: str, rows: Rows, blocks: Iterable[Block]) -> None:
        for block in (block for block in blocks if block.name in rows):
            values, key = rows[block.name], (content, self.key, prefix + block.name)
            self._db.execute("DELETE FROM blocks WHERE (content, extractor, name) = (?, ?, ?)", key)
            layout, data = packed(values, block)
            self._db.put("blocks", [(*key, block.version, json.dumps(layout), data)])

    def _read(self, content: int, prefix: str, blocks: Iterable[Block]) -> Rows:
        source, rows = "blocks WHERE (content, extractor, name, version) = (?, ?, ?, ?)", {}
        for block in blocks:
            if row := self._db.row(source, content, self.key, prefix + block.name, block.version):
                rows[block.name] = unpacked(json.loads(row[4]), row[5])
        return rows
