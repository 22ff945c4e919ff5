"""What a node lets a container use, with cgroups and by polling."""

import re
import shlex
from pathlib import Path

import pytest

from support.cluster import wait_for
from support.master import Master, launch_context, prepare_for_masters

NODE = "yarn.nodemanager."
STRICT = NODE + "linux-container-executor.cgroups.strict-resource-usage"


def python(code):
    return f"python3 -c {shlex.quote(code)}"


def hold(megabytes, then="time.sleep(600)"):
    return python(f"import os, time\nheld = b'x' * ({megabytes} << 20)\nprint(flush=True)\n{then}")


def start(cluster, way, **settings):
    prepare_for_masters(cluster)
    cluster.yarn |= {
        "yarn.scheduler.minimum-allocation-mb": 64,
        NODE + "container-monitor.interval-ms": 50,
        "heddle.node.cgroups.enabled": way == "cgroups",
        **settings,
    }
    cluster.start()
    if way == "cgroups" and "run in cgroups" not in cluster.daemons[-1].log():
        pytest.skip("this account may not make cgroups here")
    return Master(cluster)


def launch(master, script, memory=128, vcores=1):
    container = master.grant(memory=memory, vcores=vcores)
    master.launch(container, launch_context(script))
    return container


def cgroup_files(container, controller):
    """Of a container that has printed /proc/self/cgroup."""
    groups = dict(line.split(":")[1:] for line in container.wait_for_output().splitlines())
    mounted = next((names for names in groups if controller in names.split(",")), "")
    folder = Path("/sys/fs/cgroup", mounted, groups[mounted].lstrip("/"))
    assert folder.name == container.name
    return folder


def cpu_bounds(container):
    """Its weight, where a usual group has 1, and the cores that it may use."""
    folder = cgroup_files(container, "cpu")
    if (folder / "cpu.max").exists():
        quota, period = (folder / "cpu.max").read_text().replace("max", "-1").split()
        weight = int((folder / "cpu.weight").read_text()) / 100
    else:
        quota, period = ((folder / f"cpu.cfs_{x}_us").read_text() for x in ("quota", "period"))
        weight = int((folder / "cpu.shares").read_text()) / 1024
    return weight, int(quota) / int(period) if int(quota) > 0 else None


both_ways = pytest.mark.parametrize("way", ["cgroups", "polling"])


@both_ways
def test_memory_that_a_child_holds_kills_the_container(cluster, way):
    master = start(cluster, way)
    modest = launch(master, hold(30))
    # The child leaves the session and its parent, and the main process would go on without it.
    greedy = launch(master, f"(setsid {hold(300)} &); sleep 600")
    status = master.wait(greedy)
    assert status.exit_status == -104
    peak = re.search(r"(\d+) MB of 128 MB physical memory used", status.diagnostics)
    assert 128 <= int(peak[1]) < 350
    assert not cluster.processes_inside(greedy.work)

    modest.wait_for_output()
    master.stop(modest)
    assert master.wait(modest).exit_status == -105


@both_ways
def test_memory_of_several_processes_is_added_up(cluster, way):
    master = start(cluster, way)
    container = launch(master, f"for n in 1 2 3; do {hold(60)} & done; sleep 600")
    assert master.wait(container).exit_status == -104


@both_ways
def test_memory_counts_after_a_programs_first_thread_has_ended(cluster, way):
    code = """import ctypes, os, threading, time
def work():
    while ") Z " not in open(f"/proc/{os.getpid()}/stat").read():
        time.sleep(0.01)
    held = b"x" * (300 << 20)
    time.sleep(600)
threading.Thread(target=work).start()
ctypes.CDLL(None).pthread_exit(None)"""
    master = start(cluster, way)
    assert master.wait(launch(master, python(code))).exit_status == -104


@both_ways
def test_memory_that_processes_share_counts_once(cluster, way):
    master = start(cluster, way)
    container = launch(master, hold(70, "os.fork(); os.fork(); time.sleep(1.5)"))
    status = master.wait(container)
    assert (status.exit_status, status.diagnostics) == (0, "")


def test_a_kill_by_the_kernel_is_reported_though_the_command_ends_well(cluster):
    master = start(cluster, "cgroups", **{NODE + "container-monitor.interval-ms": 600_000})
    assert master.wait(launch(master, f"{hold(300)}; true")).exit_status == -104


