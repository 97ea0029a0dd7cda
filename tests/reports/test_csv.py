import csv
import io

import pytest

from tests.corpus import DATA, read
from tests.logs import header, logged_durations, pause, pauses, report, written
from tgcview import reports
from tgcview.analysis.snapshot import Window
from tgcview.reports import as_csv
from tgcview.session.request import Request


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_there_is_one_row_for_each_pause_of_the_log(run):
    found = rows(run("report", DATA / "gencon.xml.gz", "--format", "csv")[1])
    assert [float(row["pause_ms"]) for row in found] == logged_durations(read(DATA / "gencon.xml.gz"))


def test_a_row_has_exact_figures_and_leaves_the_unknown_empty(run, tmp_path):
    text = pause(1).replace('total="9000"', 'total="17179869191"')
    text += pause(2, serial=12).replace("<response-info", "<unknown")
    assert run("report", written(tmp_path, "gc.xml", text), "-o", "r.csv") == (0, "", "")
    assert (tmp_path / "r.csv").read_text().splitlines()[1:] == [
        "1,2026-03-01T12:00:01.000,2.0,0.05,minor,scavenge,allocation failure,"
        "17179868191,17179862191,17179869191,1,2.0,",
        "1,2026-03-01T12:00:02.000,2.0,,minor,scavenge,allocation failure,8000,2000,9000,1,2.0,",
    ]


def test_a_log_with_no_wall_clock_has_uptimes(run, tmp_path):
    line = "[1.500s][info][gc] GC(0) Pause Young (Allocation Failure) 9M->1M(20M) 4.000ms\n"
    (row,) = rows(run("report", written(tmp_path, "gc.log", line), "-f", "csv")[1])
    assert (row["time"], row["uptime_s"], row["pause_ms"]) == ("", "1.496", "4.0")


def test_groups_of_quanta_add_up_to_the_summary(run):
    found = rows(run("report", DATA / "metronome.xml.gz", "--format", "csv")[1])
    summary = report(DATA / "metronome.xml.gz")["summary"]
    assert sum(int(row["pauses"]) for row in found) == summary["pause_count"]
    assert sum(float(row["total_ms"]) for row in found) == pytest.approx(summary["pause_total_ms"], abs=0.1)


def test_every_run_is_there_unless_one_is_chosen(run, tmp_path):
    log = written(tmp_path, "gc.xml", header() + pauses(1, 3) + header(100) + pauses(1, 2, shift=100))
    assert [row["run"] for row in rows(run("report", log, "-f", "csv")[1])] == list("11122")
    assert len(rows(run("report", log, "-f", "csv", "--run", "2")[1])) == 2


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "x;=1", "x&#10;=1", "&#9;=1", "x,=1"]
)
def test_no_cell_is_a_formula_however_a_spreadsheet_splits_it(run, tmp_path, name):
    log = written(tmp_path, "gc.xml", pause(1).replace('type="scavenge"', f'type="{name}"'))
    text = run("report", log, "--format", "csv")[1]
    assert name[-1] in rows(text)[0]["what"]
    cells = [cell for mark in ",;" for row in csv.reader(io.StringIO(text), delimiter=mark) for cell in row]
    assert [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))] == []


def test_a_zoomed_view_gives_its_window_a_piece_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(as_csv, "_PIECE", 10)
    _, session = Request([str(written(tmp_path, "gc.xml", header() + pauses(1, 10)))]).read()
    pieces = list(reports.pieces(session.snapshot(window=Window(2.5)), "csv", session))
    assert ([row["pause_ms"] for row in rows("".join(pieces))], len(pieces)) == (["8.0", "9.0", "10.0"], 4)
