"""Starts real JVMs, to check the tests' statement of their constraints and that advice keeps to them.

    python -m scripts.advice.starts JDK_HOME...

The exit status is 1 if a JVM starts or refuses against the statement, or refuses or warns about an edit.
"""

import argparse
import sys
from itertools import chain
from pathlib import Path
from random import Random

from tests.analysis.advice import generated, openj9_vm
from tests.analysis.advice.starting import RealJvm


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=150, help="of option sets, and of edited ones")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    wrong = 0
    for home in arguments.homes:
        jvm, random = RealJvm(str(home / "bin" / "java")), Random(arguments.seed)
        policies = [f"-Xgcpolicy:{name} -Xverbosegclog:/dev/null" for name in openj9_vm.POLICIES]
        collectors = policies if jvm.family == "openj9" else sorted(set(generated.COLLECTORS))
        count = arguments.count
        faults = list(
            chain(jvm.constraints(random, count), jvm.edits(random, count), jvm.every_setting(collectors))
        )
        tally = f"{jvm.starts} starts, {jvm.refusals} of them refused, {len(faults)} wrong"
        print(*faults, f"{jvm.family} {jvm.release}: {tally}", sep="\n", flush=True)
        wrong += len(faults)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
