"""Routes that search the catalogue."""

from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from sketchspace.errors import InputError, LimitError
from sketchspace.index import CollectedPair, Hits, HitsRecord, Index
from sketchspace.options import SearchRequest, flag_of, is_repeated
from sketchspace.web.access import is_owner
from sketchspace.web.analytics import IDS, Counting, begin_search
from sketchspace.web.audience import Audience, Viewer
from sketchspace.web.exchange import MOST_RESULTS, AsciiJSON, Count, PhotoId, ignored, shape
from sketchspace.web.settings import VISITOR_OFFSET, VISITOR_RESULTS
from sketchspace.web.uploads import NO_SKETCH, Sent, Upload, described_body

_CLIENT_HAS_GONE = 499
_JSON_TYPES: dict[Any, str] = {int: "integer", bool: "boolean"}
_PARAMETERS = {n: f for n, f in SearchRequest.model_fields.items() if flag_of(f).in_api}
_RESULTS = shape("Results", HitsRecord, query=str)
_SKETCHES = shape("Sketches", query=str, results=[shape("Sketch", CollectedPair, score=float)])


async def _request_of(request: Request) -> SearchRequest:
    query = request.query_params
    given = {
        name: query.getlist(name) if is_repeated(field) else query[name]
        for name, field in _PARAMETERS.items()
        if query.get(name) or any(query.getlist(name))
    }
    try:
        asked = SearchRequest.of(given, from_text=True)
    except LimitError:
        raise
    except InputError as error:
        raise HTTPException(422, str(error)) from None
    if asked.k > MOST_RESULTS:
        raise HTTPException(422, f"k is at most {MOST_RESULTS}.")
    if not is_owner(request) and (asked.k > VISITOR_RESULTS or asked.offset > VISITOR_OFFSET):
        raise HTTPException(
            422, f"In public, k is at most {VISITOR_RESULTS}, and offset at most {VISITOR_OFFSET}."
        )
    return asked


def _described() -> dict[str, Any]:
    """For the OpenAPI document. What is no number, switch or list travels as text."""
    parameters = []
    for name, field in _PARAMETERS.items():
        schema: dict[str, Any] = {"type": _JSON_TYPES.get(field.annotation, "string")}
        if is_repeated(field):
            schema = {"type": "array", "items": schema}
        elif schema["type"] != "string":
            schema["default"] = field.default
        described = {"name": name, "description": field.description, "schema": schema}
        parameters.append(described | {"in": "query", "required": False})
    return {"parameters": parameters}


Asked = Annotated[SearchRequest, Depends(_request_of)]
ProductId = Annotated[str, Query(max_length=1000, description="Its id, or a variant's SKU.")]


def router(index: Index, counting: Counting) -> APIRouter:
    api = APIRouter(prefix="/api", tags=["photos"], dependencies=[Depends(begin_search)])

    def answer(viewer: Audience, query: str, hits: Hits, sent: Sent, *own: str) -> AsciiJSON:
        request, hits = viewer.request, viewer.hits(hits)
        unknown = [n for n in request.query_params if n not in (*_PARAMETERS, *IDS, *own)]
        hits.notices += ignored(unknown + sent.unknown)
        body = {"query": query, **hits.as_record()}
        return AsciiJSON(body, background=counting.search(request, hits, sent))

    described = _described() | described_body("sketch", "photo")

    @api.post("/search", response_model=_RESULTS, openapi_extra=described)
    async def search(viewer: Viewer, asked: Asked, sent: Upload) -> Response:
        """Find items by any mix of a sketch, words, a photo and a colour."""
        wording = asked.text or asked.color or "".join(asked.where) or asked.folder
        wording = wording or ", ".join(asked.like) or "newest" * asked.newest
        if sent.sketch is None and not sent.photos and not wording:
            raise InputError(f"{NO_SKETCH[:-1]}; or a photo, text, color or where.")
        sketch = None if sent.sketch == [] and wording else sent.sketch

        def work() -> AsciiJSON:
            hits = index.search(sketch, photo=sent.photos, request=viewer.narrowed(asked))
            return answer(viewer, sent.name or wording, hits, sent)

        # A search that a newer stroke replaced while it waited its turn is never run.
        async with viewer.request.app.state.searching:
            if await viewer.request.is_disconnected():
                return Response(status_code=_CLIENT_HAS_GONE)
            return await to_thread.run_sync(work)

    @api.get("/photos/{photo}/similar", response_model=_RESULTS, openapi_extra=_described())
    def similar_photos(viewer: Viewer, photo: PhotoId, asked: Asked) -> AsciiJSON:
        """The items most like this photo, or like its region at `box`."""
        viewer.require_shown(photo)
        hits = index.similar(photo, request=viewer.narrowed(asked))
        return answer(viewer, photo, hits, Sent())

    @api.get("/products/similar", response_model=_RESULTS, openapi_extra=_described())
    def similar_products(viewer: Viewer, product: ProductId, asked: Asked) -> AsciiJSON:
        """The products most like this one."""
        hits = index.similar(product=product, request=viewer.narrowed(asked))
        return answer(viewer, product, hits, Sent(), "product")

    @api.get("/photos/{photo}/sketches", response_model=_SKETCHES)
    def similar_sketches(photo: PhotoId, k: Count = 10) -> AsciiJSON:
        """The collected sketches most like this photo."""
        results = [vars(pair) | {"score": score} for pair, score in index.search_sketches(photo, k)]
        return AsciiJSON({"query": photo, "results": results})

    return api
