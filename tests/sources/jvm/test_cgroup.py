import pytest

from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.snapshot import Snapshot, Status
from tgcview.events.vm import HeapSample, ProcessSample, VmInfo
from tgcview.panels import cpu
from tgcview.sources.jvm.cgroup import Cgroup

MIB = 1 << 20
V2 = {
    "all/pod/memory.max": 512 * MIB,
    "all/pod/memory.current": 500 * MIB,
    "all/pod/memory.stat": f"file {390 * MIB}\nshmem {300 * MIB}\nactive_file {60 * MIB}\n"
    f"inactive_file {30 * MIB}\nslab_reclaimable {10 * MIB}\nslab_unreclaimable {5 * MIB}",
    "all/pod/cpu.max": "max 100000",
    "all/pod/app/memory.max": "max",
    "all/pod/app/memory.current": 1,
    "all/pod/app/memory.events": "oom 3\noom_kill 2",
    "all/pod/app/cpu.max": "150000 100000",
    "all/pod/app/cpu.stat": "usage_usec 9\nnr_periods 40\nnr_throttled 10",
}
V1 = {
    "mem/memory.limit_in_bytes": 512 * MIB,
    "mem/memory.usage_in_bytes": 500 * MIB,
    "mem/memory.stat": f"inactive_file 1\nactive_file 1\ntotal_cache {400 * MIB}\ntotal_shmem {300 * MIB}\n"
    f"total_inactive_file {30 * MIB}\ntotal_active_file {70 * MIB}",
    "mem/memory.oom_control": "oom_kill_disable 0\nunder_oom 0\noom_kill 2",
    "cpu/docker/abc/cpu.cfs_quota_us": 150000,
    "cpu/docker/abc/cpu.cfs_period_us": 100000,
    "cpu/docker/abc/cpu.stat": "nr_periods 40\nnr_throttled 10",
    "cpu/cpu.cfs_quota_us": -1,
    "cpu/cpu.cfs_period_us": 100000,
}
MOUNTS = """\
30 25 0:26 / {0}/all rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate
31 25 0:27 / {0}/set rw - cgroup cgroup rw,cpuset
32 25 0:28 / {0}/cpu rw - cgroup cgroup rw,cpu,cpuacct
33 25 0:29 /docker/abc {0}/mem ro master:9 - cgroup cgroup rw,memory
"""


def cgroup(folder, groups, files):
    for name, text in {**files, "7/cgroup": groups, "self/mountinfo": MOUNTS.format(folder)}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")
    return Cgroup(7, folder)


@pytest.mark.parametrize(
    ("groups", "files"),
    [("0::/pod/app", V2), ("5:cpuset:/\n4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/", V1)],
)
def test_both_versions_give_the_tightest_limits_and_count_tmpfs_but_no_reclaimable_cache(
    tmp_path, groups, files
):
    group = cgroup(tmp_path, groups, files)
    assert (group.memory_limit_bytes(), group.used_bytes(), group.oom_kills()) == (512 * MIB, 400 * MIB, 2)
    assert (group.cpus(), group.periods()) == (1.5, (40, 10))


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("4:memory:/docker/abc", V1 | {"mem/memory.limit_in_bytes": 9223372036854771712}),
        ("0::/../pod/app", V2),
        ("", {}),
    ],
)
def test_a_group_without_limits_or_out_of_sight_gives_no_figures(tmp_path, groups, files):
    group = cgroup(tmp_path, groups, files)
    assert (group.memory_limit_bytes(), group.used_bytes(), group.cpus(), group.periods()) == (None,) * 4


def test_a_sidecar_in_its_own_namespace_reads_the_group_that_the_jvm_has_mounted(tmp_path):
    files = {name.replace("all/pod/", "7/root/sys/cg roup/"): text for name, text in V2.items()}
    assert cgroup(tmp_path, "0::/../app", files).is_hidden
    files["7/mountinfo"] = r"9 8 0:26 /../app /sys/cg\040roup ro - cgroup2 cgroup rw"
    group = cgroup(tmp_path, "0::/../app", files)
    assert (group.memory_limit_bytes(), group.used_bytes(), group.is_hidden) == (512 * MIB, 400 * MIB, False)


def test_under_a_mount_from_above_its_namespace_the_group_is_found_by_its_members(tmp_path):
    others = {"all/other/app/cgroup.procs": 77, "all/other/app/memory.max": MIB}
    cgroup(tmp_path, "0::/../app", V2 | others | {"all/pod/app/cgroup.procs": "3\n7"})
    (tmp_path / "self/mountinfo").write_text(f"9 8 0:26 /../.. {tmp_path}/all ro - cgroup2 cgroup rw\n")
    group = Cgroup(7, tmp_path)
    assert (group.memory_limit_bytes(), group.cpus()) == (512 * MIB, 1.5)


def test_use_is_unknown_where_the_cache_is(tmp_path):
    assert cgroup(tmp_path, "0::/pod/app", V2 | {"all/pod/memory.stat": ""}).used_bytes() is None


def test_mapped_files_are_not_native_memory():
    def findings(private_mib):
        analyser = Analyser(Span())
        vm = VmInfo("hotspot", max_heap_bytes=1000 * MIB, container_limit_bytes=2000 * MIB)
        sample = ProcessSample(1, rss_bytes=2500 * MIB, private_bytes=private_mib * MIB)
        analyser.add(0, [vm, HeapSample(1, 100 * MIB, 500 * MIB), sample])
        return [finding.id for finding in analyser.snapshot(Status("jvm")).findings]

    assert (findings(700), findings(1700)) == ([], ["container-limit"])


def test_the_cpu_pane_measures_the_jvm_against_its_container():
    vm = VmInfo("hotspot", cpus=16, container_cpus=2, container_limit_bytes=512 * MIB)
    sample = ProcessSample(0, cpu_percent=10, container_used_bytes=500 * MIB, throttled_percent=40)
    bars = cpu.build(Snapshot(Status("jvm"), vm=vm, process=(sample,))).overview[0]
    assert [bar.text for bar in bars.rows] == ["10% of all CPUs", "1.60 / 2", "▲ 40%", "▲ 500 MiB / 512 MiB"]
