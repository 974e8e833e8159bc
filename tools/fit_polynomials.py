#!/usr/bin/env python3
"""Derives the maths library's numbers and prints them as a Java source file. Needs mpmath.

    tools/fit_polynomials.py Polynomials > java/src/main/java/dev/sunda/internal/math/Polynomials.java
    tools/fit_polynomials.py Constants > java/src/main/java/dev/sunda/internal/math/Constants.java
"""

import argparse
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mpmath import mp  # type: ignore[import-untyped]

Real = Any  # mpmath's mpf, which has no stubs
mp.prec = 400

NODES = 120
SHORTEST_HORNER_CHAIN = 3
LONGEST_HORNER_CHAIN = 6
BODY_COLUMNS = 112
DIGIT_BITS = 26
DIGIT_COUNT = 48
DIGIT_SCALE = 256
# A double with no more bits than this has a zero low word, and fits inside an NVIDIA instruction. Others cost two more.
SHORT = 21


@dataclass(frozen=True)
class Fit:
    """A polynomial p in x, or in x squared, for which offset + factor * p approximates exact on an interval.

    The highest short_terms of its coefficients have SHORT bits.
    """

    name: str
    formula: str
    exact: Callable[[Real], Real]
    offset: Callable[[Real], Real]
    factor: Callable[[Real], Real]
    interval: tuple[float, float]
    terms: int
    short_terms: int
    in_square: bool = True

    def samples(self, count: int) -> list[tuple[Real, Real, Real]]:
        """Returns p's argument, its ideal value and the weight of its error, at Chebyshev nodes."""
        low, high = self.interval
        rows = []
        for i in range(count):
            if self.in_square:
                x = high * mp.cospi(mp.mpf(2 * i + 1) / (4 * count))
            else:
                x = (low + high + (high - low) * mp.cospi(mp.mpf(2 * i + 1) / (2 * count))) / 2
            exact, factor = self.exact(x), self.factor(x)
            rows.append((x * x if self.in_square else x, (exact - self.offset(x)) / factor, factor / exact))
        return rows

    def coefficients(self) -> list[float]:
        """Fits by least squares, rounding one coefficient at a time so that the rest absorb its error."""
        rows = self.samples(NODES)
        first_short = self.terms - self.short_terms
        free = [*range(first_short, self.terms), *range(first_short)]
        fixed = [0.0] * self.terms
        while free:
            powers = mp.matrix([[w * t**n for n in free] for t, _, w in rows])
            wanted = mp.matrix([w * (ideal - evaluate(fixed, t)) for t, ideal, w in rows])
            best = mp.lu_solve(powers.T * powers, powers.T * wanted)[0]
            power = free.pop(0)
            fixed[power] = rounded(best, SHORT if power >= first_short else 53)
        return fixed

    def error_exponent(self, coefficients: list[float]) -> float:
        """Returns the base-2 logarithm of the worst relative error, in exact arithmetic."""
        rows = self.samples(10 * NODES)
        return float(mp.log(max(abs(w * (evaluate(coefficients, t) - ideal)) for t, ideal, w in rows), 2))


def evaluate(coefficients: list[float], t: Real) -> Real:
    return mp.fsum(c * t**n for n, c in enumerate(coefficients))


def rounded(value: Real, width: int) -> float:
    unit = mp.ldexp(1, mp.frexp(value)[1] - width)
    return float(mp.nint(value / unit) * unit)


