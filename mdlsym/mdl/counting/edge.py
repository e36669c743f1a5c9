"""Count the eigenvalues that stand beyond the edge of the noise's, by the Tracy–Widom law.

Noise that was whitened by a recording of finite length follows the Jacobi ensemble, whose largest
root Johnstone (2008) centres and scales. White noise is the limit of an endless recording.
"""

import numpy as np
from scipy.special import gammaincinv

from mdlsym.arguments import Floats
from mdlsym.rmt import tracy_widom

LEVEL = 0.004  # of each of the two bounds; noise passes both about once in a thousand recordings
ENDLESS = 1e15


def count_beyond_edge(
    eigenvalues: Floats, sensors: int, snapshots: float, beta: int, reference: float = ENDLESS
) -> int:
    """The place of the last eigenvalue that is too large for the top of the noise.

    The eigenvalues descend. ``reference`` is the length of the recording that whitened them.
    Below k sources, noise acts as if there were k fewer sensors and k fewer snapshots.
    """
    above = np.arange(min(len(eigenvalues) - 1, int(min(sensors, snapshots) - 1)))
    p, q = np.subtract.outer([sensors, snapshots], above.astype(float))
    # The largest noise power under which each eigenvalue would be beyond the edge.
    powers = eigenvalues[above] / _largest_root(p, q, reference, beta)
    # The eigenvalues below it must then be too small for that power.
    shares = eigenvalues / (eigenvalues + powers[:, None])
    found = np.sum(shares, axis=1, where=np.arange(len(eigenvalues)) > above[:, None])
    expected = (p - 1) * (q - 1) / (q - 1 + reference)
    shape = (
        beta
        / 2
        * (p - 1)
        * (q - 1)
        * (1 + q / reference)
        * (q + reference)
        / (q + reference - p + 1)
    )
    beyond = found < expected * gammaincinv(shape, LEVEL) / shape
    return int(above[beyond].max(initial=-1)) + 1


def _largest_root(p: Floats, q: Floats, reference: float, beta: int) -> Floats:
    """What the largest eigenvalue of A⁻¹B seldom exceeds, for Wishart matrices of size p.

    A has ``reference`` degrees of freedom, and B has q.
    """
    half = (2 - beta) / 2
    total = reference + q - 2 * half
    low, high = (2 * np.arcsin(np.sqrt((size - half) / total)) for size in np.sort([p, q], axis=0))
    spread = np.cbrt(16 / (total**2 * np.sin(low + high) ** 2 * np.sin(low) * np.sin(high)))
    return np.asarray(np.tan((low + high) / 2) ** 2 * np.exp(spread * tracy_widom(beta).isf(LEVEL)))
