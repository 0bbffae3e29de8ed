"""Prints the coefficients in transforms.go, and the relative error of each fit.

Each fit interpolates its function at Chebyshev nodes, which comes close to the
smallest possible worst error. Needs mpmath.
"""

from collections.abc import Callable

import mpmath as mp  # type: ignore[import-untyped]


def fit(
    name: str, f: Callable[[mp.mpf], mp.mpf], end: mp.mpf, above: int, below: int = 1
) -> None:
    """Fits P/Q to f on (0, end]. P has `above` terms, Q has `below`, and Q(0) = 1."""
    n = above + below - 1
    nodes = [end * mp.cospi(mp.mpf(2 * i + 1) / (4 * n)) ** 2 for i in range(n)]
    rows = [
        [z**k for k in range(above)] + [-f(z) * z**k for k in range(1, below)]
        for z in nodes
    ]
    terms = [float(c) for c in mp.lu_solve(rows, [f(z) for z in nodes])]
    p, q = terms[:above], [1.0, *terms[above:]]
    error = max(
        abs(mp.polyval(p[::-1], z) / mp.polyval(q[::-1], z) / f(z) - 1)
        for z in mp.linspace(0, end, 1001)[1:]
    )
    print(name, p, "over", q, "error", mp.nstr(error, 2))


def main() -> None:
    """Fits each function in terms of z, the square of its argument."""
    mp.mp.dps = 60
    root, quarter = mp.sqrt, mp.mpf(1) / 4
    fit("tangent", lambda z: mp.tan(mp.pi / 2 * root(z)) / root(z), quarter, 4, 4)
    fit("sine", lambda z: mp.sinpi(root(z) / 2) / root(z), quarter, 7)
    fit("cosine", lambda z: mp.cospi(root(z) / 2), quarter, 8)
    fit("log", lambda z: 4 * mp.atanh(root(z)) / root(z), (3 - root(8)) ** 2, 8)


if __name__ == "__main__":
    main()
