"""Routes that search the catalogue."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from sketchspace.errors import InputError
from sketchspace.index import Hits, Index
from sketchspace.web import schemas
from sketchspace.web.access import is_owner
from sketchspace.web.audience import Audience
from sketchspace.web.counting import VISIT, Counting, begin_search
from sketchspace.web.exchange import AsciiJSON, Count, Folder, PhotoId, ignored
from sketchspace.web.settings import VISITOR_OFFSET, VISITOR_RESULTS
from sketchspace.web.uploads import NO_SKETCH, Sent, Upload, described_body

_CLIENT_HAS_GONE = 499


@dataclass
class _Options:
    k: int
    folder: str | None
    tags: str
    text: str | None
    color: str | None
    box: str | None
    where: list[str]
    offset: int
    stack: bool
    lang: str | None
    like: list[str]
    unlike: list[str]
    without: list[str]


async def _options(
    request: Request,
    k: Count = 10,
    folder: Folder = None,
    tags: Annotated[str, Query(max_length=4096, description="Raise photos with these.")] = "",
    text: Annotated[str | None, Query(description="Any words.")] = None,
    color: Annotated[str | None, Query(max_length=64, description="A name, or #rrggbb.")] = None,
    box: Annotated[str | None, Query(max_length=200, description="x,y,width,height.")] = None,
    where: Annotated[list[str] | None, Query(description="Such as price<50; repeat it.")] = None,
    offset: Annotated[int, Query(ge=0, le=10**9, description="Results to pass over.")] = 0,
    stack: Annotated[bool, Query(description="For the owner: copies as one result.")] = False,
    like: Annotated[list[str] | None, Query(description="A photo's id or path; repeat it.")] = None,
    unlike: Annotated[list[str] | None, Query(description="The same, to steer away.")] = None,
    without: Annotated[list[str] | None, Query(description="Words for what is unwanted.")] = None,
    lang: Annotated[str | None, Query(max_length=64, description="Such as de or pt-BR.")] = None,
) -> _Options:
    if not is_owner(request) and (k > VISITOR_RESULTS or offset > VISITOR_OFFSET):
        raise HTTPException(
            422, f"In public, k is at most {VISITOR_RESULTS}, and offset at most {VISITOR_OFFSET}."
        )
    lists = [[one for one in given or () if one] for given in (like, unlike, without)]
    stack &= is_owner(request)
    return _Options(
        k, folder, tags, text, color, box or None, where or [], offset, stack, lang, *lists
    )


def _things(
    things: Annotated[
        str | None,
        Query(
            description='JSON: for each thing drawn, its "strokes" or "box", "text" and "color".'
        ),
    ] = None,
) -> Any:
    try:
        return json.loads(things or "null")
    except (ValueError, RecursionError):
        raise InputError('things must be JSON like [{"strokes": [0, 1]}, {}].') from None


Things = Annotated[Any, Depends(_things)]
Options = Annotated[_Options, Depends(_options)]
ProductId = Annotated[str, Query(max_length=1000, description="Its id, or a variant's SKU.")]


def router(index: Index, audience: Audience, counting: Counting) -> APIRouter:
    """The routes for `index`."""
    api = APIRouter(prefix="/api", tags=["photos"], dependencies=[Depends(begin_search)])

    def arguments(request: Request, options: _Options) -> dict[str, Any]:
        return audience.arguments(request, vars(options))

    def answer(
        request: Request, query: str, hits: Hits, unknown: Iterable[str], sent: Sent | None = None
    ) -> AsciiJSON:
        results = audience.records(request, [hit.as_record() for hit in hits])
        warnings = ignored(n for n in unknown if n != VISIT) + audience.warnings(request, hits)
        found = {"query": query, "results": results, "warnings": warnings} | hits.as_record()
        return AsciiJSON(found, background=counting.search(request, hits, sent or Sent()))

    @api.post(
        "/search", response_model=schemas.Results, openapi_extra=described_body("sketch", "photo")
    )
    async def search(
        request: Request, options: Options, sent: Upload, things: Things, mirror: bool = True
    ) -> Response:
        """Find photos by any mix of a sketch, words, a photo and a colour."""
        asked = options.text or options.color or "".join(options.where) or options.folder
        asked = asked or ", ".join(options.like)
        if sent.sketch is None and sent.photo is None and not asked:
            raise InputError(f"{NO_SKETCH[:-1]}; or a photo, text, color or where.")
        sketch = None if sent.sketch == [] and asked else sent.sketch
        photos = [sent.photo, *sent.more_photos] if sent.photo is not None else None
        unknown = [n for n in request.query_params if n not in (*vars(options), "mirror", "things")]

        def work() -> AsciiJSON:
            hits = index.search(
                sketch, photo=photos, things=things, mirror=mirror, **arguments(request, options)
            )
            return answer(request, sent.name or asked or "", hits, unknown + sent.unknown, sent)

        # A search that a newer stroke replaced while it waited its turn is never run.
        async with request.app.state.searching:
            if await request.is_disconnected():
                return Response(status_code=_CLIENT_HAS_GONE)
            return await to_thread.run_sync(work)

    @api.get("/photos/{photo}/similar", response_model=schemas.Results)
    def similar(request: Request, photo: PhotoId, options: Options) -> AsciiJSON:
        """The photos most like this one, or like its region at `box`."""
        audience.require_shown(request, photo)
        hits = index.similar(photo, **arguments(request, options))
        return answer(
            request, photo, hits, (n for n in request.query_params if n not in vars(options))
        )

    @api.get("/products/similar", response_model=schemas.Results)
    def similar_products(request: Request, product: ProductId, options: Options) -> AsciiJSON:
        """The products most like this one."""
        hits = index.similar(product=product, **arguments(request, options))
        unknown = (n for n in request.query_params if n not in (*vars(options), "product"))
        return answer(request, product, hits, unknown)

    @api.get("/photos/{photo}/sketches", response_model=schemas.SketchResults)
    def sketches(photo: PhotoId, k: Count = 10) -> AsciiJSON:
        """The collected sketches most like this photo."""
        found = [
            {**asdict(pair), "score": score} for pair, score in index.search_sketches(photo, k)
        ]
        return AsciiJSON({"query": photo, "results": found})

    return api
