"""Writes ode.json: solutions of three ODEs and their derivatives, from SciPy.

    python ode.py > ode.json

Each system is solved together with its forward sensitivity equations S' = J S + df/dp, whose right side is found by
complex-step differentiation. The inputs p are the parameters and then the initial state.
"""
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # type: ignore[import-untyped]
from numpy.typing import NDArray
from scipy.integrate import solve_ivp  # type: ignore[import-untyped]

Array = NDArray[Any]


def lotka_volterra(y: Array, p: Array) -> list[Array]:
    return [(p[0] - p[1] * y[1]) * y[0], (p[3] * y[0] - p[2]) * y[1]]


def robertson(y: Array, p: Array) -> list[Array]:
    slow, fast, back = p[0] * y[0], p[1] * y[1] ** 2, p[2] * y[1] * y[2]
    return [back - slow, slow - back - fast, fast]


def van_der_pol(y: Array, p: Array) -> list[Array]:
    return [y[1], p[0] * ((1 - y[0] ** 2) * y[1] - y[0])]


def solve(
    f: Callable[[Array, Array], list[Array]],
    parameters: list[float], initial: list[float], times: list[float], method: str,
) -> dict[str, object]:
    n, k = len(initial), len(parameters)
    directions = np.eye(k, k + n)

    def joint(_: float, z: Array) -> Array:
        y, s = z[:n], z[n:].reshape(n, k + n)
        moved = np.array(f(y[:, None] + 1e-40j * s, np.array(parameters)[:, None] + 1e-40j * directions))
        return np.concatenate([f(y, np.array(parameters)), moved.imag.ravel() / 1e-40])

    z, rows, now = np.concatenate([initial, np.eye(n, k + n, k).ravel()]), [], 0.0
    for t in times:
        result = solve_ivp(joint, (now, t), z, method=method, rtol=1e-10, atol=1e-14)
        assert result.success, result.message
        z, now = result.y[:, -1], t
        rows.append([float(f"{x:.10g}") for x in z])
    table = np.array(rows)
    return {
        "Parameters": parameters, "Initial": initial, "Times": times,
        "Values": table[:, :n].ravel().tolist(), "Derivatives": table[:, n:].reshape(-1, k + n).tolist(),
    }


print(json.dumps({
    "Tool": f"SciPy {scipy.__version__}",
    "Cases": {
        "Lotka-Volterra": solve(lotka_volterra, [0.55, 0.028, 0.8, 0.024], [34, 5.9], [1, 5, 12, 20], "DOP853"),
        "Robertson": solve(robertson, [0.04, 3e7, 1e4], [1, 0, 0], [0.001, 0.4, 40, 4000, 400000], "Radau"),
        "van der Pol": solve(van_der_pol, [1000], [2, 0], [0.5, 1.2, 2], "Radau"),
    },
}))
