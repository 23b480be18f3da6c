"""Writes the maths library's polynomials and split constants:

    python tools/fit_maths.py src/compile/maths

Each polynomial is a weighted least-squares fit at Chebyshev points, which is close to the minimax
one, of the lowest degree that meets its tolerance. Its coefficients are rounded one at a time, from
the lowest, and the later ones make up for the rounding of the earlier.
"""

import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import mpmath as mp

mp.mp.prec = 400
POINTS = 120
DIGITS = {32: 24, 64: 53}

Real = Any


class Fit(NamedTuple):
    name: str
    function: Callable[[Real], Real]
    low: Real
    high: Real
    # The relative error in the library function's result, for a unit error in the polynomial.
    weight: Callable[[Real], Real]
    tolerance: float  # in units of 2^-digits


def rounded(value: Real, digits: int) -> Real:
    with mp.workprec(digits):
        return +value


def odd_series(name: str, function: Callable[[Real], Real], end: Real, tolerance: float) -> Fit:
    """P, where function(x) = x + x^3 P(x^2)."""
    return Fit(
        name,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        0,
        mp.mpf(end) ** 2,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        tolerance,
    )


def scaled_erfc(q: Real) -> Real:
    x = 3 * (1 + q) / (1 - q)
    return (1 + 2 * x) * mp.erfc(x) * mp.exp(x * x)


def stirling_remainder(z: Real) -> Real:
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def srgb_factor(t: Real) -> Real:
    return (1 + (t - 0.5) / 1.055) ** 0.4


