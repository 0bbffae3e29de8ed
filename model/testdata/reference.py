"""Prints reference.json, from SciPy and NumPyro: python reference.py > reference.json"""

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"

import itertools
import json
from importlib.metadata import version
from typing import Any

import numpy as np
import numpyro
import numpyro.distributions as dist
from scipy import special, stats

numpyro.enable_x64()
Table = dict[str, Any]

COUNTS = np.array([0, 1, 2, 7, 12])
AMOUNTS = np.array([0, 0.01, 0.4, 0.9])
SCALE = [[2, 0.6, -0.4], [0.6, 1, 0.3], [-0.4, 0.3, 5]]
COVARIANCES = [
    [[4, 1, 2], [1, 3, -1], [2, -1, 9]],
    [[0.001, 0.03, 0], [0.03, 1, 2], [0, 2, 700]],
]
INITIAL = [0.2, 0.5, 0.3]
TRANSITIONS = [[0.8, 0.15, 0.05], [0.1, 0.6, 0.3], [0.25, 0.05, 0.7]]


def table(x: Any, log_densities: Any) -> Table:
    return {"x": np.ravel(x).tolist(), "logDensities": np.ravel(log_densities).tolist()}


def inflated(p: float, base: Any) -> Table:
    return table(COUNTS, dist.ZeroInflatedDistribution(base, gate=p).log_prob(COUNTS))


def inflated_scipy(p: float, base: Any) -> Table:
    """For the negative binomial, of which NumPyro keeps only six decimals."""
    return table(COUNTS, np.log(p * (COUNTS == 0) + (1 - p) * base.pmf(COUNTS)))


def hurdle(p: float, base: Any) -> Table:
    passed = np.log1p(-p) + base.logpmf(COUNTS) - base.logsf(0)
    return table(COUNTS, np.where(COUNTS == 0, np.log(p), passed))


def semicontinuous(p: float, base: Any) -> Table:
    passed = np.log1p(-p) + base.logpdf(AMOUNTS)
    return table(AMOUNTS, np.where(AMOUNTS == 0, np.log(p), passed))


def covariances(law: Any) -> Table:
    return table(COVARIANCES, [law.logpdf(x) for x in COVARIANCES])


def series(x: Any, initial: Any, transitions: Any, log_densities: list[Any]) -> Table:
    """Sums over every path of states, and so shares nothing with the forward algorithm."""
    times, states = np.arange(len(x)), np.arange(len(initial))
    paths = np.array(list(itertools.product(states, repeat=len(x))))
    steps = np.broadcast_to(transitions, (len(x) - 1, len(states), len(states)))
    with np.errstate(divide="ignore"):
        priors = np.log(initial)[paths[:, 0]]
        priors += np.log(steps)[times[:-1], paths[:, :-1], paths[:, 1:]].sum(axis=1)
    emissions = np.array([f(x) for f in log_densities])[paths, times]
    joint = priors + emissions.sum(axis=1)
    whole, posterior = special.logsumexp(joint), special.softmax(joint)
    without = [priors + np.delete(emissions, t, axis=1).sum(axis=1) for t in times]
    return table(x, whole) | {
        "states": [posterior[paths[:, t] == k].sum() for t in times for k in states],
        "pointwise": (whole - special.logsumexp(without, axis=1)).tolist(),
    }


ONE_WAY = [[0.9, 0.1, 0], [0, 0.8, 0.2], [0, 0, 1]]
CASES = {
    "inflated Poisson": inflated(0.3, dist.Poisson(2.5)),
    "inflated negative binomial": inflated_scipy(0.05, stats.nbinom(1.5, 1.5 / 5.5)),
    "inflated binomial": inflated(0.9, dist.Binomial(12, 0.2)),
    "hurdle Poisson": hurdle(0.3, stats.poisson(2.5)),
    "hurdle rare Poisson": hurdle(special.expit(-40), stats.poisson(np.exp(-30))),
    "hurdle negative binomial": hurdle(0.6, stats.nbinom(1.5, 1.5 / (1.5 + 4))),
    "hurdle log-normal": semicontinuous(0.2, stats.lognorm(0.7, scale=np.exp(-1))),
    "inflated beta": semicontinuous(0.2, stats.beta(0.5, 3)),
    "Wishart": covariances(stats.wishart(7, SCALE)),
    "Wishart with few df": covariances(stats.wishart(2.1, SCALE)),
    "inverse Wishart": covariances(stats.invwishart(4.5, SCALE)),
    "inverse Wishart with many df": covariances(stats.invwishart(3000, SCALE)),
    "Markov normal": series(
        [-1.7, -2.9, 0.2, 0.6, 4.1, 1.2, -0.3, -1.1],
        INITIAL,
        TRANSITIONS,
        [stats.norm(mean, sd).logpdf for mean, sd in [(-2, 1), (0, 0.5), (3, 2)]],
    ),
    "Markov counts that change": series(
        [0, 3, 1, 9, 4, 0, 2],
        [0.4, 0.6],
        [[[1 - t / 10, t / 10], [0.3, 0.7]] for t in range(1, 7)],
        [stats.poisson(np.arange(1, 8) / 2).logpmf, stats.binom(10, 0.4).logpmf],
    ),
    "Markov vectors": series(
        [[0.3, -1, 2], [1.2, 0.8, 0.9], [2, 1, -0.5], [-1, 0, 4]],
        [0.4, 0.6],
        [[0.7, 0.3], [0.2, 0.8]],
        [
            stats.multivariate_normal(cov=SCALE).logpdf,
            stats.multivariate_normal([1, 1, 1]).logpdf,
        ],
    ),
    # The third value makes the first state underflow, and the next four make it the likeliest.
    "Markov one way": series(
        [-2, 0, 200, -60, -60, -60, -60, 0.3],
        [1, 0, 0],
        ONE_WAY,
        [stats.norm(mean).logpdf for mean in [-2, 0, 3]],
    ),
}

tools = ", ".join(f"{name} {version(name)}" for name in ["scipy", "numpyro"])
rows = ",\n".join(
    f"{json.dumps(name)}: {json.dumps(case)}" for name, case in CASES.items()
)
print(f'{{"source": "reference.py, with {tools}", "cases": {{\n{rows}\n}}}}')
