"""From the command to the report on a heap dump, against the time that HotSpot took to write it.

HEAP_MILLIONS adds a larger heap, which needs 55 MB of disk and 100 MB of memory for each million objects.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.reading import measure
from benchmarks.result import Result

_BASE_MIB = 100


def run() -> list[Result]:
    ratio, own_s, each, objects = _case("BigHeap", 10, "BigHeap.CUSTOMERS", 3)
    results = [
        Result("10 million objects, time", ratio, 4, "× the dump", f"{own_s:.1f} s"),
        Result(
            "10 million objects, memory", each, 64, "bytes each", f"over {_BASE_MIB} MiB; {objects:,} objects"
        ),
    ]
    ratio, chain_s, each, _ = _case("Chain", 10, "Chain.FIRST", 1)
    results.append(
        Result(
            "A chain 10 million long, time", ratio, 4, "× the dump", f"{chain_s:.1f} s, {each:.0f} bytes each"
        )
    )
    if millions := int(os.environ.get("HEAP_MILLIONS", 0)):
        _, large_s, each, many = _case("BigHeap", millions, "BigHeap.CUSTOMERS", 1)
        results += [
            Result(
                f"{millions} million, time for each object",
                large_s / many / (own_s / objects),
                1.5,
                "× 10 million",
                f"{large_s:.0f} s",
            ),
            Result(f"{millions} million, memory", each, 64, "bytes each", f"{many:,} objects"),
        ]
    return results


def _case(program: str, millions: int, holder: str, repeats: int) -> tuple[float, float, float, int]:
    """The median ratio and seconds, the most bytes for each object, and the objects."""
    command = [
        "java",
        f"-Xmx{500 + 80 * millions}m",
        str(Path(__file__).with_name(f"{program}.java")),
        str(millions),
    ]
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(command, stdout=subprocess.PIPE) as jvm:
        dump, output, pairs = Path(folder, "heap.hprof"), Path(folder, "report.json"), []
        try:
            assert jvm.stdout and jvm.stdout.readline()
            for _ in range(repeats):
                dump.unlink(missing_ok=True)
                pairs.append((_write(jvm.pid, dump), *measure("-m", "tgcview", "report", dump, "-o", output)))
        finally:
            jvm.kill()
        report = json.loads(output.read_text(encoding="utf-8"))
    if holder not in report["culprits"][0]["path"]:
        raise AssertionError(f"The largest holder is {report['culprits'][0]['path']}.")
    objects = report["heap"]["objects"]
    each = (max(mib for _, _, mib in pairs) - _BASE_MIB) * 2**20 / objects
    return median(own / wrote for wrote, own, _ in pairs), median(own for _, own, _ in pairs), each, objects


def _write(pid: int, dump: Path) -> float:
    """The JVM's own figure, which leaves out the start of jcmd."""
    said = subprocess.check_output(["jcmd", str(pid), "GC.heap_dump", dump], text=True)
    return float(said.rpartition(" in ")[2].split()[0])
