"""Hard inputs for emitted code. Arrays of one kind have one shape, so that JAX compiles once."""

import itertools

import numpy as np

generator = np.random.default_rng(0)
POSITIVE = [1e-30, 1e-9, 1e-3, 0.07, 0.6, 1.0, 2.3, 11.0, 47.0, 300.0, 900.0, 1e5, 1e12]
REAL = [0.0, *POSITIVE, *(-x for x in POSITIVE)]
UNIT = [1e-200, 1e-17, 1e-6, 0.02, 0.3, 0.5, 0.77, 0.999, 1 - 1e-9, 1 - 1e-15]
ORDERS = [0.01, 0.5, 1.0, 2.0, 3.7, 12.5, 60.0]


def grid(*axes, most=40):
    """Pick combinations of one value from each axis."""
    points = list(itertools.product(*axes))
    return [points[k] for k in generator.permutation(len(points))[:most]]


def noise(*shape, field=float):
    real, imaginary = generator.normal(size=(2, *shape))
    return real + 1j * imaginary if field is complex else real


def vectors(length=6, field=float):
    """Vectors that are plain, huge, tiny, far from 0, nearly constant, or ruled by one entry."""
    spreads = [(0, 1), (0, 30), (0, 900), (0, 1e-9), (0, 1e-170), (0, 1e170), (1000, 1)]
    spreads += [(-1000, 1), (1e9, 1), (1, 1e-7), (-40, 3)]
    drawn = [centre + spread * noise(length, field=field) for centre, spread in spreads]
    return [*drawn, noise(length, field=field) + 50 * (np.arange(length) == 0)]


def positive_vectors(length=6):
    spreads = [(1, 1), (1, 20), (1, 100), (1e-200, 1), (1e200, 1), (1, 1e-6), (37, 1e-4), (800, 1)]
    return [centre * np.exp(spread * noise(length)) for centre, spread in spreads]


def probabilities(length=6):
    spreads = [(0, 1), (0, 3), (-30, 2), (-300, 40), (20, 2), (0, 1e-7), (0, 10)]
    return [1 / (1 + np.exp(-centre - spread * noise(length))) for centre, spread in spreads]


def matrices(rows, columns, field=complex):
    """Matrices of several sizes of entry, some with two nearly equal columns or rows."""
    found = []
    for gap, size in ((1, 1), (1e-2, 1), (1e-5, 1), (1e-7, 1), (1, 1e-8), (1e-4, 1e7)):
        matrix = noise(max(rows, columns), min(rows, columns), field=field)
        matrix[:, 1] = matrix[:, 0] + gap * matrix[:, 1]
        found.append(size * (matrix if rows >= columns else matrix.T))
    return found


def covariances(order, field=complex):
    found = []
    for least, size in ((0.3, 1), (1e-3, 1), (1e-8, 1), (0.1, 1e-12), (1e-4, 1e12)):
        basis = np.linalg.qr(noise(order, order, field=field))[0]
        matrix = size * basis * np.geomspace(1, least, order) @ basis.conj().T
        found.append((matrix + matrix.conj().T) / 2)
    return found
