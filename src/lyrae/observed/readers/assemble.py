"""Building one star's light curve from its rows in one or more sources."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lyrae.errors import InputError
from lyrae.observed.lightcurve import Channel, LightCurve, describe_counts
from lyrae.observed.readers import clocks
from lyrae.observed.readers.identity import direction
from lyrae.observed.readers.options import ReadOptions
from lyrae.observed.readers.source import Source

MAX_POINTS = 5_000_000
_LARGEST_ERROR = 5.0  # mag; larger ones are marks such as 9.999 and 99.99
_SAME_STAR_ARCSEC = 30.0
_UNDATED_GAP = 20_000  # days; sources further apart than this count from different zeros

Part = tuple[Source, np.ndarray | slice]


def assemble(name: str, parts: Sequence[Part], options: ReadOptions) -> LightCurve:
    """Join the parts on one clock, drop what cannot be used, and count it."""
    known = _known(name, parts, options)
    notes = [note for source, _ in parts for note in source.notes]
    dropped: Counter[str] = Counter()
    index: dict[Channel, int] = {}
    pieces = []
    for source, rows in parts:
        fault = source.fault[rows]
        dropped.update(dict(zip(source.reasons[1:], np.bincount(fault)[1:].tolist(), strict=False)))
        time, mag, error, channel = (
            values[rows][fault == 0] for values in (source.time, source.mag, source.magerr, source.channel)
        )
        keep = np.ones(len(time), bool)
        renumbered = np.zeros(len(source.channels), np.intp)
        for number in np.flatnonzero(np.bincount(channel)).tolist():
            here = channel == number
            keep[here], error[here] = _vet_errors(error[here], source, source.channels[number].band, notes)
            renumbered[number] = index.setdefault(_vet_level(mag[here], source, number, notes), len(index))
        dropped["bad error"] += int(np.count_nonzero(~keep))
        if source.on_earth and "ra" in known:
            time = clocks.to_sun(time, known["ra"], known["dec"])
        elif source.on_earth:
            notes.append(
                "the times are not heliocentric, which blurs phases by up to 8 minutes: give ra and dec"
            )
        if keep.any():
            pieces.append((source, time[keep], mag[keep], error[keep], renumbered[channel[keep]]))

    if not pieces:
        raise InputError(f"no usable points in {name}: dropped {describe_counts(+dropped)}")
    _check_one_clock([(source, time[0]) for source, time, *_ in pieces])
    time, mag, error, channel = (np.concatenate([piece[i] for piece in pieces]) for i in range(1, 5))
    if len(time) > MAX_POINTS:
        raise InputError(f"too many points: {name} has {len(time):,}, and the limit is {MAX_POINTS:,} a star")
    order = _in_time_order(time, mag, channel)
    dropped["duplicate"] += len(time) - len(order)
    return LightCurve(
        name, time[order], mag[order], error[order], channel[order], tuple(index),
        dated=pieces[0][0].dated, known=known, dropped=dict(+dropped), notes=tuple(dict.fromkeys(notes)),
    )  # fmt: skip


def _in_time_order(time: np.ndarray, mag: np.ndarray, channel: np.ndarray) -> np.ndarray:
    """Indices that sort the points, without those that repeat another exactly."""
    order = np.argsort(time, kind="stable")
    same = np.diff(time[order]) == 0
    if not same.any():
        return order
    tied = np.append(same, False) | np.append(False, same)
    rows = order[tied]
    order[tied] = rows[np.lexsort((mag[rows], channel[rows], time[rows]))]
    differs = (np.diff(time[order]) != 0) | (np.diff(mag[order]) != 0) | (np.diff(channel[order]) != 0)
    return order[np.append(True, differs)]


def _vet_errors(
    error: np.ndarray, source: Source, band: str, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Which points of one channel to keep, and their errors."""
    good = (error > 0) & (error < _LARGEST_ERROR)
    if good.all():
        return good, error
    if not good.any():
        notes.append(f"band {band} has no usable errors, so its points have equal weights")
        return ~good, np.full(len(error), np.nan)
    blank = np.isnan(error)
    # Among many stated errors a blank marks a failed measurement. Among few, it is just a habit.
    if blank.any() and (blank.mean() > 0.1 or source.survey.name == "aavso"):
        notes.append(f"some points in band {band} have no error, and are weighted as its poorer points")
        return good | blank, error
    return good, error


def _vet_level(mag: np.ndarray, source: Source, number: int, notes: list[str]) -> Channel:
    """The channel of these points, given how bright they are."""
    channel = source.channels[number]
    middle = np.partition(mag, len(mag) // 2)[len(mag) // 2]
    if channel.calibrated and middle < 3:
        notes.append(
            f"band {channel.band} is too bright for apparent magnitudes, so it was taken as relative"
        )
        return channel._replace(calibrated=False)
    if np.count_nonzero(mag < source.survey.saturation) > 0.1 * len(mag):
        limit = f"{source.survey.name} saturates at about {source.survey.saturation:g} mag"
        notes.append(f"{limit}: distrust this star's amplitude and mean")
        return channel._replace(calibrated=False)
    return channel


def _check_one_clock(starts: list[tuple[Source, float]]) -> None:
    undated = [source.name for source, _ in starts if not source.dated]
    times = [time for _, time in starts]
    if undated and (len(undated) < len(starts) or max(times) - min(times) > _UNDATED_GAP):
        raise InputError(
            f"clocks cannot be joined: {undated[0]} does not say what its times count from. Name its column "
            "hjd, mjd or the like of HJD-2450000, or give time_offset (--time-offset)"
        )


def _known(name: str, parts: Sequence[Part], options: ReadOptions) -> dict[str, float]:
    """One value of each thing that the sources say about the star."""
    known: dict[str, float] = {}
    places = []
    for source, rows in parts:
        given = {key: values[rows] for key, values in source.known.items()}
        ra, dec = given.pop("ra", np.nan), given.pop("dec", np.nan)
        if np.any(placed := np.isfinite(ra + dec) & (np.abs(dec) <= 90)):
            places.append((float(np.extract(placed, ra)[0] % 360), float(np.extract(placed, dec)[0])))
        for key, values in given.items():
            values = values[np.isfinite(values)]
            if len(values):
                other = values[np.argmax(np.abs(values - known.setdefault(key, float(values[0]))))]
                if abs(other - known[key]) > 1e-6 * abs(other):
                    raise InputError(f"conflicting {key}: {name} has both {known[key]:g} and {other:g}")
    if len(places) > 1:
        vectors = direction(*np.transpose(places))
        apart = 3600 * np.degrees(np.linalg.norm(vectors - vectors[0], axis=1).max())
        if apart > _SAME_STAR_ARCSEC:
            raise InputError(f"not one star: the sources of {name} lie {apart:.0f} arcsec apart")
    if options.ra is not None and options.dec is not None:
        places = [(options.ra % 360, options.dec)]
    if places:
        known["ra"], known["dec"] = places[0]
    return known
