"""Diagnoses Shop.java on a real JVM, and puts the start of the answer into the README: `make screenshot`."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tgcview import atomic

README = Path(__file__).parent.parent / "README.md"
_EXAMPLE = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)
_WARM_UP_S = 10


def diagnosis() -> str:
    """The command, and the report as far as its culprits go."""
    with tempfile.TemporaryDirectory() as classes:
        subprocess.run(["javac", "-d", classes, Path(__file__).with_name("Shop.java")], check=True)
        with subprocess.Popen(["java", "-Xmx512m", "-XX:+UseG1GC", "-cp", classes, "Shop"]) as shop:
            try:
                time.sleep(_WARM_UP_S)
                words = ["diagnose", str(shop.pid), "--yes"]
                report = subprocess.check_output([sys.executable, "-m", "tgcview", *words], text=True)
            finally:
                shop.terminate()
    heading, culprits, *_ = re.split(r"^(?=── )", report, flags=re.MULTILINE)
    return f"$ tgcview {' '.join(words)}\n{heading}{culprits.rstrip()}\n…\n"


if __name__ == "__main__":
    before, after = _EXAMPLE.split(README.read_text(encoding="utf-8"), maxsplit=1)
    atomic.write(README, [before, diagnosis(), after])
