"""The solver's parts against finite differences, limits and conservation laws."""

import numpy as np
import pytest
from astropy import constants as codata
from numba import njit

from lyrae import constants as c
from lyrae.pulsation import kernel, microphysics
from lyrae.pulsation.cycle import LUMINOSITY, TIME
from lyrae.pulsation.envelope import photospheric_radius
from lyrae.pulsation.equations import LUMINOSITY_WEIGHT, evaluate
from lyrae.pulsation.linear import adiabatic_modes
from lyrae.pulsation.mesh import LN_T, RADIUS, TURBULENCE, VELOCITY, ZONES
from lyrae.pulsation.model import Model
from lyrae.pulsation.step import accept, begin_step, load_state, solve_step
from lyrae.star import Star

SET_A = Star(0.65, 1.7, 6600, 0.0004, 0.2496)
SET_D = SET_A._replace(eddy_viscosity=0.7, radiative_cooling=1, turbulent_pressure=1, turbulent_flux=0.01)
both_sets = pytest.mark.parametrize("star", [SET_A, SET_D], ids=["A", "D"])


def test_constants_are_astropys():
    ours = [
        c.GRAVITY,
        c.STEFAN_BOLTZMANN,
        c.BOLTZMANN,
        c.PLANCK,
        c.ELECTRON_MASS,
        c.ATOMIC_MASS,
        c.SOLAR_MASS,
    ]
    theirs = [codata.G, codata.sigma_sb, codata.k_B, codata.h, codata.m_e, codata.u, codata.M_sun]
    assert ours == pytest.approx([value.cgs.value for value in theirs], rel=1e-8, abs=0)
    assert np.isclose(c.RADIATION, 4 * (codata.sigma_sb / codata.c).cgs.value, rtol=1e-8, atol=0)


def test_exp_and_log_match_numpy():
    both = njit(lambda x: (kernel.exp(x), kernel.log(np.exp(x))))
    x = np.random.default_rng(0).uniform(-80, 80, 300)
    exponentials, logarithms = np.transpose([both(value) for value in x])
    np.testing.assert_allclose(exponentials, np.exp(x), rtol=1e-13)
    np.testing.assert_allclose(logarithms, x, atol=1e-13)


@pytest.mark.parametrize(
    ("log_t", "particles"), [(3.5, 0.75 / 1.00794 + 0.25 / 4.0026), (6, 1.5 / 1.00794 + 0.75 / 4.0026)]
)
def test_gas_is_ideal_when_neutral_and_when_ionised(log_t, particles):
    table = microphysics.build_table(0.75, 1e-6).reshape(
        microphysics.T_NODES + 2, microphysics.R_NODES + 2, -1
    )
    row, column = np.abs(microphysics.LOG_T - log_t).argmin(), np.abs(microphysics.LOG_R + 4).argmin()
    at_node = np.array([1, 4, 1]) / 6
    pressure = np.exp(at_node @ table[row : row + 3, column : column + 3, microphysics.PRESSURE] @ at_node)
    temperature, density = 10.0**log_t, 1e-4 * 10.0 ** (3 * log_t - 18)
    ideal = particles / c.ATOMIC_MASS * density * c.BOLTZMANN * temperature + c.RADIATION * temperature**4 / 3
    assert pressure == pytest.approx(ideal, rel=1e-4)


@both_sets
def test_the_static_model_stays_at_rest_and_has_its_temperature(star):
    envelope = Model(star).envelope
    radius = photospheric_radius(envelope) / c.SOLAR_RADIUS
    assert c.SOLAR_TEFF * (10**star.logl / radius**2) ** 0.25 == pytest.approx(star.teff, abs=1)
    for _ in range(50):
        begin_step(envelope.mesh, 10.0)
        assert solve_step(envelope.mesh, envelope.table, 1e-8)
        accept(envelope.mesh)
    assert np.abs(envelope.mesh["u"]).max() < 10  # cm/s


@both_sets
def test_the_jacobian_matches_finite_differences(star):
    model = Model(star)
    mesh, table, advance = model.envelope.mesh, model.envelope.table, model.cycle_map("F")
    load_state(mesh, table, advance(advance.kicked(30e5)).end)
    begin_step(mesh, 150.0)
    k = np.arange(2, ZONES + 1)
    random = np.random.default_rng(1)
    mesh["u"][k] += random.normal(0, 1e4, len(k))
    dt, du = np.zeros((2, len(mesh["u"])))
    dt[k], du[k] = random.normal(0, 1e-7, len(k)), random.normal(0, 0.1, len(k))

    def residuals(share):
        mesh["ln_t"] += share * dt
        mesh["u"] += share * du
        evaluate(mesh, table)
        return mesh["momentum"][:, k], mesh["energy_row"][:, k]

    momentum, energy = residuals(0)
    steps = np.array([du[k - 2], dt[k - 1], du[k - 1], dt[k], du[k], dt[k + 1], du[k + 1]])
    terms = momentum[1:] * steps[[3, 5, 2, 4, 6]], energy[1:] * steps
    for term, up, down in zip(terms, residuals(1), residuals(-2), strict=True):
        assert np.all(np.abs((up[0] - down[0]) / 2 - term.sum(axis=0)) < 1e-4 * np.abs(term).sum(axis=0))


def total_energy(envelope, state):
    mesh, inside = envelope.mesh, np.s_[1 : ZONES + 1]
    load_state(mesh, envelope.table, state)
    radius, mass = state[RADIUS, inside], mesh["interface_mass"][inside]
    kinetic = mass @ state[VELOCITY, inside] ** 2 / 2
    terms = [
        mesh["zone_mass"][inside] * mesh["old_energy"][inside],
        mass * (state[TURBULENCE, inside] ** 2 - mesh["gm"][inside] / radius),
        [kinetic, mesh["outside_pressure"] * 4 / 3 * np.pi * radius[-1] ** 3],
    ]
    return np.concatenate(terms), kinetic


@both_sets
def test_energy_is_conserved_over_a_cycle(star):
    model = Model(star)
    advance = model.cycle_map("F")
    start = advance.kicked(10e5)
    cycle = advance(start)
    luminosity = (
        LUMINOSITY_WEIGHT * cycle.track[1:, LUMINOSITY]
        + (1 - LUMINOSITY_WEIGHT) * cycle.track[:-1, LUMINOSITY]
    )
    gained = np.diff(cycle.track[:, TIME]) @ (model.envelope.mesh["core_luminosity"] - luminosity)
    (before, kinetic), (after, _) = (
        total_energy(model.envelope, start),
        total_energy(model.envelope, cycle.end),
    )
    assert abs(gained) > 1e-3 * kinetic
    assert abs(np.sum(after - before) - gained) < 1e-5 * kinetic


@both_sets
def test_a_small_kick_grows_at_the_linear_rate(star):
    model = Model(star._replace(teff=6400))
    advance, linear = model.cycle_map("F", steps=1500), model.linear_modes["F"]
    state, amplitudes = advance.kicked(2e3), []
    for _ in range(24):
        state = advance(state).end
        amplitudes.append(advance.amplitude(state - model.envelope.rest))
    assert 2 * np.polyfit(range(20), np.log(amplitudes[4:]), 1)[0] == pytest.approx(linear.growth, rel=0.1)
    assert linear.period == pytest.approx(adiabatic_modes(model.envelope, 1)[0][0], rel=0.003)
    assert np.abs(state - model.envelope.rest)[LN_T].max() < 0.01
