"""What `jfr print` says of a recording. `python -m tests.flight_oracle JAVA_HOME COLLECTOR NAME` makes a fixture."""

import gzip
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

DATA = Path(__file__).parent / "data" / "flight"
_KINDS = {
    "jdk.ExecutionSample": "cpu",
    "jdk.ObjectAllocationSample": "allocation",
    "jdk.ObjectAllocationInNewTLAB": "tlab",
    "jdk.ObjectAllocationOutsideTLAB": "tlab",
}


def printed(jfr, recording):
    """Pauses, the heap's use, and for each kind of sample the count and bytes of each thread, class and stack."""
    names = ",".join([*_KINDS, "jdk.GCPhasePause", "jdk.GCHeapSummary"])
    text = subprocess.check_output(
        [jfr, "print", "--json", "--stack-depth", "2048", "--events", names, recording]
    )
    pauses, used, counts, sizes = [], {}, Counter(), Counter()
    for event in json.loads(text)["recording"]["events"]:
        values = event["values"]
        if kind := _KINDS.get(event["type"]):
            counts[key := (kind, *_sample(values))] += 1
            sizes[key] += values.get("weight") or values.get("tlabSize") or values.get("allocationSize") or 0
        elif event["type"] == "jdk.GCPhasePause":
            pauses.append((values["startTime"], values["gcId"], 1000 * float(values["duration"][2:-1])))
        else:
            used[f"{values['gcId']} {values['when']}"] = values["heapUsed"]
    return {"pauses": sorted(pauses), "used": used, "samples": [(*k, counts[k], sizes[k]) for k in counts]}


def _sample(values):
    thread, trace = values.get("eventThread") or values["sampledThread"], values["stackTrace"] or {}
    frames = [
        f"{_plain(each['method']['type']['name'])}.{each['method']['name']}:{max(0, each['lineNumber'])}"
        for each in trace.get("frames", ())
        if not each["method"]["hidden"]
    ]
    allocated = values.get("objectClass")
    stack = " ".join(frames + ["..."] * trace.get("truncated", False))
    return thread["javaName"] or "(virtual threads)", allocated and _plain(allocated["name"]), stack


def _plain(name):
    return re.sub(r"(?<=\$\$Lambda).*|[+./]0x[0-9a-f]{8}[0-9a-f./]*", "", name).replace("/", ".")


def _make(home, collector, name):
    source = Path(__file__).with_name("java") / "Recorded.java"
    options = ["-Xmx48m", f"-XX:+Use{collector}GC", "-XX:FlightRecorderOptions=repository=repository"]
    options += [] if name.startswith("8") else ["-Xlog:gc*:gc.log:time,uptime,level,tags"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_call([f"{home}/bin/javac", "-d", folder, source])
        command = [f"{home}/bin/java", *options, "-Ddb.password=hunter2", "Recorded", "--token", "s3cret"]
        subprocess.check_call(command, cwd=folder, env={"TZ": "Asia/Kolkata"})
        Path(folder, "printed").write_text(json.dumps(printed(f"{home}/bin/jfr", Path(folder, "whole.jfr"))))
        kept = {"whole.jfr": "jfr", "printed": "json", "gc.log": "log", "unfinished.jfr": "unfinished.jfr"}
        for file, suffix in kept.items():
            if (path := Path(folder, file)).exists():
                (DATA / f"{name}.{suffix}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))


if __name__ == "__main__":
    _make(*sys.argv[1:])