@both_ways
def test_a_site_can_turn_the_check_off(cluster, way):
    master = start(cluster, way, **{NODE + "pmem-check-enabled": False})
    assert master.wait(launch(master, hold(200, "time.sleep(1)"))).exit_status == 0


@pytest.mark.parametrize(("asked", "status"), [(None, 0), (True, -103)])
def test_virtual_memory_is_checked_only_on_request(cluster, asked, status):
    master = start(cluster, "polling", **{NODE + "vmem-check-enabled": asked})
    reserve = python("import mmap, time; room = mmap.mmap(-1, 1 << 30); time.sleep(2)")
    ended = master.wait(launch(master, reserve))
    assert ended.exit_status == status
    assert ("of 268 MB virtual memory used" in ended.diagnostics) == bool(asked)


@both_ways
def test_a_new_size_takes_effect(cluster, way):
    master = start(cluster, way)
    go = cluster.dir / "go"
    grown = launch(master, f"echo; until [ -e {go} ]; do sleep .02; done; {hold(200)}")
    grown.wait_for_output()
    master.resize(grown, 512, "INCREASE_RESOURCE")
    shrunk = launch(master, hold(200), memory=512)
    shrunk.wait_for_output()
    go.touch()
    wait_for("the memory to be taken", lambda: grown.output() == "\n\n")

    master.resize(shrunk, 128, "DECREASE_RESOURCE")
    status = master.wait(shrunk)
    assert status.exit_status == -104
    assert "of 128 MB physical memory" in status.diagnostics
    master.stop(grown)
    assert master.wait(grown).exit_status == -105


def test_the_cpu_is_shared_by_vcores_and_the_groups_are_removed(cluster):
    master = start(cluster, "cgroups")
    container = launch(master, "cat /proc/self/cgroup; sleep 600", vcores=1)
    assert cpu_bounds(container) == (1, None)
    folder = cgroup_files(container, "memory")
    master.stop(container)
    wait_for("the container's group to go", lambda: not folder.exists())

    folder.parent.rmdir()  # as a service manager may
    assert cgroup_files(launch(master, "cat /proc/self/cgroup; sleep 600"), "memory").exists()
    assert cluster.daemons[-1].stop() == 0
    assert not folder.parent.exists()


def test_a_retry_gets_its_group_again_if_that_was_swept_away(cluster):
    master = start(cluster, "cgroups")
    container = master.grant(memory=128)
    script = f"if [ -e ran ]; then {hold(300)}; fi; touch ran; cat /proc/self/cgroup; exit 1"
    retry = {"retry_policy": "RETRY_ON_ALL_ERRORS", "max_retries": 1, "retry_interval": 3000}
    master.launch(container, launch_context(script) | {"container_retry_context": retry})
    folder = cgroup_files(container, "memory")
    wait_for("the first run's end", lambda: not (folder / "cgroup.procs").read_text())
    folder.rmdir()
    assert master.wait(container).exit_status == -104


def test_the_strict_cpu_limit_follows_the_containers_part_of_the_node(cluster):
    calculator = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
    cluster.capacity["yarn.scheduler.capacity.resource-calculator"] = calculator
    master = start(cluster, "cgroups", **{STRICT: True})
    one, three = (launch(master, "cat /proc/self/cgroup; sleep 600", vcores=n) for n in (1, 3))
    weight, cores = cpu_bounds(one)
    assert weight == 1
    assert cpu_bounds(three) == (3, pytest.approx(3 * cores, rel=0.001))
    assert round(cores * 8) == pytest.approx(cores * 8), "an eighth of the machine's cores"


def test_heartbeats_report_usage(cluster):
    master = start(cluster, "polling")
    container = launch(master, hold(100, "while True: pass"), memory=256)

    def usage():
        return cluster.rest("nodes")["nodes"]["node"][0]["resourceUtilization"]

    wait_for("memory in use", lambda: 100 <= usage()["aggregatedContainersPhysicalMemoryMB"] < 150)
    wait_for("CPU in use", lambda: usage()["containersCPUUsage"] > 0)
    assert usage()["nodePhysicalMemoryMB"] > 100
    master.stop(container)
    wait_for("none in use", lambda: usage()["aggregatedContainersPhysicalMemoryMB"] == 0)
