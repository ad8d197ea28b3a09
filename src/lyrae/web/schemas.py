"""What the API takes and gives. The OpenAPI description is made from these."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from lyrae.cli.star import HELP
from lyrae.web.limits import LIMITS

TableFormat = Literal["csv", "ecsv", "parquet", "fits"]


class Input(BaseModel):
    """A misspelt name is an error, since ignoring it would give a plausible wrong answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=500)


def _optional(name: str) -> Any:
    return Field(None, description=HELP[name].replace("--", ""))


class Envelope(Input):
    """A star, except for its place in the HR diagram."""

    mass: float | None = _optional("mass")
    z: float | None = _optional("z")
    feh: float | None = _optional("feh")
    x: float | None = _optional("x")
    y: float | None = _optional("y")
    alpha_fe: float | None = _optional("alpha_fe")
    eddy_viscosity: float | None = _optional("eddy_viscosity")
    radiative_cooling: float | None = _optional("radiative_cooling")
    mixing_length: float | None = _optional("mixing_length")
    turbulent_pressure: float | None = _optional("turbulent_pressure")
    turbulent_flux: float | None = _optional("turbulent_flux")
    convective_flux: float | None = _optional("convective_flux")


class StripQuery(Envelope):
    cells: int = Field(120, ge=10, le=300, description="cells along each axis")


class StarQuery(Envelope):
    logl: float | None = _optional("logl")
    teff: float | None = _optional("teff")
    period: float | None = _optional("period")
    mode: str | None = Field(None, description="F or 1O (default: F where its cycle is stable, else 1O)")
    bands: str = Field("V,I", description="comma-separated")
    phases: int = Field(1000, ge=50, le=LIMITS.phases, description="the number of even phases")


class Band(BaseModel):
    mag: list[float] = Field(description="absolute magnitudes")
    error: float | None = Field(description="the emulator's rms error, in magnitudes")
    fourier: dict[str, float | None] = Field(description="intensity mean, amplitude and the sine series")


class ModelCurve(BaseModel):
    source: str
    star: dict[str, float] = Field(description="the parameters, composition and convection that were used")
    mode: str
    period: float = Field(description="days; the given period, if there was one")
    model_period: float
    phase: list[float] = Field(description="cycles since maximum light in V")
    bands: dict[str, Band]
    radial_velocity: list[float] | None = Field(description="km/s; receding is positive")
    radius: list[float] | None = Field(description="solar radii")
    temperature: list[float] | None = Field(description="K")
    warnings: list[str] = []


class Strip(BaseModel):
    teff: tuple[float, float] = Field(description="the outer edges of the map, K")
    logl: tuple[float, float]
    rows: list[str] = Field(description="by rising logl; each has a character for each cell, by rising teff")
    key: dict[str, str] = Field(description="what each character means")


class ModelInfo(BaseModel):
    version: str
    emulator: str
    bands: list[str]
    colours: dict[str, str]
    ranges: dict[str, tuple[float, float]]
    defaults: dict[str, float]
    limits: dict[str, float]


class ExampleInfo(BaseModel):
    name: str
    title: str
    truth: dict[str, float]


class Refusal(BaseModel):
    detail: str = Field(description="the cause")


class NoCurve(Refusal):
    status: str | None = Field(None, description="why the star has no curve, as `lyrae.predict` words it")
    star: dict[str, float | None] | None = None
    pulsating_teff: tuple[float, float] | None = Field(
        None, description="the coolest and hottest stars that have a curve and differ in teff only"
    )


class JobReport(BaseModel):
    id: str
    state: Literal["waiting", "running", "done", "failed"]
    stage: str = Field(description="what the job is doing")
    fraction: float | None = Field(description="how much is done, where that is known")
    seconds: float = Field(description="time since it was submitted, or the time it took")
    detail: str | None = Field(description="why it failed")
    result: dict[str, Any] | None
    files: dict[str, str] = Field(description="the address of each file that it made")
