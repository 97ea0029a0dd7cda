"""Runs a program that has a problem, and runs it again with the options that its finding advises.

    nice -n -10 python -m scripts.advice.remedies JDK_HOME...

cases.csv has the runs, and those for a JVM that is not given are left out. It prints a Markdown table. The exit
status is 1 if a finding or its options are missing, or if the problem is not at least a tenth smaller.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from statistics import median

from scripts.advice import running
from scripts.advice.cases import CASES, Case
from scripts.advice.running import Jvm

_SMALLER = 0.9


def tried(case: Case, jvm: Jvm, classes: Path, repeats: int) -> tuple[bool, str]:
    """Whether the advice helped, and the last cells of its row."""

    def run(options: list[str]) -> running.Outcome:
        return running.run(jvm, options, case.steps, case.way, classes)

    options = case.options.split()
    first = run(options)
    edit = next((each["options"] for each in first.report["findings"] if each["id"] == case.finding), None)
    if not edit:
        return False, f"none, among {[each['id'] for each in first.report['findings']]} | |"
    edited = [each for each in options if each not in edit["remove"]] + edit["add"]
    befores, afters = [case.measured(first)], [case.measured(run(edited))]
    # In turns, so that a change in the machine's load falls on both.
    for _ in range(repeats - 1):
        befores.append(case.measured(run(options)))
        afters.append(case.measured(run(edited)))
    before, after = median(befores), median(afters)
    change = " ".join(edit["add"]) or f"without {' '.join(edit['remove'])}"
    return after < _SMALLER * before, f"`{change}` | {before:,.0f} | {after:,.0f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", nargs="+", type=Path)
    parser.add_argument("--only", default=".*", help="a pattern for the names of the cases")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    arguments = parser.parse_args()
    jvms = {jvm.name: jvm for jvm in map(running.identified, arguments.homes)}
    failed = 0
    print("| Case | Finding | JVM | Measure | Advice | Before | After | |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as classes:
        running.compile_into(Path(classes))
        for case in CASES:
            if case.jvm in jvms and re.fullmatch(arguments.only, case.name):
                helped, cells = tried(case, jvms[case.jvm], Path(classes), arguments.repeats)
                failed += not helped
                verdict = "smaller" if helped else "FAILED"
                print(
                    "",
                    case.name,
                    case.finding,
                    case.jvm,
                    case.measure,
                    cells,
                    verdict,
                    "",
                    sep=" | ",
                    flush=True,
                )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
