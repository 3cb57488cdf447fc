"""A cycle-approximate simulator of a neural-network accelerator.

>>> result = tilesim.run("model.tflite", image, config="nvdla-small")
>>> result.outputs[0], result.report.cycles
"""

from tilesim import _core
from tilesim._builder import Builder, Symbol
from tilesim._check import Finding, Verdict, assert_passes, check
from tilesim._errors import Error, FaultError, InputError, InternalError, MismatchError
from tilesim._machines import calibrate, traffic
from tilesim._program import Program, Tensor, assemble, compile
from tilesim._report import Figures, Report
from tilesim._run import RunResult, run
from tilesim._sweep import SweepResult, sweep

__version__: str = _core.VERSION

__all__ = [
    "Builder",
    "Error",
    "FaultError",
    "Figures",
    "Finding",
    "InputError",
    "InternalError",
    "MismatchError",
    "Program",
    "Report",
    "RunResult",
    "SweepResult",
    "Symbol",
    "Tensor",
    "Verdict",
    "assemble",
    "assert_passes",
    "calibrate",
    "check",
    "compile",
    "run",
    "sweep",
    "traffic",
]

# Tracebacks and pickles then hold only public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
