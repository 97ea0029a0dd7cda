import pytest

from tests import logs
from tests.corpus import CORPUS, DATA, needs_corpus

PROBLEMS = CORPUS / "openj9" / "problems"


def severities(*sources, **options):
    return {finding["id"]: finding["severity"] for finding in logs.report(*sources, **options)["findings"]}


def problem(name):
    return severities(next(PROBLEMS.glob(f"{name}.xml*")))


@needs_corpus
def test_a_healthy_run_has_no_finding():
    assert problem("healthy") == {}


@needs_corpus
@pytest.mark.parametrize("name", ["batches", "warmup", "warmup-growing-heap"])
def test_what_only_looks_like_a_leak_is_none(name):
    assert "leak" not in problem(f"{name}-not-a-leak")


@needs_corpus
def test_a_leak_is_suspected_before_a_global_collection_and_a_warning_after():
    assert (problem("leak-before-first-global")["leak"], problem("leak")["leak"]) == ("info", "warning")


@needs_corpus
@pytest.mark.parametrize("name", ["premature-tenuring", "explicit-gc", "fragmentation"])
def test_each_problem_has_its_own_finding_first_and_no_other_cause(name):
    found = problem(name)
    assert next(iter(found.items())) == (name, "warning") and found.keys() <= {name, "gc-overhead"}


@needs_corpus
def test_no_public_log_has_a_leak_or_a_full_heap():
    for path in (CORPUS / "public").glob("vgc-*"):
        assert severities(path).keys().isdisjoint({"leak", "heap-exhausted"}), path


def test_a_leak_that_ends_in_an_error_is_not_blamed_on_the_nursery():
    found = severities(DATA / "leak-to-oom.xml.gz")
    assert list(found.items())[:2] == [("heap-exhausted", "critical"), ("leak", "critical")]
    assert "premature-tenuring" not in found


@pytest.mark.parametrize(
    ("workload", "seed", "duration", "options"),
    [
        ("leak", 1, "3s", "-Xmx64m"),
        ("leak", 2, "2500ms", "-Xmx64m -Xgcpolicy:optthruput"),
        ("leak", 3, "7s", "-Xmx160m -Xgcpolicy:balanced"),
        ("warmup", 4, "7s", "-Xmx192m"),
        ("warmup", 5, "7s", "-Xmx256m -Xgcpolicy:balanced"),
        ("batch", 6, "7s", "-Xmx96m"),
        ("batch", 7, "7s", "-Xmx192m -Xgcpolicy:optthruput"),
    ],
)
def test_on_the_simulated_vm_only_the_leak_leaks(workload, seed, duration, options):
    found = severities(
        f"sim:{workload}", seed=seed, duration=duration, vm_options=["-Xtgc:terse", *options.split()]
    )
    assert (found.get("leak", "info") != "info") == (workload == "leak")
