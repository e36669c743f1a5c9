"""Predict, simulate and run MDL source enumeration."""

from mdlsym.mdl.counting.count import SourceCount, count_sources, estimate_sources_from_data
from mdlsym.mdl.estimate import estimate_sources
from mdlsym.mdl.predict import RangeWarning, false_alarm_probability, miss_probability
from mdlsym.mdl.simulation import Simulation, simulate
from mdlsym.mdl.sizes import required_sensors, required_snapshots
from mdlsym.mdl.snr import required_snr_db
from mdlsym.mdl.steering import signal_eigenvalues
from mdlsym.mdl.threshold import threshold

__all__ = [
    "RangeWarning",
    "Simulation",
    "SourceCount",
    "count_sources",
    "estimate_sources",
    "estimate_sources_from_data",
    "false_alarm_probability",
    "miss_probability",
    "required_sensors",
    "required_snapshots",
    "required_snr_db",
    "signal_eigenvalues",
    "simulate",
    "threshold",
]
