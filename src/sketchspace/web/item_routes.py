"""Routes that add, read and remove the owner's own items."""

import json
from typing import Annotated

from fastapi import APIRouter, File, Form, Path, Query, UploadFile

from sketchspace.errors import InputError, NotFoundError
from sketchspace.index import Index, Item, ItemRecord
from sketchspace.web.exchange import AsciiJSON, shape

Key = Annotated[str, Path(description="Your own name for the item. It may hold slashes.")]


def router(index: Index) -> APIRouter:
    api = APIRouter(prefix="/api/items", tags=["items"])

    @api.get("", response_model=shape("Items", items=[ItemRecord]))
    def list_items(
        where: Annotated[list[str] | None, Query(description="As in a search.")] = None,
    ) -> AsciiJSON:
        """The items of every source that meet the conditions."""
        return AsciiJSON({"items": [item.as_record() for item in index.items(where or ())]})

    @api.put("/{key:path}", response_model=ItemRecord)
    def put_item(
        key: Key,
        photo: Annotated[list[UploadFile], File(description="A picture; repeat it for more.")],
        text: Annotated[str, Form(description="What words may match.")] = "",
        fields: Annotated[str, Form(description='A JSON object, such as {"owner": "007"}.')] = "{}",
    ) -> AsciiJSON:
        """Add an item, or replace the one with this key. It can be found once this answers."""
        try:
            given = json.loads(fields)
        except (ValueError, RecursionError):
            raise InputError('fields must be a JSON object, such as {"owner": "007"}.') from None
        index.add([Item(key, [upload.file.read() for upload in photo], text, given)])
        return AsciiJSON(index.item(key).as_record())

    @api.get("/{key:path}", response_model=ItemRecord)
    def get_item(key: Key) -> AsciiJSON:
        """An added item, with its photos' ids."""
        return AsciiJSON(index.item(key).as_record())

    @api.delete("/{key:path}", status_code=204)
    def delete_item(key: Key) -> None:
        """Remove an added item, and its pictures."""
        if not index.remove(key):
            raise NotFoundError(f"There is no item {key[:100]!r}.")

    return api