FITS = [
    Fit("exp", "e^x = 1 + x + x^2 p(x)", mp.exp, lambda x: 1 + x, lambda x: x**2, (-0.3466, 0.3466), 10, 4, False),
    Fit("expm1", "e^x - 1 = x + x^2 / 2 + x^3 p(x)", mp.expm1, lambda x: x + x**2 / 2, lambda x: x**3,
        (-0.3466, 0.3466), 10, 5, False),
    Fit("exp2", "2^x = 1 + LN2 x + x^2 p(x)", lambda x: 2**x, lambda x: 1 + float(mp.ln2) * x, lambda x: x**2,
        (-0.5, 0.5), 10, 3, False),
    Fit("sinh", "sinh x = x + x^3 p(x^2)", mp.sinh, lambda x: x, lambda x: x**3, (-0.3466, 0.3466), 5, 2),
    Fit("cosh", "cosh x = 1 + x^2 p(x^2)", mp.cosh, lambda _: 1, lambda x: x**2, (-0.3466, 0.3466), 5, 2),
    Fit("coth", "x coth x = 1 + x^2 p(x^2)", lambda x: x * mp.coth(x), lambda _: 1, lambda x: x**2,
        (-0.2983, 0.2983), 6, 3),
    Fit("log", "2 atanh x = 2 x + x^3 p(x^2)", lambda x: 2 * mp.atanh(x), lambda x: 2 * x, lambda x: x**3,
        (-0.1716, 0.1716), 7, 4),
    Fit("log2", "2 atanh x / ln 2 = (x + x^3 / 3) 2 / ln 2 + x^5 p(x^2)", lambda x: 2 * mp.atanh(x) / mp.ln2,
        lambda x: (x + x**3 / 3) * 2 / mp.ln2, lambda x: x**5, (-0.1716, 0.1716), 7, 3),
    Fit("sin", "sin x = x - x^3 p(x^2)", mp.sin, lambda x: x, lambda x: -(x**3), (-0.7854, 0.7854), 6, 2),
    Fit("cos", "cos x = 1 - x^2 / 2 + x^4 p(x^2)", mp.cos, lambda x: 1 - x**2 / 2, lambda x: x**4,
        (-0.7854, 0.7854), 6, 3),
    Fit("asin", "asin x = x + x^3 p(x^2)", mp.asin, lambda x: x, lambda x: x**3, (-0.5, 0.5), 13, 7),
    Fit("atan", "atan x = x + x^3 p(x^2)", mp.atan, lambda x: x, lambda x: x**3, (-0.5, 0.5), 12, 7),
    Fit("inverseCbrt", "1 / cbrt x = p(x)", lambda x: 1 / mp.cbrt(x), lambda _: 0, lambda _: 1,
        (0.7071, 1.4143), 6, 6, False),
    Fit("fineExp", "e^x = 1 + x + x^2 / 2 + x^3 p(x)", mp.exp, lambda x: 1 + x + x**2 / 2, lambda x: x**3,
        (-0.3466, 0.3466), 11, 0, False),
    Fit("fineSin", "sin x = x - x^3 / 6 + x^5 / 120 + x^7 p(x^2)", mp.sin, lambda x: x - x**3 / 6 + x**5 / 120,
        lambda x: x**7, (-1.5709, 1.5709), 7, 0),
    Fit("fineAtan", "atan x = x + x^3 p(x^2)", mp.atan, lambda x: x, lambda x: x**3, (-0.4375, 0.4375), 12, 0),
]


def horner(start: str, argument: str, coefficients: list[float]) -> list[str]:
    statement = f"{start} horner({argument}, {', '.join(c.hex() for c in reversed(coefficients))});"
    return textwrap.wrap(statement, BODY_COLUMNS, subsequent_indent=" " * 8, break_on_hyphens=False)


def horner_method(terms: int) -> list[str]:
    """One for each length, since a kernel may not allocate an array. Each calls only fma, so as to nest no deeper."""
    highest, *lower = (f"c{power}" for power in reversed(range(terms)))
    value = highest
    for name in lower:
        value = f"fma({value}, t, {name})"
    parameters = ", ".join(f"double {name}" for name in ["t", highest, *lower])
    return [f"private static double horner({parameters}) {{", f"    return {value};", "}", ""]


def polynomial_method(fit: Fit) -> list[str]:
    """Long polynomials run as two chains. The constant term is added last, so one rounding dominates."""
    coefficients = fit.coefficients()
    if fit.terms <= LONGEST_HORNER_CHAIN:
        body = horner("return", "t", coefficients)
    else:
        body = [
            "double square = t * t;",
            *horner("double even =", "square", coefficients[2::2]),
            *horner("double odd =", "square", coefficients[1::2]),
            f"return fma(fma(even, t, odd), t, {coefficients[0].hex()});",
        ]
    error = fit.error_exponent(coefficients)
    return [
        f"/** {fit.formula} on {list(fit.interval)}, within 2^{error:.1f}. */",
        f"static double {fit.name}(double t) {{",
        *(f"    {line}" for line in body),
        "}",
        "",
    ]


