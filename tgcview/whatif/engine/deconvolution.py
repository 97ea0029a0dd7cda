"""Richardson-Lucy deconvolution, which fits amounts that cannot be negative.

Amounts that the measurements do not constrain keep the proportions of the first guess.
"""

import numpy as np

from tgcview.vm.heap.objects import Array

_LEAST = 1e-15
"""Keeps the arithmetic out of subnormal numbers, which are very slow."""


def deconvolve(matrix: Array, measured: Array, guess: Array, rounds: int) -> Array:
    """Given a stack of matrices and of guesses, it fits each pair separately."""
    informative = matrix.sum(axis=-1).reshape(-1, len(measured)).max(axis=0) > 1
    matrix, measured = np.ascontiguousarray(matrix[..., informative, :]), measured[informative]
    totals = matrix.sum(axis=-2)
    seen = totals > 1e-9 * totals.max(initial=0)
    # The last amount is in bytes and the others are shares, so its column is far smaller.
    seen[..., -1] = totals[..., -1] > 0
    found, totals = guess, np.where(seen, totals, 1)
    for _ in range(rounds):
        ratios = measured / (_expected(matrix, found) + 1)
        found = np.maximum(
            found * np.where(seen, (ratios[..., None, :] @ matrix)[..., 0, :] / totals, 1), _LEAST
        )
    return found


def converged(matrix: Array, measured: Array, guess: Array) -> Array:
    """Iterate until the fit hardly improves. Further rounds would only fit noise."""
    for _ in range(15):
        better = deconvolve(matrix, measured, guess, 100)
        if deviance(matrix, measured, better) > 0.9 * deviance(matrix, measured, guess):
            break
        guess = better
    return guess


def deviance(matrix: Array, measured: Array, found: Array) -> Array:
    """The Poisson deviance, which the iteration minimises."""
    expected, measured = _expected(matrix, found) + 1, measured + 1
    result: Array = (measured * np.log(measured / expected) - measured + expected).sum(axis=-1)
    return result


def _expected(matrix: Array, found: Array) -> Array:
    result: Array = (matrix @ found[..., None])[..., 0]
    return result
