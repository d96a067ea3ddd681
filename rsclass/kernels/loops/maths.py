"""Functions of lanes. LLVM's own `exp` and `log` call the C library once a lane, which costs more than a whole loop."""

import math

from rsclass.kernels.loops.lanes import Lanes, fma, from_exponent, if_less, inline, into_exponent, spread

_EXPONENT_BIAS = 1023
_WHOLE_UNIT = 2.0**52
"""The float64 whose lowest bit is worth 1."""
_ROUNDER = 1.5 * _WHOLE_UNIT + _EXPONENT_BIAS
"""Adding it leaves the nearest whole number in the lowest bits, biased as an exponent is."""
_FRACTION_BITS = math.nextafter(2.0**-1022, 0)
_LN2 = math.log(2)
_SQRT2 = math.sqrt(2)
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(11, -1, -1))
_LOG_SERIES = tuple(2 / n for n in range(17, 0, -2))


@inline
def lesser(a: Lanes, b: Lanes) -> Lanes:
    return if_less(a, b, a, b)


@inline
def greater(a: Lanes, b: Lanes) -> Lanes:
    return if_less(b, a, a, b)


@inline
def _polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """Horner's rule, from the highest power down."""
    result = spread(coefficients[0])
    for n in range(1, len(coefficients)):
        result = fma(result, x, coefficients[n])
    return result


@inline
def exp(x: Lanes) -> Lanes:
    """e^x for x up to 700, to a relative 1e-13. Below -700 it stays at e^-700.

    With x = n ln 2 + rest, it is 2^n times the Taylor series of e^rest.
    """
    x = greater(x, -700.0)
    rounded = fma(x, 1 / _LN2, _ROUNDER)
    rest = fma(rounded - _ROUNDER, -_LN2, x)
    return _polynomial(_EXP_SERIES, rest) * into_exponent(rounded)


@inline
def log(x: Lanes) -> Lanes:
    """The natural logarithm, to 2e-15 plus a relative 3e-16. Below 1e-300 it stays at that value's.

    With x = 2^n × fraction, it is (n + 1/2) ln 2 plus the series of 2 artanh((fraction - √2) / (fraction + √2)).
    """
    x = greater(x, 1e-300)
    exponent = (from_exponent(x) | _WHOLE_UNIT) - _WHOLE_UNIT
    power = exponent - (_EXPONENT_BIAS - 0.5)
    fraction = (x & _FRACTION_BITS) | 1.0
    ratio = (fraction - _SQRT2) / (fraction + _SQRT2)
    return fma(power, _LN2, _polynomial(_LOG_SERIES, ratio * ratio) * ratio)
