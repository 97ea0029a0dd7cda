"""Samples in reports: the top sites, the flame graph and folded stacks."""

import json
import re
from pathlib import Path
from random import Random

import pytest

import tgcview
from tests.analysis.rules.made import pause, quiet, snapshot, vm
from tests.samples import COPIES, MIB, RUN, SPINS, allocating, samples
from tgcview import reports
from tgcview.errors import TgcviewError
from tgcview.panels import table
from tgcview.panels.profile.flame import MAX_BOXES
from tgcview.session.request import Request
from tgcview.widgets.draw import plain

OLD_RECORDING = Path(__file__).parent.parent / "data" / "recordings" / "version-1-second.rec"
SPINNING = samples("cpu", [("calculator", SPINS, 300)])
HOSTILE = "app.<script>a;b c\n\x1b[2J.run(X.java:1)"


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_report_names_the_top_sites_and_the_hot_methods(format):
    text = reports.render(snapshot(*quiet(), allocating(), SPINNING), format)
    assert re.search(
        r"Who allocates.*com\.shop\.Pages\.render.{0,60}80%.*Hot methods.*Prices\.spin", text, re.S
    )
    assert text.count('aria-label="Flame graph"') == 2 * (format == "html")


def test_a_box_is_as_wide_as_its_bytes():
    html = reports.render(snapshot(allocating()), "html")
    found = re.findall(r'<g class="(\w+)"><title>([\w.]+): [^<]*</title><rect [^>]*width="([\d.]+)"', html)
    boxes = {name: (kind, float(width)) for kind, name, width in found}
    assert (boxes["com.shop.Pages.render"], boxes["com.shop.Orders.parse"]) == (("own", 799), ("own", 199))
    assert boxes["java.util.Arrays.copyOf"] == ("other", 799)


def test_a_flame_graph_of_very_many_deep_stacks_stays_small():
    random = Random(1)
    rows = [("t", tuple(f"app.C.m{random.randrange(3)}" for _ in range(90)), 1) for _ in range(400)]
    html = reports.render(snapshot(samples("cpu", rows)), "html")
    assert 100 < html.count("<rect x=") <= MAX_BOXES and len(html) < 600_000


def test_folded_stacks_begin_at_the_outermost_frame_and_are_weighed_by_bytes():
    both = snapshot(allocating(), SPINNING)
    outer = "java.lang.Thread.run;com.shop.Worker.run"
    assert reports.render(both, "collapsed").splitlines() == [
        f"{outer};com.shop.Orders.parse;byte[] {2000 * MIB}",
        f"{outer};com.shop.Pages.render;java.util.Arrays.copyOf;byte[] {8000 * MIB}",
    ]
    cpu = f"{outer};com.shop.Prices.spin;java.lang.StrictMath.sin 300\n"
    assert (
        reports.render(both, "collapsed", profile="cpu")
        == reports.render(snapshot(SPINNING), "collapsed")
        == cpu
    )


@pytest.mark.parametrize(
    ("events", "format", "profile", "words"),
    [
        (quiet(), "collapsed", None, "need samples"),
        ([SPINNING], "collapsed", "allocation", "--profile cpu"),
        ([SPINNING], "collapsed", "wall", "not a profile"),
        ([SPINNING], "json", "cpu", "--format collapsed"),
    ],
)
def test_folded_stacks_that_cannot_be_written_say_why(events, format, profile, words):
    with pytest.raises(TgcviewError, match=words):
        reports.render(snapshot(*events), format, profile=profile)


def test_a_frames_name_stays_text_and_one_frame():
    seen = snapshot(samples("allocation", [("<b>t\x1b", (HOSTILE, *RUN), 50, MIB, "<i>x y")]))
    (line,) = reports.render(seen, "collapsed").splitlines()
    assert (line.count(";"), line.count(" "), line.isprintable()) == (3, 1, True)
    html, text = reports.render(seen, "html"), reports.render(seen, "text")
    assert "&lt;script&gt;" in html and not re.search("<script|<b>t|<i>x|\x1b", html) and "\x1b" not in text


@pytest.mark.parametrize("family", ["hotspot", "openj9"])
@pytest.mark.parametrize("pauses", [[], quiet()], ids=["alone", "with a log"])
def test_the_allocation_pane_shows_the_top_sites(family, pauses):
    content = table.named("allocation").content(snapshot(vm(family=family), *pauses, allocating()))
    assert not content.empty and re.search(r"1,000 samples\nPages.render .* 80%", plain(content.overview, 50))


def test_with_threads_alone_a_report_says_what_would_add_the_stacks():
    counted = samples("allocation", [("feeder", (), 0, 900 * MIB)], lacks="The agent adds the stacks.")
    text = reports.render(snapshot(counted), "html")
    assert "feeder" in text and "The agent adds the stacks." in text and "Flame graph" not in text
    assert reports.render(snapshot(counted), "collapsed") == f"[feeder] {900 * MIB}\n"


def test_a_recording_with_only_hot_methods_still_has_its_profile():
    report = json.loads(tgcview.report(OLD_RECORDING, format="json"))
    running = sum(thread["running"] for thread in report["hot_methods"]["threads"])
    assert report["profile"]["cpu"]["samples"] == running > 0 and report["profile"]["simulated"]
    assert report["profile"]["cpu"]["threads"][0]["samples"] == max(
        t["running"] for t in report["hot_methods"]["threads"]
    )


def test_the_simulated_vms_samples_add_up_to_its_heaps_figures_and_come_back_from_a_recording(tmp_path):
    live, _ = Request(["sim"], duration="4s", record=tmp_path / "run.rec").read()
    report = json.loads(reports.render(live, "json"))
    made, (site, *_) = report["profile"]["allocation"], report["culprits"]
    assert made["bytes"] == pytest.approx(report["summary"]["allocated_bytes"], rel=0.1)
    assert (site["kind"], site["name"], site["thread"][:5]) == ("allocation", "shop.Request.<init>", "http-")
    assert report["profile"]["cpu"]["samples"] == sum(
        each["running"] for each in report["hot_methods"]["threads"]
    )
    assert json.loads(tgcview.report(tmp_path / "run.rec", format="json"))["profile"] == report["profile"]


def test_a_site_is_shown_once_when_a_finding_names_it():
    text = reports.render(snapshot(*(pause(at, ms=200) for at in range(1, 41)), allocating()), "text")
    assert text.count(f"▶ {COPIES[1]}") == 1
