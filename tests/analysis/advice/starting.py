"""Checks the stated constraints, and the edits, by starting a real JVM."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from random import Random

import psutil

from tests.analysis.advice import generated
from tests.analysis.advice.generated import Trial
from tests.analysis.advice.settings import GIB, Machine

_COMPLAINT = re.compile(r"warning|deprecated|must be|JVM[A-Z0-9]{2,4}\d{3}[WE]", re.I)


class RealJvm:
    """Each check yields what is wrong."""

    def __init__(self, java: str) -> None:
        self.java, self.starts, self.refusals = java, 0, 0
        text = subprocess.run([java, "-version"], capture_output=True, text=True, check=True).stderr
        self.family = "openj9" if "OpenJ9" in text else "hotspot"
        self.release = int(re.findall(r'version "(?:1\.)?(\d+)', text)[0])

    def machine(self, random: Random) -> Machine:
        """HotSpot can be told its memory and CPUs. Metronome counts the real CPUs."""
        if self.family == "openj9":
            cpus = len(psutil.Process().cpu_affinity())
            return Machine(self.family, self.release, cpus, psutil.virtual_memory().total)
        return Machine(self.family, self.release, random.choice([1, 2, 8]), random.choice([1, 2]) * GIB)

    def start(self, machine: Machine, options: Sequence[str]) -> tuple[bool, str]:
        told = [
            f"-XX:ActiveProcessorCount={machine.cpus}",
            f"-XX:MaxRAM={machine.memory_bytes}",
            "-XX:-UsePerfData",
        ]
        if self.family == "openj9":
            told = ["-Xint", "-Xdump:none", "-Dcom.ibm.tools.attach.enable=no"]
        command = [self.java, *told, *options, "-version"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        self.starts += 1
        self.refusals += done.returncode != 0
        return done.returncode == 0, done.stdout + done.stderr

    def constraints(self, random: Random, count: int) -> Iterator[str]:
        """Half of the sets are ones that the constraints accept."""
        for place in range(count):
            machine = self.machine(random)
            while (
                bool(why := generated.refusal(machine, options := generated.any_options(random, machine)))
                != place % 2
            ):
                pass
            started, output = self.start(machine, options)
            if started == bool(why):
                yield f"{machine} {' '.join(options)}\n  expected: {why or 'a start'}\n  got: {output[:200]}"

    def edits(self, random: Random, count: int) -> Iterator[str]:
        for _ in range(count):
            while not (trial := generated.trial(random, self.machine(random))).edits:
                pass
            yield from self._edited(trial)

    def every_setting(self, collectors: Sequence[str]) -> Iterator[str]:
        """Each on its own, with each collector. Edits that turn out the same are started once."""
        machine, seen = self.machine(Random(0)), set()
        if self.family == "hotspot":
            machine = Machine(self.family, self.release, 8, 2 * GIB)
        for collector in collectors:
            options = [*collector.split(), "-Xmx256m"]
            if generated.refusal(machine, options):
                continue
            sights = (
                generated.SIGHTS if self.family == "hotspot" and self.release > 8 else generated.SIGHTS[:1]
            )
            for sight in sights:
                for intent in generated.every_setting(256 << 20):
                    trial = Trial(machine, options, sight, [(intent,)])
                    if not generated.unseen(trial) and (
                        generated.could_be_wanted(trial, intent)
                        and (key := (collector, *trial.edits)) not in seen
                    ):
                        seen.add(key)
                        yield from self._edited(trial)

    def _edited(self, trial: Trial) -> Iterator[str]:
        options = generated.applied(trial.options, trial.edits)
        started, output = self.start(trial.machine, options)
        new = _complaints(output)
        if started and new:
            new -= _complaints(self.start(trial.machine, trial.options)[1])
        if new or not started:
            yield f"{trial}\n  edited to: {' '.join(options)}\n  got: {new or output[:200]}"


def _complaints(output: str) -> set[str]:
    return {re.sub(r"\[.*\]|\d+", "", line) for line in output.splitlines() if _COMPLAINT.search(line)}
