"""Write reference values for the radon and election posteriors, without Markov chains.

    python multilevel.py ../shared/posteriordb/hard > multilevel.json

Each value is a posterior mean with its standard error. For a name with a bound, it is the chance of exceeding that.
"""

import json
import sys
from pathlib import Path

import numpy as np

type Array = np.ndarray[tuple[int, ...], np.dtype[np.float64]]
type Data = dict[str, Array]
type Reference = list[dict[str, str | float]]


def read(folder: Path) -> Data:
    """Return the data in a folder."""
    return {name: np.array(value) for name, value in json.loads((folder / "data.json").read_text()).items()}


def radon(d: Data) -> Reference:
    """Integrate the coefficients out exactly, and the three sds by the trapezoidal rule."""
    county, y = d["county_idx"].astype(int) - 1, d["log_radon"]
    x = np.column_stack([np.ones(len(y)), d["floor_measure"]])
    gram, score = np.zeros((int(d["J"]), 2, 2)), np.zeros((int(d["J"]), 2, 1))
    np.add.at(gram, county, x[:, :, None] * x[:, None, :])
    np.add.at(score, county, x[:, :, None] * y[:, None, None])
    log_densities, values = [], []
    # The grid is of the logs of the sds, and reaches six posterior sds each way.
    centres, widths = np.log([0.517, 0.378, 0.9014]), np.array([0.047, 0.07, 0.0066])
    for point in np.ndindex(21, 21, 21):
        sds = np.exp(centres + widths * 0.6 * (np.array(point) - 10))
        prior, noise = np.diag(sds[:2] ** -2), sds[2] ** -2
        # Given the means, each county's coefficients are Normal with this covariance.
        covariance = np.linalg.inv(noise * gram + prior)
        own = covariance @ (noise * score)
        precision = (prior - prior @ covariance @ prior).sum(axis=0) + np.eye(2) / 100
        shift = (prior @ own).sum(axis=0)
        means = np.linalg.solve(precision, shift)
        log_densities.append(
            (np.linalg.slogdet(covariance @ prior)[1].sum() - np.linalg.slogdet(precision)[1]) / 2
            + (noise * ((own * score).sum() - y @ y) + (means * shift).sum() - sds @ sds) / 2
            + np.log(sds).sum()
            - len(y) * np.log(sds[2])
        )
        values.append([*sds, *means[:, 0], *(own + covariance @ prior @ means)[:2].ravel()])
    weights = np.exp(np.array(log_densities) - max(log_densities))
    names = ["sigma_alpha", "sigma_beta", "sigma_y", "mu_alpha", "mu_beta", "alpha.1", "beta.1", "alpha.2", "beta.2"]
    estimates = weights @ np.array(values) / weights.sum()
    return [{"name": name, "mean": round(mean, 6), "error": 1e-6} for name, mean in zip(names, estimates, strict=True)]


def election(d: Data, batches: int = 750, size: int = 400) -> Reference:
    """Use importance sampling, with t proposals for the logs of the sds and a Gaussian for the rest given those."""
    factors = ["age", "edu", "age_edu", "state", "region_full"]
    counts = [int(d["n_" + factor]) for factor in factors]
    fixed = [np.ones(len(d["y"])), d["black"], d["female"], d["v_prev_full"], d["female"] * d["black"]]
    indicators = [np.eye(count)[d[factor] - 1] for factor, count in zip(factors, counts, strict=True)]
    x, row = np.unique(np.column_stack(fixed + indicators), axis=0, return_inverse=True)
    trials, successes = np.bincount(row), np.bincount(row, d["y"])

    # The fifth region has no successes. Its rows are left out of the proposal, which then has the prior's tail there.
    used = x[:, -1] == 0
    mode = np.zeros(x.shape[1])
    for _ in range(20):
        chance = 1 / (1 + np.exp(-x @ mode))
        hessian = (x.T * used * trials * chance * (1 - chance)) @ x
        score = x.T @ (used * (successes - trials * chance)) + hessian @ mode
        mode = np.linalg.solve(hessian + np.diag(np.repeat([100, 0.3], [5, sum(counts)]) ** -2), score)

    rng = np.random.default_rng(1)
    centres, widths = np.log([0.1, 0.2, 0.2, 0.27, 0.65]), np.array([1.1, 0.85, 0.3, 0.17, 0.8])
    log_weights, draws = [], []
    for _ in range(batches):
        t, z = rng.standard_t(5, (size, 5)), rng.standard_normal((size, len(mode)))
        sds = np.exp(np.minimum(centres + widths * t, np.log(200)))
        scales = np.repeat(np.column_stack([np.full(size, 100), sds]), [5, *counts], axis=1)
        # The coefficients over their scales have a standard prior, and this precision in the proposal.
        precision = scales[:, :, None] * hessian * scales[:, None, :] + np.eye(len(mode))
        root = np.linalg.cholesky(precision)
        standard = np.linalg.solve(precision, (scales * score)[:, :, None] + root @ z[:, :, None])[:, :, 0]
        eta = (scales * standard) @ x.T
        log_target = eta @ successes - np.logaddexp(0, eta) @ trials - (standard**2).sum(axis=1) / 2
        log_target += np.where(sds < 100, np.log(sds), -np.inf).sum(axis=1)
        log_proposal = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1) - (z**2).sum(axis=1) / 2
        log_weights.append(log_target - log_proposal + 3 * np.log1p(t**2 / 5).sum(axis=1))
        draws.append(np.column_stack([sds, (scales * standard)[:, [0, 1, 2, 3, 4, -1]]]))
    weights = np.exp(np.concatenate(log_weights) - np.max(log_weights))
    weights /= weights.sum()
    print(f"The weights are worth {1 / (weights @ weights):.0f} draws.", file=sys.stderr)
    names = [*(f"sigma_{letter}" for letter in "abcde"), *(f"beta.{k}" for k in range(1, 6)), "e.5"]
    columns = dict(zip(names, np.concatenate(draws).T, strict=True))

    def estimate(values: Array) -> dict[str, float]:
        mean = weights @ values
        return {"mean": round(mean, 6), "error": round(float(np.linalg.norm(weights * (values - mean))), 6)}

    # A mean is a poor check of a quantity with a very long tail.
    bounds = {
        "sigma_a": [0.01, 0.1, 0.5, 2],
        "sigma_b": [0.03, 0.2, 1, 3],
        "sigma_e": [0.25, 0.6, 3, 10],
        "beta.1": [-5, -1.6, 0],
        "e.5": [-10, -3, -0.4, 0.4],
    }
    reference: Reference = []
    for name, values in columns.items():
        if name not in bounds:
            reference.append({"name": name, **estimate(values)})
        reference += [{"name": name, "bound": b, **estimate(1.0 * (values > b))} for b in bounds.get(name, [])]
    return reference


def main() -> None:
    """Print the references as JSON, one value to a line."""
    methods = {"radon_all-radon_variable_intercept_slope_noncentered": radon, "election88-election88_full": election}
    parts = []
    for name, method in methods.items():
        lines = ",\n".join(f"    {json.dumps(value)}" for value in method(read(Path(sys.argv[1]) / name)))
        parts.append(f'  "{name}": [\n{lines}\n  ]')
    print("{\n" + ",\n".join(parts) + "\n}")


if __name__ == "__main__":
    main()
