"""Writes structured.json: log densities and covariances of the structured priors, from NumPy, SciPy and NumPyro."""
import json
from pathlib import Path
from typing import Any

import jax  # type: ignore[import-not-found]
import numpy as np
from numpy.typing import NDArray
from numpyro.contrib.hsgp.laplacian import (  # type: ignore[import-not-found]
    eigenfunctions,
)
from numpyro.contrib.hsgp.spectral_densities import (  # type: ignore[import-not-found]
    diag_spectral_density_matern,
    diag_spectral_density_squared_exponential,
)
from numpyro.distributions import ZeroSumNormal  # type: ignore[import-not-found]
from scipy import linalg, special, stats  # type: ignore[import-untyped]

Array = NDArray[np.float64]
Case = dict[str, Any]

jax.config.update("jax_enable_x64", True)
N, SD = 7, 0.7
X = np.array([0.3, -1.1, 0.5, 0.3, 0.9, -0.9, 0.4])  # areas 0 to 3 sum to zero, as do 4 and 5
POINTS = np.array([0.0, 0.4, 1.1, 1.5, 2.6, 3.0, 4.2])


def normal(mean: float | Array, covariance: Array, x: Array = X) -> Case:
    density = stats.multivariate_normal(mean + np.zeros(N), covariance, allow_singular=True)
    return {"X": x, "LogDensity": density.logpdf(x), "Mean": density.mean, "Covariance": covariance.ravel()}


def walk(order: int, means: list[float], sds: list[float] | Array) -> Case:
    sums = np.eye(N)
    for k in range(order):
        step = np.eye(N)
        step[k:, k:] = np.tril(np.ones((N - k, N - k)))
        sums = sums @ step
    return normal(sums @ np.r_[means, np.zeros(N - order)], sums @ np.diag(np.square(sds)) @ sums.T)


def autoregression(mean: float, coefficients: list[float]) -> Case:
    companion, noise = np.eye(N, k=-1), np.zeros((N, N))
    companion[0, : len(coefficients)], noise[0, 0] = coefficients, SD**2
    return normal(mean, linalg.solve_discrete_lyapunov(companion, noise))


def icar(scaled: bool) -> Array:
    adjacent = np.zeros((N, N))
    for i, j in [(0, 1), (1, 2), (2, 0), (2, 3), (4, 5)]:
        adjacent[i, j] = adjacent[j, i] = 1
    laplacian = np.diag(adjacent.sum(1)) - adjacent
    parts = [np.linalg.pinv(laplacian[s, s], 1e-10) for s in (slice(0, 4), slice(4, 6))]
    return np.asarray(linalg.block_diag(*[p / stats.gmean(np.diag(p)) if scaled else p for p in parts], 1))


def matern(nu: float) -> Array:
    z = np.sqrt(2 * nu) * np.maximum(distances, 1e-30) / 1.3
    return np.asarray(2 ** (1 - nu) / special.gamma(nu) * z**nu * special.kv(nu, z))


def process(correlation: Array) -> Case:
    return normal(0, SD**2 * (correlation + 1e-8 * np.eye(N)), X / 10)


def basis(spectrum: Array) -> Case:
    waves = np.array(eigenfunctions(POINTS - 2.1, ell=HALF, m=5))
    return {"Mean": np.zeros(N), "Covariance": (waves @ np.diag(spectrum) @ waves.T).ravel()}


HALF = 1.5 * 2.1
distances = np.abs(POINTS[:, None] - POINTS)
centred = X - X.mean()
cases = {
    "walk 1": walk(1, [1], [2] + [SD] * 6),
    "walk 2": walk(2, [1, -0.5], np.r_[2, 0.3, SD * np.arange(1, 6)]),
    "flat walk 2": {"X": X, "LogDensity": stats.norm(0, SD).logpdf(np.diff(X, 2)).sum()},
    "AR 1": autoregression(0.4, [-0.8]),
    "AR 3": autoregression(0.4, [0.9, -0.5, 0.3]),
    "ICAR": normal(0, SD**2 * icar(False)),
    "BYM2": {"Mean": np.zeros(N), "Covariance": (SD**2 * (0.6 * icar(True) + 0.4 * np.eye(N))).ravel()},
    "BYM2 spatial": normal(0, icar(True)),
    "sum to zero": normal(0, SD**2 * (np.eye(N) - 1 / N), centred)
    | {"LogDensity": float(ZeroSumNormal(SD, (N,)).log_prob(centred))},
    "squared exponential": process(np.exp(-0.5 * (distances / 0.6) ** 2)),
    "periodic": process(np.exp(-2 * (np.sin(np.pi * distances / 2.3) / 0.6) ** 2)),
    **{f"Matern {nu}": process(matern(nu)) for nu in (0.5, 1.5, 2.5)},
    "basis": basis(diag_spectral_density_squared_exponential(SD**2, 0.6, HALF, 5, 1)),
    "Matern basis": basis(diag_spectral_density_matern(1.5, SD**2, 1.3, HALF, 5, 1)),
}
lines = [f"{json.dumps(name)}: {json.dumps(case, default=np.ndarray.tolist)}" for name, case in cases.items()]
Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
