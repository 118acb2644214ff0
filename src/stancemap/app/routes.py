"""The page and its JSON API."""

import io
import threading
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import pandas as pd
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from stancemap.app.passage_index import MAX_OFFSET, PAGE_SIZE, PassageIndex, PassageQuery, Row
from stancemap.app.security import AccessGuard
from stancemap.errors import StancemapError
from stancemap.io.store import File
from stancemap.io.tables import write_csv
from stancemap.labeling.labels import (
    CLASS_NAMES,
    CLASS_VALUES,
    MIN_LABELS,
    PICKED,
    RANDOM,
    classify_stances,
    normalize_coder,
)
from stancemap.pipeline.access import read_study
from stancemap.pipeline.labels import EXCLUSION_REASONS, get_label_store, validate_study_scorer
from stancemap.pipeline.scoring import create_cached_scorer
from stancemap.study import Study

type Coder = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=80)]
type ClassName = Literal["favor", "none", "against"]

MAX_BODY_BYTES = 1 << 16
STATIC_FILES = {
    "/": ("index.html", "text/html"),
    "/app.css": ("app.css", "text/css"),
    "/app.js": ("app.js", "text/javascript"),
}


class EmptyRequest(msgspec.Struct):
    pass


class SearchRequest(PassageQuery):
    coder: str = ""


class QueueRequest(msgspec.Struct, kw_only=True):
    coder: Coder
    target: str | None = None


class SampleLabelRequest(QueueRequest, kw_only=True):
    passage_id: str
    label: ClassName | None
    """None skips the passage."""


class PickedLabelRequest(msgspec.Struct):
    coder: Coder
    row_id: Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
    label: ClassName | None
    """None removes the coder's label."""


class UndoRequest(QueueRequest, kw_only=True):
    passage_id: str


class ValidationRequest(msgspec.Struct):
    margin: float


class StudyApi:
    """The API's handlers. Each takes a decoded request and returns a JSON value."""

    def __init__(self, study: Study, index: PassageIndex, cache_directory: Path) -> None:
        self._study, self._index, self._cache_directory = study, index, cache_directory
        self._label_store = get_label_store(study.store)
        self._label_lock = threading.Lock()
        has_stances = study.store.has_path(File.STANCES)
        self._overview = index.list_filter_values() | {
            "name": study.store.root.name,
            "communities": study.communities[["community", "name"]].to_dict("records"),
            "cells": _select_cells(study.stances) if has_stances else [],
            "page_size": PAGE_SIZE,
            "max_offset": MAX_OFFSET,
            "min_labels": MIN_LABELS,
            "exclusion_reasons": EXCLUSION_REASONS,
        }

    def get_overview(self, request: EmptyRequest) -> Row:
        return self._overview

    def search_passages(self, request: SearchRequest) -> Row:
        page = self._index.search_passages(request)
        labels = self._read_coder_labels(request.coder, PICKED).dropna(subset="label")
        names = classify_stances(labels.set_index("passage_id")["label"]).map(CLASS_NAMES)
        for passage in page["passages"]:
            passage["label"] = names.get(passage["passage_id"])
        return page

    def get_queue(self, request: QueueRequest) -> Row:
        labels = self._read_coder_labels(request.coder, RANDOM)
        undoable = labels[labels["target"] == request.target] if request.target else labels
        return {
            "passage": self._index.find_next_passage(labels["passage_id"].tolist(), request.target),
            "labelled": int(labels["label"].notna().sum()),
            "skipped": int(labels["label"].isna().sum()),
            "last_passage_id": undoable["passage_id"].iloc[-1] if len(undoable) else None,
        }

    def save_sample_label(self, request: SampleLabelRequest) -> Row:
        """Save a `RANDOM` label, which must be for the passage at the head of the coder's queue."""
        with self._label_lock:
            passage = self.get_queue(request)["passage"]
            if passage is None or passage["passage_id"] != request.passage_id:
                raise HTTPException(409, "Not saved: that is not this coder's next passage.")
            self._save_label(passage, request.coder, request.label, RANDOM)
            return self.get_queue(request)

    def undo_sample_label(self, request: UndoRequest) -> Row:
        with self._label_lock:
            if self.get_queue(request)["last_passage_id"] != request.passage_id:
                raise HTTPException(409, "Not undone: that is not this coder's last label.")
            self._label_store.undo_label(request.passage_id, normalize_coder(request.coder), RANDOM)
            return self.get_queue(request)

    def save_picked_label(self, request: PickedLabelRequest) -> Row:
        passages = self._index.get_passages([request.row_id])
        if not passages:
            raise HTTPException(404, f"No passage has row_id {request.row_id}.")
        self._save_label(passages[0], request.coder, request.label, PICKED)
        return {"label": request.label}

    def validate_scorer(self, request: ValidationRequest) -> Row:
        with read_study(self._study.store, "score") as state:
            scorer = create_cached_scorer(state.config.score, self._cache_directory)
            validation = validate_study_scorer(state.store, state.config, request.margin, scorer)
        return {
            "summary": validation.summary.set_index("measure")["value"].to_dict(),
            "targets": validation.targets.to_dict("records"),
            "confusion": validation.confusion.to_dict("records"),
        }

    def export_labels(self, request: Request) -> Response:
        buffer = io.StringIO()
        write_csv(self._study.export_labels(), buffer)
        return Response(buffer.getvalue().encode("utf-8-sig"), media_type="text/csv")

    def _read_coder_labels(self, coder: str, selection: str) -> pd.DataFrame:
        labels = self._label_store.read_labels()
        return labels[
            (labels["coder"] == normalize_coder(coder)) & (labels["selection"] == selection)
        ]

    def _save_label(self, passage: Row, coder: str, label: str | None, selection: str) -> None:
        value = CLASS_VALUES[label] if label else None
        row = passage | {"coder": normalize_coder(coder), "label": value, "selection": selection}
        self._label_store.add_labels(pd.DataFrame([row]))


