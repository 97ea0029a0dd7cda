import pytest

from tests.ti.jvmti.support import fails_with, small
from tgcview.errors import TgcviewError
from tgcview.ti.jvmti import Code, DestroyResult, Persistence, events
from tgcview.vm.tooling.shared_cache import FOLDER


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / FOLDER


def compiled_in_a_run(option):
    watched = small(options=option)
    heard = watched.listen(events.CompilingEnd)
    watched.run(0.6).vm.shut_down()
    return len(heard)


def names(env, **arguments):
    return [(info.name, info.is_persistent) for info in env.iterate_shared_caches(**arguments)]


def test_a_second_run_finds_its_methods_compiled_and_the_cache_fuller():
    watched = small(options="-Xshareclasses:name=a").run(0.01)
    (before,) = watched.env.iterate_shared_caches()
    assert compiled_in_a_run("-Xshareclasses:name=a") > 0 == compiled_in_a_run("-Xshareclasses:name=a")
    (after,) = watched.env.iterate_shared_caches()
    assert after.free_bytes < before.free_bytes < before.cache_size
    assert before.last_detach is None and after.last_detach


def test_a_cache_is_destroyed_by_name_and_persistence_and_nothing_else_is_touched(tmp_path, folder):
    for option in ("name=a", "name=a,nonpersistent", "name=b"):
        small(options=f"-Xshareclasses:{option}").vm.shut_down()
    others = [tmp_path / "C290M21F1A64P_a_G45L00", folder / "notes.txt"]
    for path in others:
        path.write_text("not ours")
    env = small().run(0.01).env
    assert names(env) == [("a", False), ("a", True), ("b", True)]
    env.destroy_shared_cache("a")
    assert names(env) == [("a", False), ("b", True)]
    env.destroy_shared_cache("a", persistence=Persistence.NONPERSISTENT)
    assert names(env) == [("b", True)] and all(path.exists() for path in others)
    for wrong in ({"name": "../b"}, {"persistence": 9}):
        with fails_with(Code.ILLEGAL_ARGUMENT):
            env.destroy_shared_cache(**wrong)


def test_the_cache_in_use_stays_and_its_older_generations_go(tmp_path):
    env = small(options=f"-Xshareclasses:cacheDir={tmp_path}/mine").run(0.01).env
    (tmp_path / "mine" / FOLDER / "sharedcc.persistent.G1.json").write_text("old")
    assert [info.is_compatible for info in env.iterate_shared_caches()] == [False, True]
    assert names(env, use_command_line_values=False) == []
    for result in (DestroyResult.FAILED_CURRENT_GENERATION, DestroyResult.DESTROYED_NONE):
        with fails_with(Code.INTERNAL) as caught:
            env.destroy_shared_cache()
        assert caught.value.result is result


def test_a_corrupt_cache_is_listed_as_such_and_starts_again(folder):
    folder.mkdir()
    (folder / "a.persistent.G2.json").write_bytes(b'{"classes": [\xff')
    env = small().run(0.01).env
    assert next(env.iterate_shared_caches()).is_corrupt
    small(options="-Xshareclasses:name=a").run(0.01)
    assert not next(env.iterate_shared_caches()).is_corrupt
    with fails_with(Code.UNSUPPORTED_VERSION):
        env.iterate_shared_caches(version=2)
    with fails_with(Code.ILLEGAL_ARGUMENT):
        env.iterate_shared_caches(flags=1)


def test_a_name_cannot_leave_the_folder():
    with pytest.raises(TgcviewError, match="takes name="):
        small(options="-Xshareclasses:name=../a")
