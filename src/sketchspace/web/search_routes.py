"""Routes that search the catalogue."""

from collections.abc import Collection
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from sketchspace.errors import InputError, LimitError
from sketchspace.index import Hits, Index
from sketchspace.options import SearchRequest, flag_of, is_repeated
from sketchspace.web import schemas
from sketchspace.web.access import is_owner
from sketchspace.web.audience import Audience
from sketchspace.web.counting import VISIT, Counting, begin_search
from sketchspace.web.exchange import MOST_RESULTS, AsciiJSON, Count, PhotoId, ignored
from sketchspace.web.settings import VISITOR_OFFSET, VISITOR_RESULTS
from sketchspace.web.uploads import NO_SKETCH, Sent, Upload, described_body

_CLIENT_HAS_GONE = 499
_JSON_TYPES: dict[Any, str] = {int: "integer", bool: "boolean"}
_PARAMETERS = {n: f for n, f in SearchRequest.model_fields.items() if flag_of(f).in_api}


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
        parameters.append(
            {
                "name": name,
                "in": "query",
                "required": False,
                "description": field.description,
                "schema": schema,
            }
        )
    return {"parameters": parameters}


Asked = Annotated[SearchRequest, Depends(_request_of)]
ProductId = Annotated[str, Query(max_length=1000, description="Its id, or a variant's SKU.")]


def router(index: Index, audience: Audience, counting: Counting) -> APIRouter:
    """The routes for `index`."""
    api = APIRouter(prefix="/api", tags=["photos"], dependencies=[Depends(begin_search)])
    found: dict[str, Any] = {"response_model": schemas.Results}

    def answer(
        request: Request, query: str, hits: Hits, sent: Sent, own: Collection[str] = ()
    ) -> AsciiJSON:
        unknown = [n for n in request.query_params if n not in (*_PARAMETERS, VISIT, *own)]
        hits = audience.hits(request, hits)
        hits.notices += ignored(unknown + sent.unknown)
        body = {"query": query, **hits.as_record()}
        return AsciiJSON(body, background=counting.search(request, hits, sent))

    @api.post("/search", **found, openapi_extra=_described() | described_body("sketch", "photo"))
    async def search(request: Request, asked: Asked, sent: Upload) -> Response:
        """Find items by any mix of a sketch, words, a photo and a colour."""
        said = asked.text or asked.color or "".join(asked.where) or asked.folder
        said = said or ", ".join(asked.like)
        if sent.sketch is None and sent.photo is None and not said:
            raise InputError(f"{NO_SKETCH[:-1]}; or a photo, text, color or where.")
        sketch = None if sent.sketch == [] and said else sent.sketch
        photos = [sent.photo, *sent.more_photos] if sent.photo is not None else None

        def work() -> AsciiJSON:
            hits = index.search(sketch, photo=photos, request=audience.narrowed(request, asked))
            return answer(request, sent.name or said, hits, sent)

        # A search that a newer stroke replaced while it waited its turn is never run.
        async with request.app.state.searching:
            if await request.is_disconnected():
                return Response(status_code=_CLIENT_HAS_GONE)
            return await to_thread.run_sync(work)

    @api.get("/photos/{photo}/similar", **found, openapi_extra=_described())
    def similar_photos(request: Request, photo: PhotoId, asked: Asked) -> AsciiJSON:
        """The items most like this photo, or like its region at `box`."""
        audience.require_shown(request, photo)
        hits = index.similar(photo, request=audience.narrowed(request, asked))
        return answer(request, photo, hits, Sent())

    @api.get("/products/similar", **found, openapi_extra=_described())
    def similar_products(request: Request, product: ProductId, asked: Asked) -> AsciiJSON:
        """The products most like this one."""
        hits = index.similar(product=product, request=audience.narrowed(request, asked))
        return answer(request, product, hits, Sent(), own=["product"])

    @api.get("/photos/{photo}/sketches", response_model=schemas.SketchResults)
    def similar_sketches(photo: PhotoId, k: Count = 10) -> AsciiJSON:
        """The collected sketches most like this photo."""
        results = [vars(pair) | {"score": score} for pair, score in index.search_sketches(photo, k)]
        return AsciiJSON({"query": photo, "results": results})

    return api
