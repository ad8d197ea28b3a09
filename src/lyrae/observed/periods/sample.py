"""A star's points in the form that the search's kernels take: all bands on one scale."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lyrae.compiling import entry, inner
from lyrae.observed.lightcurve import LightCurve

# Typical amplitudes against V, in round numbers. They matter only for bands with a handful of points.
_AMPLITUDE = {
    "U": 1.25, "B": 1.27, "R": 0.8, "I": 0.63, "J": 0.42, "H": 0.32, "K": 0.3, "Ks": 0.3,
    "u": 1.15, "g": 1.17, "r": 0.83, "i": 0.65, "z": 0.58, "y": 0.55, "G": 0.87, "BP": 1.08, "RP": 0.65,
    "Kp": 0.87, "TESS": 0.65,
}  # fmt: skip
_TYPICAL_AMPLITUDE_POINTS = 8  # the typical amplitude counts as much as this many points
_INFRARED = ("J", "H", "K", "Ks")
_VISIT = 0.02  # days; points closer than this see the same phase
_RUN = 0.25  # days; points closer than this share their weather and their cycle
_RANKING_POINTS = 4000
SHAPE_MISMATCH = 0.15  # rms between a star and its nearest shape, in units of the first harmonic


class Sample(NamedTuple):
    """Points grouped by channel: channel c is `slice(edges[c], edges[c + 1])`."""

    time: np.ndarray  # days from the mean time
    value: np.ndarray  # magnitude about the channel's mean, in units of its rough semi-amplitude
    variance: np.ndarray
    weight: np.ndarray  # for the rough stages, in which a crowded night must not outvote the rest
    edges: np.ndarray
    looseness: np.ndarray  # how far each channel may depart from the optical shapes
    in_time_order: np.ndarray  # indices that sort the points by time
    span: float
    visits: float  # distinct moments, counting all channels together
    run_start: np.ndarray  # the first time of each night, or of each quarter day of unbroken data
    run_visits: np.ndarray


def make_sample(curve: LightCurve) -> Sample:
    """Scale and weight the points of a light curve."""
    filters = [channel.band.rpartition("_")[2] for channel in curve.channels]
    typical = np.array([_AMPLITUDE.get(name, 1.0) for name in filters])
    looseness = np.array([3.0 if name in _INFRARED else 1.0 for name in filters])
    mag = _without_wild_points(curve)
    time, errors = curve.time - curve.time.mean(), curve.filled_errors()
    columns, runs = np.empty((4, len(time))), np.zeros((2, len(time)))
    edges, place = np.zeros(len(filters) + 1, np.intp), np.empty(len(time), np.intp)
    _group_by_channel(time, mag, errors, curve.channel, typical, looseness, columns, edges, place)
    visits, count = _count_visits(time, runs)
    days, value, variance, weight = columns
    span = float(time[-1] - time[0])
    return Sample(days, value, variance, weight, edges, looseness, place, span, visits, *runs[:, :count])


def _without_wild_points(curve: LightCurve) -> np.ndarray:
    """The magnitudes, with those far outside the range of their channel's others pulled in."""
    limits = np.tile([[-np.inf], [np.inf]], len(curve.channels))
    for index in range(len(curve.channels)):
        ordered = np.sort(curve.mag[curve.channel == index])
        tail = (len(ordered) + 2) // 10
        low, high = ordered[tail], ordered[-1 - tail]
        if high > low:
            limits[:, index] = low - (high - low), high + 0.6 * (high - low)
    return curve.mag.clip(limits[0][curve.channel], limits[1][curve.channel])


def average_crowds(curve: LightCurve, shortest: float) -> LightCurve:
    """The curve with its points within a twentieth of the shortest period averaged, if many are that close.

    Else one night of rapid exposures would outvote years of single ones.
    """
    width, channels = shortest / 20, len(curve.channels)
    if np.count_nonzero(curve.time[1:] - curve.time[:-1] < width / 4) <= 0.1 * len(curve):
        return curve
    days = curve.time - curve.time[0]
    moment = np.cumsum(np.diff((days / width).astype(np.int64), prepend=0) > 0)
    group, weight = moment * channels + curve.channel, 1 / curve.filled_errors() ** 2
    total = np.bincount(group, weight)
    filled = np.flatnonzero(total)
    if not 20 * channels <= len(filled) < 0.7 * len(curve):
        return curve
    time, mag = (np.bincount(group, weight * values)[filled] / total[filled] for values in (days, curve.mag))
    order = np.argsort(time, kind="stable")
    points = {
        "time": curve.time[0] + time,
        "mag": mag,
        "magerr": total[filled] ** -0.5,
        "channel": filled % channels,
    }
    averaged: dict[str, Any] = {name: values[order] for name, values in points.items()}
    return replace(curve, **averaged)


