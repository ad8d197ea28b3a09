"""The server: its routes, its static files and how it words a refusal."""

import os
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import numpy as np
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

import lyrae
from lyrae.emulator.model import Emulator, load_emulator
from lyrae.errors import InputError
from lyrae.web import explore, fit_routes, job_routes
from lyrae.web.guard import Guard
from lyrae.web.jobs import Jobs
from lyrae.web.limits import LIMITS, Limits
from lyrae.web.schemas import Refusal
from lyrae.web.views import curve_view

STATIC = Path(__file__).parent / "static"


def create_app(
    model: str | os.PathLike[str] | Emulator | None = None,
    *,
    names: Collection[str] = (),
    limits: Limits = LIMITS,
) -> FastAPI:
    """The page and the API. It answers to localhost, to numeric addresses and to the host `names`."""
    emulator = load_emulator(model)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        _warm_up(emulator)
        app.state.jobs = Jobs(emulator, limits)
        yield
        await app.state.jobs.close()

    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="lyrae",
        summary="RR Lyrae light curves from stellar parameters, and stellar parameters from light curves",
        version=lyrae.__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        responses={422: {"model": Refusal, "description": "The input was refused"}},
        exception_handlers={InputError: _refuse, RequestValidationError: _refuse_form},
    )
    app.state.emulator, app.state.limits = emulator, limits
    app.add_middleware(Guard, names=names, most_bytes=limits.upload_bytes)
    for routes in (explore, job_routes, fit_routes):
        app.include_router(routes.router)
    app.add_api_route("/", _page, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount("/bokeh", StaticFiles(packages=[("bokeh", "server/static/js")]))
    return app


def _warm_up(emulator: Emulator) -> None:
    """Load the compiled code now, so that the first move of a slider does not wait for it."""
    middle = {name: np.mean(limits) for name, limits in emulator.ranges.items()}
    try:
        curve_view(lyrae.predict(**middle, bands=emulator.reference_band, model=emulator))
    except InputError:
        return


async def _page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


async def _refuse(_: Request, error: Any) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 422)


async def _refuse_form(request: Request, error: Any) -> JSONResponse:
    causes = []
    for fault in error.errors()[:5]:
        name = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "")
        cause = "unknown parameter" if fault["type"] == "extra_forbidden" else fault["msg"]
        if "Expected UploadFile" in cause:
            cause = "send the file's contents, not its name"
        causes.append(f"{name[:40]!a}: {cause[0].lower()}{cause[1:]}".replace("'", "", 2))
    return await _refuse(request, "; ".join(causes))