def split(name: str, value: Real, widths: list[int]) -> list[str]:
    """Declares value as a sum of doubles with so many significant bits each."""
    lines = []
    suffixes = {1: [""], 2: ["", "_LOW"], 3: ["", "_MIDDLE", "_LOW"]}[len(widths)]
    for suffix, width in zip(suffixes, widths):
        part = rounded(value, width)
        lines.append(f"static final double {name}{suffix} = {part.hex()};")
        value -= part
    return lines


def turn_digits() -> list[str]:
    digits = []
    with mp.workprec(DIGIT_BITS * DIGIT_COUNT + 100):
        rest = 1 / (2 * mp.pi)
        for place in range(DIGIT_COUNT):
            unit = mp.ldexp(1, DIGIT_BITS * (1 - place))
            digit = mp.nint(rest / unit) * unit
            rest -= digit
            digits.append(float(mp.ldexp(digit, DIGIT_SCALE)).hex().replace("000000p", "p"))
    return [
        "/**",
        f" * Terms that add up to DIGIT_SCALE / (2 pi). Term n is DIGIT_SCALE 2^({DIGIT_BITS} (1 - n)) times an",
        f" * integer of at most 2^{DIGIT_BITS - 1} in magnitude. The scale keeps the last terms from underflowing.",
        " */",
        "static final double[] TURN_DIGITS = {",
        *("    " + " ".join(f"{digit}," for digit in digits[i : i + 5]) for i in range(0, DIGIT_COUNT, 5)),
        "};",
        "",
        f"static final double DIGIT_SCALE = 0x1p{DIGIT_SCALE};",
    ]


def odd_multiplier(name: str, value: Real) -> str:
    return f"static final long {name} = 0x{int(mp.ldexp(mp.frac(value), 64)) | 1:016x}L;"


def constants() -> list[str]:
    return [
        *split("LN2", mp.ln2, [53, SHORT]),
        *split("LOG10_2", mp.log10(2), [53, SHORT]),
        *split("LOG2_E", 1 / mp.ln2, [53, SHORT]),
        *split("LOG10_E", 1 / mp.ln10, [53, SHORT]),
        *split("THIRD_LOG2_E", 1 / mp.ln2 / 3, [53, SHORT]),
        *split("HALF_PI", mp.pi / 2, [53, SHORT]),
        *split("TWO_OVER_PI", 2 / mp.pi, [53]),
        *split("SQRT_HALF", mp.sqrt(0.5), [53]),
        *split("CBRT_2", mp.cbrt(2), [53]),
        *split("INVERSE_6", mp.mpf(1) / 6, [53, SHORT]),
        *split("INVERSE_120", mp.mpf(1) / 120, [53, SHORT]),
        *split("ATAN_HALF", mp.atan(0.5), [53, 53]),
        *split("ATAN_ONE", mp.atan(1), [53, 53]),
        *split("ATAN_THREE_HALVES", mp.atan(1.5), [53, 53]),
        "",
        "/** pi / 2 again. The middle part has 30 bits, so its product with a 23-bit integer is exact. */",
        *split("QUADRANT", mp.pi / 2, [53, 30, 53]),
        "",
        "/** The first 64 bits of the fractions of sqrt 3 and sqrt 7, made odd. */",
        odd_multiplier("SQRT_3_BITS", mp.sqrt(3)),
        odd_multiplier("SQRT_7_BITS", mp.sqrt(7)),
        "",
        *turn_digits(),
        "",
    ]


def print_class(name: str, imports: list[str], summary: str, members: list[str]) -> None:
    print(f"// Generated by `tools/fit_polynomials.py {name}`. Do not edit.")
    for paragraph in ["package dev.sunda.internal.math;", *imports]:
        print(paragraph, end="\n\n")
    print(f"/** {summary} */\nfinal class {name} {{")
    for line in [*members, f"private {name}() {{}}"]:
        print(f"    {line}".rstrip())
    print("}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", choices=["Polynomials", "Constants"], help="the class to print")
    name = parser.parse_args().name
    if name == "Constants":
        print_class(name, [], "Irrational numbers. A part named LOW is what rounding the others left out.", constants())
    else:
        summary = "A method with a formula is its p. The errors are relative, and leave out rounding."
        methods = [line for fit in FITS for line in polynomial_method(fit)]
        lengths = range(SHORTEST_HORNER_CHAIN, LONGEST_HORNER_CHAIN + 1)
        methods += [line for terms in lengths for line in horner_method(terms)]
        print_class(name, ["import static java.lang.Math.fma;"], summary, methods)


if __name__ == "__main__":
    main()