def thin(curve: LightCurve) -> LightCurve:
    """The curve itself, or a few thousand of its points, which are enough to tell aliases apart."""
    if len(curve) < 2 * _RANKING_POINTS:
        return curve
    # Crowded nights lose the most. The choice is random, since a regular step would make aliases.
    night = (curve.time - curve.time[0]).astype(np.intp)
    crowding = np.sqrt(np.bincount(night)[night])
    chance = _RANKING_POINTS / (crowding * np.sum(1 / crowding))
    return curve.select(np.random.default_rng(0).random(len(curve)) < chance)


@entry()
def _group_by_channel(
    time: np.ndarray,
    mag: np.ndarray,
    error: np.ndarray,
    channel: np.ndarray,
    typical: np.ndarray,
    looseness: np.ndarray,
    columns: np.ndarray,
    edges: np.ndarray,
    place: np.ndarray,
) -> None:
    """Fill `columns` with a sample's first four fields, `edges`, and each point's `place` among them."""
    size, channels = len(time), len(typical)
    for i in range(size):
        edges[channel[i] + 1] += 1
    filled = np.empty(channels, np.intp)
    for c in range(channels):
        filled[c] = edges[c]
        edges[c + 1] += edges[c]
    days, value, variance, weight = columns[0], columns[1], columns[2], columns[3]
    for i in range(size):
        place[i] = filled[channel[i]]
        filled[channel[i]] += 1
        days[place[i]], value[place[i]], variance[place[i]] = time[i], mag[i], error[i] ** 2

    signal, pooled = np.empty(channels), 1e-30
    for c in range(channels):
        rows = slice(edges[c], edges[c + 1])
        signal[c] = _intrinsic_variance(value[rows], variance[rows])
        pooled += (edges[c + 1] - edges[c] - 1) * signal[c] / typical[c] ** 2 / max(size - channels, 1)

    for c in range(channels):
        first, last = edges[c], edges[c + 1]
        expected = _TYPICAL_AMPLITUDE_POINTS * pooled * typical[c] ** 2
        count = last - first - 1
        scale = np.sqrt(2 * (count * signal[c] + expected) / (count + _TYPICAL_AMPLITUDE_POINTS))
        _count_neighbours(days[first:last], weight[first:last])
        total = moment = 0.0
        for i in range(first, last):
            variance[i] /= scale**2
            weight[i] = 1 / (weight[i] * (variance[i] + (looseness[c] * SHAPE_MISMATCH) ** 2))
            total += weight[i]
            moment += weight[i] * value[i]
        for i in range(first, last):
            value[i] = (value[i] - moment / total) / scale


@entry()
def _count_visits(time: np.ndarray, runs: np.ndarray) -> tuple[float, int]:
    """The numbers of visits and of runs. The rows of `runs` get each run's start and its visits."""
    neighbours = np.empty(len(time))
    _count_neighbours(time, neighbours)
    visits, count = 0.0, 0
    for i in range(len(time)):
        if count == 0 or time[i] > runs[0, count - 1] + _RUN:
            runs[0, count] = time[i]
            count += 1
        runs[1, count - 1] += 1 / neighbours[i]
        visits += 1 / neighbours[i]
    return visits, count


@inner(_nrt=False)
def _intrinsic_variance(mag: np.ndarray, variance: np.ndarray) -> float:
    """The variance of the magnitudes, less that of the noise."""
    spread = mag.var()
    total = first = second = noise = 0.0
    for i in range(len(mag)):
        weight = 1 / (variance[i] + spread)
        total += weight
        first += weight * (mag[i] - mag[0])
        second += weight * (mag[i] - mag[0]) ** 2
        noise += weight * variance[i]
    observed = max(second / total - (first / total) ** 2, 0.0)
    return max(observed - noise / total, 0.3 * observed)


@inner(_nrt=False)
def _count_neighbours(time: np.ndarray, count: np.ndarray) -> None:
    """For each of the sorted times, how many share its visit, itself included."""
    low = high = 0
    for i in range(len(time)):
        while time[low] < time[i] - _VISIT / 2:
            low += 1
        while high < len(time) and time[high] <= time[i] + _VISIT / 2:
            high += 1
        count[i] = high - low
