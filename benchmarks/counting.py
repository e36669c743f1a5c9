"""How often the count is right, on recordings drawn at random with each fault of a receiver.

Usage: python benchmarks/counting.py [RECORDINGS [SEED]]

Each row draws that many recordings. They have 6 to 24 sensors on a line, and two or three sources
at 5 to 20 dB: Gaussian, QPSK or tones, at least a beamwidth from each other and from broadside. A
recording is counted in Python, and again by the command from a .npy, .mat or CSV file.
"""

import json
import sys
import time
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import signal
from scipy.io import savemat

from mdlsym import cli, mdl
from mdlsym.errors import InputError


class Scene:
    """The sources' part of a recording, and noise of power 1 to add to it."""

    def __init__(self, rng, sensors=(6, 24), snapshots=(200, 5000), snr_db=(5, 20), real=False):
        self.rng, self.real, self.sources = rng, real, int(rng.integers(2, 4))
        self.sensors, self.snapshots = (
            round(np.exp(rng.uniform(*np.log(span)))) for span in (sensors, snapshots)
        )
        while True:
            sines = rng.uniform(-0.95, 0.95, self.sources)
            if np.diff(np.sort([0, *sines])).min() > 2 / self.sensors:
                break
        steering = np.exp(1j * np.pi * np.outer(np.arange(self.sensors), sines))
        gains = 10 ** (rng.uniform(*snr_db, self.sources) / 20)
        waves = np.array([self.waveform() for _ in sines])
        if real:
            steering, waves = self.noise(self.sources), np.sqrt(2) * waves.real
        self.signal = steering * gains @ waves
        self.data = self.signal + self.noise()

    def waveform(self):
        rng, count = self.rng, self.snapshots
        kind = rng.integers(3)
        if kind == 0:
            return rng.normal(size=2 * count).view(complex) / np.sqrt(2)
        if kind == 1:
            return 1j ** (rng.integers(4, size=count) + 0.5)
        return np.exp(2j * np.pi * (rng.uniform(0.05, 0.45) * np.arange(count) + rng.random()))

    def noise(self, columns=None):
        draws = self.rng.normal(size=(self.sensors, 2 * (columns or self.snapshots)))
        return draws[:, ::2] if self.real else draws.view(complex) / np.sqrt(2)


def rounded(rng, data):
    """As it might be stored: in double or single precision, to a few decimals, or as integers."""
    kind = rng.integers(4)
    if kind < 2:
        return data.astype([complex, np.complex64][kind])
    return np.round(data, rng.integers(2, 7)) if kind == 2 else np.round(data * rng.uniform(5, 500))


def clean(rng, **options):
    scene = Scene(rng, **options)
    return scene, scene.data, None


def offset(rng):
    scene = Scene(rng)
    if rng.random() < 0.5:
        return scene, scene.data + rng.uniform(0.5, 10) * scene.noise(1), None
    step = np.abs(scene.data).max() / 127
    return scene, np.round(scene.data / step + 127.5 * (1 + 1j)), None


def unequal(rng):
    scene = Scene(rng, snapshots=(2000, 50_000))
    levels_db = rng.uniform(0.5, 1.5) * rng.normal(size=(scene.sensors, 1))
    return scene, scene.signal + 10 ** (levels_db / 20) * scene.noise(), None


def oversampled(rng):
    scene = Scene(rng, snapshots=(1000, 10_000))
    band, white = 1 / rng.uniform(2, 16), scene.noise(scene.snapshots + 500)
    filters = signal.butter(4, band), signal.cheby1(6, 1, band), (signal.firwin(101, band), 1)
    noise = signal.lfilter(*filters[rng.integers(3)], white)[:, 500:]
    return scene, scene.signal + noise / noise.std(), None


def lost_rank(rng):
    scene = Scene(rng)
    data, (one, other) = scene.data, rng.choice(scene.sensors, 2, replace=False)
    kind = rng.integers(3)
    if kind == 0:
        data -= data.mean(axis=0)
    else:
        data[one] = 0 if kind == 1 else data[other] * rng.choice([1, -1, 0.7])
    return scene, rounded(rng, data), None


def few_snapshots(rng):
    sensors = int(rng.integers(16, 129))
    return clean(rng, sensors=(sensors, sensors), snapshots=(10, sensors - 1))


def coloured(rng):
    scene = Scene(rng)
    gaps = np.abs(np.subtract.outer(*2 * [np.arange(scene.sensors)]))
    colour = np.linalg.cholesky(rng.uniform(0.3, 0.9) ** gaps)
    quiet = colour @ scene.noise(round(scene.sensors * 10 ** rng.uniform(0.5, 2.5)))
    return scene, scene.signal + colour @ scene.noise(), quiet


FAINT = {"snapshots": (50, 1000), "snr_db": (-14, -2)}
ROWS = {
    "Clean": clean,
    "A DC offset, or an unsigned converter": offset,
    "Sensor noise that differs by 0.5 to 1.5 dB RMS": unequal,
    "Noise oversampled 2 to 16 times": oversampled,
    "A lost rank, rounded in three cases of four": lost_rank,
    "Fewer snapshots than sensors": few_snapshots,
    "Real-valued, 20 to 200 snapshots": lambda rng: clean(rng, snapshots=(20, 200), real=True),
    "Coloured noise, with a noise recording": coloured,
    "Clean, at −14 to −2 dB": lambda rng: clean(rng, **FAINT),
    "Real-valued, at −14 to −2 dB": lambda rng: clean(rng, **FAINT, real=True),
}


def in_python(data, **options):
    try:
        return int(mdl.estimate_sources_from_data(data, **options))
    except InputError:
        return None


def by_command(data, noise, folder, suffix):
    """Run the command in this process, which saves its start."""
    arguments = ["estimate", "--json"]
    for option, matrix in (([], data), (["--noise"], noise)):
        if matrix is not None:
            path = Path(folder, f"{len(option)}{suffix}")
            if suffix == ".mat":
                savemat(path, {"recording": {"rate": 48e3, "samples": matrix}})
            elif suffix == ".csv":
                names = ",".join(f"ch{index}" for index in range(len(matrix)))
                np.savetxt(path, matrix.T, delimiter=",", header=names)
            else:
                np.save(path, matrix)
            arguments += [*option, str(path)]
    try:
        with redirect_stdout(StringIO()) as printed:
            cli.app(arguments, standalone_mode=False)
    except InputError:
        return None
    return json.loads(printed.getvalue())["results"][0]["sources"]


def main(recordings: int = 30, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    print("| Data | Python | Command line | Textbook | Time in Python |\n|---|---|---|---|---|")
    for name, draw in ROWS.items():
        right, seconds = [], []
        for _ in range(recordings):
            scene, data, noise = draw(rng)
            start = time.process_time()
            found = in_python(data, noise=noise)
            seconds.append(time.process_time() - start)
            suffix = rng.choice([".npy", ".mat", ".csv"][: 3 if data.size < 20_000 else 2])
            with TemporaryDirectory() as folder:
                counts = found, by_command(data, noise, folder, suffix)
            right.append(
                [count == scene.sources for count in (*counts, in_python(data, textbook=True))]
            )
        shares = " | ".join(f"{share:.1%}" for share in np.mean(right, axis=0))
        print(f"| {name} | {shares} | {1e3 * np.median(seconds):.0f} ms |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