def create_app(api: StudyApi, guard: AccessGuard) -> Starlette:
    """Create the ASGI application. `guard` checks every request."""
    routes = [
        *(_create_static_route(path, *file, guard.token) for path, file in STATIC_FILES.items()),
        Route("/labels.csv", api.export_labels),
        _create_api_route("overview", EmptyRequest, api.get_overview),
        _create_api_route("passages", SearchRequest, api.search_passages),
        _create_api_route("queue", QueueRequest, api.get_queue),
        _create_api_route("sample-label", SampleLabelRequest, api.save_sample_label),
        _create_api_route("undo", UndoRequest, api.undo_sample_label),
        _create_api_route("picked-label", PickedLabelRequest, api.save_picked_label),
        _create_api_route("validation", ValidationRequest, api.validate_scorer),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard.dispatch_request)],
        exception_handlers=dict.fromkeys([StancemapError, msgspec.DecodeError], _format_error),
    )


def _create_static_route(path: str, name: str, media_type: str, token: str) -> Route:
    text = resources.files("stancemap.app").joinpath("static", name).read_text(encoding="utf-8")
    content = text.replace("{{token}}", token)
    return Route(path, lambda request: Response(content, media_type=media_type))


def _create_api_route[T](name: str, request_type: type[T], handler: Callable[[T], Row]) -> Route:
    async def handle_request(request: Request) -> Response:
        decoded = msgspec.json.decode(await request.body(), type=request_type)
        result = await run_in_threadpool(handler, decoded)
        return Response(msgspec.json.encode(result), media_type="application/json")

    return Route(f"/api/{name}", handle_request, methods=["POST"], max_body_size=MAX_BODY_BYTES)


def _format_error(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)


def _select_cells(stances: pd.DataFrame) -> list[dict[Any, Any]]:
    """Return the cells of the first method that is estimated from mentions."""
    for method in ("combined", "posts"):
        cells = stances[stances["method"] == method]
        if len(cells):
            columns = ["target", "community", "stance", "low", "high", "support"]
            return cells[columns].to_dict("records")
    return []
