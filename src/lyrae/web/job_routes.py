"""The routes that start a long job, follow it and fetch its files."""

import asyncio
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response, UploadFile
from fastapi.responses import FileResponse
from pydantic import Field

from lyrae.photometry.bands import band_names
from lyrae.web.jobs import Job
from lyrae.web.limits import LIMITS
from lyrae.web.schemas import Input, JobReport, Refusal, StarQuery, TableFormat
from lyrae.web.uploads import store

router = APIRouter(prefix="/api", tags=["jobs"])

Wait = Annotated[float, Query(ge=0, le=600, description="seconds to wait for the job to end before replying")]
REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"description": "The job is done"},
    202: {"model": JobReport, "description": "The job is waiting or running"},
    422: {"model": Refusal, "description": "The input was refused, or the job failed"},
}
_STATUS = {"waiting": 202, "running": 202, "done": 200, "failed": 422}
UPLOAD = Form(media_type="multipart/form-data")


class BatchForm(Input):
    file: UploadFile = Field(description="a table of stars, as `lyrae predict --table` takes")
    bands: str = Field("V,I", description="comma-separated")
    phases: int = Field(100, ge=0, le=LIMITS.phases, description="even phases in a curve; 0 for no curves")
    format: TableFormat = "csv"


async def reply(job: Job, wait: float, response: Response) -> JobReport:
    report = await job.report(wait)
    response.status_code = _STATUS[report.state]
    response.headers["Location"] = f"/api/jobs/{job.id}"
    return report


@router.post("/simulate", responses=REPLIES)
async def simulate(request: Request, response: Response, star: StarQuery, wait: Wait = 0) -> JobReport:
    """Run the hydrodynamic solver for one star. The result has the form of `/api/predict`'s."""

    async def prepare(_: Path) -> dict[str, Any]:
        return star.model_dump(exclude_none=True)

    return await reply(await request.app.state.jobs.submit("simulate", prepare), wait, response)


@router.post("/batch", responses=REPLIES)
async def batch(
    request: Request, response: Response, form: Annotated[BatchForm, UPLOAD], wait: Wait = 0
) -> JobReport:
    """Predict a table of stars. The files `parameters` and `curves` account for every row."""
    state = request.app.state
    bands = band_names(form.bands, state.emulator.bands)

    async def prepare(folder: Path) -> dict[str, Any]:
        path = await asyncio.to_thread(store, form.file, folder, 0, "", state.limits.upload_bytes)
        return {"path": path, "bands": bands, "phases": form.phases, "ending": form.format}

    return await reply(await state.jobs.submit("batch", prepare), wait, response)


@router.get("/jobs/{id}", responses=REPLIES)
async def job(request: Request, response: Response, id: str, wait: Wait = 0) -> JobReport:
    """A job's progress, and then its result."""
    return await reply(request.app.state.jobs.find(id), wait, response)


@router.delete("/jobs/{id}", status_code=204)
async def cancel(request: Request, id: str) -> None:
    """Stop a job and delete its files."""
    await request.app.state.jobs.cancel(request.app.state.jobs.find(id))


@router.get("/jobs/{id}/files/{name}", response_class=FileResponse)
async def download(request: Request, id: str, name: str) -> FileResponse:
    """One of the files that a job lists."""
    found = request.app.state.jobs.find(id)
    if name not in found.files:
        raise HTTPException(404, f"the job's files are: {', '.join(found.files) or 'none'}")
    return FileResponse(found.folder / name, filename=name)