def fits(bits: int) -> Iterator[Fit]:
    yield Fit(
        "EXP", lambda r: (mp.expm1(r) - r) / r**2, -0.35, 0.35, lambda r: r * r / mp.expm1(r), 0.4
    )
    if bits == 32:
        yield Fit(
            "LOG",
            lambda f: (mp.log1p(f) - f) / f**2,
            -0.293,
            0.4143,
            lambda f: f * f / mp.log1p(f),
            0.3,
        )
        # sRGB's curve is the square of 1 + (x - 1) / 1.055 times the first, at x = t + 1/2.
        yield Fit("FROM_SRGB", srgb_factor, -0.457, 0.5, lambda t: 1 / srgb_factor(t), 100)
        yield Fit("TO_SRGB", lambda m: 1.055 * 255 * (1 + m) ** (5 / 12), 0, 1, lambda m: 1, 2**14)
    else:
        yield odd_series("LOG", mp.atanh, 0.1716, 0.2)
    yield Fit(
        "WIDE_LOG",
        lambda z: (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
        0,
        0.1716**2,
        lambda z: z * z,
        0.001 if bits == 32 else 0.0002,
    )
    yield odd_series("SIN", mp.sin, 1.58, 0.3)
    yield odd_series("TAN", mp.tan, 0.792, 0.3)
    yield odd_series("ASIN", mp.asin, 0.5, 0.3)
    yield odd_series("ATAN", mp.atan, 1, 0.5)
    yield odd_series("SINH", mp.sinh, 1, 0.5)
    yield Fit("CBRT", lambda m: 1 / mp.cbrt(m), 1, 8, mp.cbrt, 0.003 * 2 ** DIGITS[bits])
    yield Fit("ERF", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, 0, 1, lambda z: 1, 0.4)
    yield Fit(
        "ERF_TAIL",
        lambda t: mp.log(mp.erfc(t + 1.5)),
        -0.5,
        2.5 if bits == 32 else 4.5,
        lambda t: mp.erfc(t + 1.5),
        0.3,
    )
    yield Fit(
        "ERFC", lambda q: scaled_erfc(q) - 1, -0.765, 0.56 if bits == 32 else 0.81, lambda q: 1, 0.2
    )
    yield Fit(
        "GAMMA", lambda t: (mp.loggamma(2 + t) / t - 1 + mp.euler) / t, -0.5, 0.5, lambda t: t, 0.05
    )
    yield Fit("STIRLING", stirling_remainder, 0, 1 / 11.5**2, mp.sqrt, 0.05)


def coefficients(fit: Fit, digits: int) -> list[Real]:
    middle, radius = mp.mpf(fit.low + fit.high) / 2, mp.mpf(fit.high - fit.low) / 2
    points = [middle + radius * mp.cospi((mp.mpf(k) + 0.5) / POINTS) for k in range(POINTS)]
    weights = [fit.weight(x) for x in points]
    wanted = [w * fit.function(x) for x, w in zip(points, weights, strict=True)]
    columns: list[list[Real]] = []
    for power in range(40):
        columns.insert(0, [w * x**power for x, w in zip(points, weights, strict=True)])
        upper = mp.cholesky(mp.matrix([[mp.fdot(a, b) for b in columns] for a in columns])).T
        goal = mp.lu_solve(upper.T, mp.matrix([mp.fdot(a, wanted) for a in columns]))
        found = [mp.mpf(0)] * len(columns)
        for k in reversed(range(len(columns))):
            found[k] = rounded((goal[k] - mp.fdot(upper[k, :], found)) / upper[k, k], digits)
        fitted = (mp.fdot(row, found) for row in zip(*columns, strict=True))
        if max(abs(a - b) for a, b in zip(fitted, wanted, strict=True)) * 2**digits < fit.tolerance:
            return found[::-1]
    raise ValueError(f"no polynomial fits {fit.name}")


def literal(value: Real) -> str:
    mantissa, exponent = float(value).hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{int(exponent)}"


def define(name: str, body: str) -> str:
    return " \\\n    ".join(textwrap.wrap(f"#define {name} {body}", 94, break_on_hyphens=False))


def split(name: str, value: Real, widths: list[int]) -> Iterator[str]:
    for number, width in enumerate(widths, 1):
        part = rounded(value, width)
        yield define(f"{name}_{number}", literal(part))
        value -= part


def definitions(bits: int) -> Iterator[str]:
    digits = DIGITS[bits]
    for fit in fits(bits):
        terms = ", ".join(map(literal, coefficients(fit, digits)))
        yield define(f"{fit.name}_POLYNOMIAL(x)", f"polynomial(x, {terms})")
    yield "// Each of these is the sum of its parts. A short part's small multiples are exact."
    yield from split("LN2", mp.ln2, [digits - 11, digits])
    yield from split("LOG10_2", mp.log10(2), [digits - 11, digits])
    yield from split("SHORT_HALF_PI", mp.pi / 2, [12] * 4 + [24] if bits == 32 else [33] * 3 + [53])
    yield from split("HALF_PI", mp.pi / 2, [digits] * 3)
    yield from split("LOG2_E", 1 / mp.ln2, [digits] * 2)
    yield from split("LOG10_E", 1 / mp.ln10, [digits] * 2)
    yield from split("THIRD", mp.mpf(1) / 3, [digits] * 2)
    yield from split("DIGAMMA_2", 1 - mp.euler, [digits] * 2)
    yield from split("LOG_ROOT_TAU", mp.log(2 * mp.pi) / 2, [digits] * 2)
    count = 7 if bits == 32 else 19
    with mp.workprec(bits * count + 64):
        words = [int(mp.ldexp(2 / mp.pi, bits * k)) % 2**bits for k in range(count + 1)]
    yield "// From the word before the binary point on."
    yield define("TWO_OVER_PI_WORDS", ", ".join(f"{word:#x}" for word in words))


def main() -> None:
    for bits in DIGITS:
        head = f"// The f{bits} polynomials and split constants, written by tools/fit_maths.py."
        text = "\n".join([head, *definitions(bits), ""])
        (Path(sys.argv[1]) / f"constants_f{bits}.cl").write_text(text)


if __name__ == "__main__":
    main()
