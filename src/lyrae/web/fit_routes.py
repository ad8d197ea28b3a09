"""The routes that fit a star, and that give simulated stars to try it on."""

import asyncio
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response, UploadFile
from pydantic import Field

from lyrae.errors import InputError
from lyrae.observed.periods.search import MAX_PERIOD, MIN_PERIOD
from lyrae.observed.readers.options import OPTION_NAMES
from lyrae.observed.readers.source import BAND_FOLDERS
from lyrae.photometry.bands import band_names
from lyrae.web.examples import EXAMPLES, observe
from lyrae.web.job_routes import REPLIES, UPLOAD, Wait, reply
from lyrae.web.schemas import ExampleInfo, Input, JobReport, TableFormat
from lyrae.web.uploads import store
from lyrae.web.views import CSV_REPLY, csv_download

router = APIRouter(prefix="/api")

_OWN_BAND = "auto"
_MEASURED = {f"{name}{end}" for name in ("period", "feh", "ebv", "parallax", "teff") for end in ("", "_err")}


class FitForm(Input):
    file: list[UploadFile] = Field(description="one star's light curves, which are joined")
    band: list[str] = Field(
        [], description=f"one for all files, or one each; `{_OWN_BAND}` takes the file's own"
    )
    period: float | None = Field(None, description="days (default: the file's, or else found by a search)")
    period_err: float | None = None
    feh: float | None = Field(None, description="spectroscopic [Fe/H]")
    feh_err: float | None = None
    ebv: float | None = Field(None, description="E(B-V)")
    ebv_err: float | None = None
    parallax: float | None = Field(None, description="mas, with its zero point corrected")
    parallax_err: float | None = None
    teff: float | None = Field(None, description="mean effective temperature, K")
    teff_err: float | None = None
    mode: str | None = Field(None, description="F or 1O (default: the data choose)")
    bands: str | None = Field(None, description="use only these, comma-separated")
    min_period: float = Field(MIN_PERIOD, ge=0.05, description="days")
    max_period: float = Field(MAX_PERIOD, description="days")
    id: str | None = Field(None, description="which star to take, if a file holds several")
    survey: str | None = Field(None, description="of files that are not recognised, such as sdss or ps1")
    flux: bool | None = Field(None, description="whether a file with no header holds flux")
    time_offset: float | None = Field(None, description="the Julian date of time 0, if not stated")
    time_column: str | None = None
    mag_column: str | None = None
    flux_column: str | None = None
    error_column: str | None = None
    band_column: str | None = None
    id_column: str | None = None
    ra: float | None = Field(None, description="degrees; with dec, moves times taken on Earth to the Sun")
    dec: float | None = None
    format: TableFormat = "csv"
    figure: Literal["png", "pdf", "svg"] = "png"


@router.post("/fit", responses=REPLIES, tags=["jobs"])
async def fit(
    request: Request, response: Response, form: Annotated[FitForm, UPLOAD], wait: Wait = 0
) -> JobReport:
    """Fit one star, as `lyrae fit` does. The result's `row` is the table's; heed its `status` and `notes`."""
    state = request.app.state
    if len(form.file) > state.limits.files:
        raise InputError(
            f"{len(form.file)} files are more than the limit of {state.limits.files} for one star"
        )
    common, folders = _bands_of_files(form.band, len(form.file))

    async def prepare(folder: Path) -> dict[str, Any]:
        paths = [
            await asyncio.to_thread(store, upload, folder, number, band, state.limits.upload_bytes)
            for number, (upload, band) in enumerate(zip(form.file, folders, strict=True))
        ]
        return {
            "paths": paths,
            "reading": form.model_dump(include={"id", *OPTION_NAMES}) | {"band": common},
            "known": form.model_dump(include={"mode", "bands", *_MEASURED}),
            "search": form.model_dump(include={"min_period", "max_period"}),
            "table_ending": form.format,
            "figure_ending": form.figure,
        }

    return await reply(await state.jobs.submit("fit", prepare), wait, response)


def _bands_of_files(given: list[str], files: int) -> tuple[str | None, list[str]]:
    """The band of all files, or else each file's as the name of a folder. Those are the readers' two ways."""
    if len(given) not in (0, 1, files):
        raise InputError(f"give one band for all files or one for each, not {len(given)} for {files}")
    bands = ["" if band in (_OWN_BAND, "") else band_names([band])[0] for band in given]
    if len(set(bands)) <= 1:
        return (bands[0] or None) if bands else None, [""] * files
    if others := [band for band in bands if band and band not in BAND_FOLDERS]:
        raise InputError(
            f"only {' '.join(BAND_FOLDERS)} can be given file by file: put {others[0]} in a band column"
        )
    return None, bands


@router.get("/examples", tags=["at once"])
async def examples(request: Request) -> list[ExampleInfo]:
    """The simulated stars, with their true parameters."""
    return [
        ExampleInfo(name=name, title=each.title, truth=truth)
        for name, each in EXAMPLES.items()
        if (truth := each.truth(request.app.state.emulator))
    ]


@router.get("/examples/{name}.csv", tags=["at once"], **CSV_REPLY)
def example(request: Request, name: str) -> Response:
    """A simulated star's light curve, to send to `/api/fit`."""
    if name not in EXAMPLES:
        raise HTTPException(404, f"the examples are {', '.join(EXAMPLES)}")
    return csv_download(observe(EXAMPLES[name], request.app.state.emulator), f"{name}.csv")
