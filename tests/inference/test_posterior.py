import pickle

import dynesty
import emcee
import numpy as np
import pytest
from scipy import stats
from scipy.linalg import block_diag

import lyrae
from lyrae.inference.harmonics import ORDER, TERMS, model_series
from lyrae.inference.likelihood import Likelihood
from lyrae.observed.series.parameters import waves


def rows(result):
    return np.column_stack([result.samples[name] for name in result.posterior.names])


def test_the_reduced_likelihood_equals_the_dense_gaussian(observe):
    rng = np.random.default_rng(0)
    curve = lyrae.read(observe(points=60)[0][:80])
    bins, variance = rng.integers(2048, size=80), rng.uniform(0.01, 0.05, 80) ** 2
    root = 0.01 * rng.standard_normal((2 * TERMS, 2 * TERMS))
    likelihood = Likelihood(curve, bins, 1 / variance, root @ root.T)
    order = np.argsort(curve.channel, kind="stable")
    design = block_diag(*(waves(bins[curve.channel == index] / 2048, ORDER).T for index in (0, 1)))
    covariance = np.diag(variance[order]) + design @ root @ root.T @ design.T
    for series in likelihood.levels + 0.05 * rng.standard_normal((3, 2, TERMS)):
        dense = stats.multivariate_normal(design @ series.ravel(), covariance).logpdf(curve.mag[order])
        reduced = likelihood.constant - 0.5 * np.sum(likelihood.whitened(series) ** 2)
        assert reduced - 0.5 * np.log(2 * np.pi * variance).sum() == pytest.approx(dense, abs=1e-3)


def test_the_series_are_those_of_predicted_curves():
    emulator = lyrae.load_emulator()
    curve = lyrae.predict(mass=0.65, logl=1.7, teff=6600, z=0.001, bands=("V", "Ks"), phases=1024)
    features = emulator.screen(curve.parameters[None], np.zeros(1, np.int8)).features
    for band, series in zip(curve.mag, model_series(emulator, features, 0, ("V", "Ks"))[0], strict=True):
        expected = np.abs(np.fft.rfft(curve.mag[band])[1 : ORDER + 1]) / 512
        assert np.hypot(series[1::2], series[2::2]) == pytest.approx(expected, abs=1e-5)
        assert series[0] == pytest.approx(curve.mag[band].mean(), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "value"),
    [("mass", 0), ("mass", -1), ("feh", -np.inf), ("distance_modulus", 1e6), ("ebv", -0.1), ("teff", np.nan)],
)
def test_impossible_parameters_give_minus_infinity(result, name, value):
    point = rows(result)[0]
    assert np.isfinite(result.posterior.log_probability(point))
    point[result.posterior.names.index(name)] = value
    assert result.posterior.log_probability(point) == -np.inf


def test_emcee_agrees(star):
    result = lyrae.fit(*star, parallax=0.1, parallax_err=0.005, samples=2000)
    posterior, samples = result.posterior, rows(result)
    sampler = emcee.EnsembleSampler(64, posterior.ndim, posterior.log_probability, vectorize=True)
    sampler.random_state = np.random.RandomState(0).get_state()
    # The walkers start in a tight ball, so the widths are emcee's own.
    sampler.run_mcmc(samples[0] + 0.02 * (samples[1:65] - samples[0]), 2500)
    chain = sampler.get_chain(discard=700, flat=True)
    # The chain holds about 800 independent samples, so these limits are over four standard errors.
    assert np.all(np.abs(chain.mean(axis=0) - samples.mean(axis=0)) < 0.2 * samples.std(axis=0))
    assert chain.std(axis=0) == pytest.approx(samples.std(axis=0), rel=0.15)


def test_the_prior_transform_serves_dynesty(result):
    posterior = pickle.loads(pickle.dumps(result.posterior))
    draws = posterior.prior_transform(np.random.default_rng(0).random((4000, posterior.ndim)))
    assert stats.kstest(draws[:, posterior.names.index("feh")], stats.norm(-1.5, 0.5).cdf).pvalue > 0.01
    assert stats.kstest(draws[:, posterior.names.index("ebv")], stats.halfcauchy(0, 0.1).cdf).pvalue > 0.01
    functions = posterior.log_likelihood, posterior.prior_transform, posterior.ndim
    sampler = dynesty.NestedSampler(
        *functions, 50, "single", "rwalk", walks=20, rstate=np.random.default_rng(0)
    )
    sampler.run_nested(dlogz=1, print_progress=False)
    means = sampler.results.importance_weights() @ sampler.results.samples
    # So few live points give each mean to about a fifth of a sigma.
    assert np.all(np.abs(means - rows(result).mean(axis=0)) < 0.8 * rows(result).std(axis=0))
