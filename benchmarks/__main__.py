"""`python -m benchmarks [NAME...]`. Exits with 1 if a target is missed."""

import compileall
import sys
from importlib import import_module
from pathlib import Path

# A child process inherits its parent's peak memory, so reading goes first, while this process is small.
ALL = (
    "reading",
    "hotspot_logs",
    "java8_logs",
    "heap_dumps",
    "flight_recordings",
    "restarts",
    "fleet",
    "viewer",
    "executable",
    "simulated_vm",
    "heap_walk",
    "whatif",
    "live",
    "diagnose",
    "sampling",
    "agent",
    "off_heap",
    "run_cost",
)

if unknown := set(sys.argv[1:]) - set(ALL):
    sys.exit(f"There is no benchmark {min(unknown)}. Choose from {', '.join(ALL)}.")
# An installed copy has its bytecode, whatever PYTHONDONTWRITEBYTECODE says.
compileall.compile_dir(Path(__file__).parent.parent / "tgcview", quiet=1)
missed = False
for name in sys.argv[1:] or ALL:
    for result in import_module(f"benchmarks.{name}").run():
        missed |= result.missed
        verdict = (
            ""
            if result.target is None
            else f"{'MISSED' if result.missed else 'ok'}, at most {result.target:g}"
        )
        print(
            f"{result.name:50}{result.measured:8.2f} {result.unit:16}{verdict:24}{result.detail}", flush=True
        )
sys.exit(missed)
