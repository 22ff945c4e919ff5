"""A container's life on a real node, as its master sees it."""

import shutil
import zipfile

import pytest

from support.cluster import get_json, wait_for
from support.master import Master, launch_context, local_resource, prepare_for_masters
from support.wire import RemoteError, enum_name

# It leaves the session, loses its parent, and ignores SIGTERM.
RUNAWAY = "(setsid bash -c 'trap \"\" TERM; echo away; exec sleep 600' &); sleep 600"


@pytest.fixture
def master(cluster):
    prepare_for_masters(cluster)
    cluster.start()
    return Master(cluster)


def test_a_container_gets_its_files_and_loses_them_when_it_ends(cluster, master):
    (cluster.dir / "input").write_text("from a file\n")
    with zipfile.ZipFile(cluster.dir / "pack.zip", "w") as archive:
        archive.writestr("inner/été", "from an archive\n")
    resources = {
        "data/input": local_resource(cluster.dir / "input"),
        "pack": local_resource(cluster.dir / "pack.zip", "ARCHIVE", "PRIVATE"),
    }
    container = master.start(
        "cat data/input pack/inner/été; echo $GREETING; pwd; head -c 4 container_tokens",
        resources=resources,
        env={"GREETING": "hello {{CONTAINER_ID}}"},
    )
    assert master.wait(container).exit_status == 0
    assert container.output().splitlines() == [
        "from a file",
        "from an archive",
        f"hello {container.name}",
        str(container.work),
        "HDTS",
    ]
    wait_for("the container's folder to go", lambda: not container.work.exists())
    assert container.work.parent.exists()

    master.finish()
    wait_for("the application's folder to go", lambda: not container.work.parent.exists())
    assert list((container.node.local / "nmPrivate").iterdir()) == []
    assert (container.logs / "launch_container.sh").exists()


@pytest.mark.parametrize("code", [22, 24])
def test_a_failure_gives_the_code_and_stderr_and_spares_the_node(cluster, master, code):
    status = master.wait(master.start(f"echo 'it went wrong' >&2; exit {code}"))
    assert status.exit_status == code
    assert f"non-zero exit code {code}" in status.diagnostics
    assert "it went wrong" in status.diagnostics
    assert master.run("echo fine") == "fine\n"


def test_a_failed_start_gives_its_cause(cluster, master):
    (cluster.dir / "input").touch()
    stale = local_resource(cluster.dir / "input") | {"timestamp": 1}
    remote = stale | {"resource": {"scheme": "hdfs", "file": "/a"}}
    for context, exit_status, cause in [
        ({"resources": {"a": stale}}, -1000, "changed on src filesystem"),
        ({"resources": {"a": remote}}, -1000, "hdfs:/a: the URL names no name node"),
        ({"env": {"not-a-name": "1"}}, 1, "not a valid identifier"),
    ]:
        status = master.wait(master.start("true", **context))
        assert cause in status.diagnostics
        assert status.exit_status == exit_status


def test_a_bad_launch_context_is_refused_and_the_grant_stays_good(cluster, master):
    (cluster.dir / "input").touch()
    resource, container = local_resource(cluster.dir / "input"), master.grant()
    for change, cause in [
        (launch_context("true", {"../name": resource}), "leaves the container's folder"),
        (launch_context("true", {"a/../../name": resource}), "leaves the container's folder"),
        (launch_context("true", {f"{cluster.dir}/name": resource}), "leaves the container's"),
        (launch_context("true", {"": resource}), "has no name"),
        (launch_context("true", {"name": {}}), "needs a URL"),
        ({"tokens": b"junk"}, "credentials cannot be read"),
        ({"service_data": [{"key": "spark_shuffle"}]}, "auxService:spark_shuffle does not exist"),
        (launch_context("true", {"x" * 5000: resource}), "longer than 4095 bytes"),
    ]:
        with pytest.raises(RemoteError, match=cause):
            master.launch(container, change)
    master.launch(container, launch_context("true"))
    assert master.wait(container).exit_status == 0


def test_a_stop_ends_the_whole_tree(cluster, master):
    container = master.start(RUNAWAY)
    container.wait_for_output()
    reply = master.call(container, "getContainerStatuses", container_id=[container.message.id])
    assert enum_name(reply.status[0], "state") == "C_RUNNING"

    master.stop(container)
    status = master.wait(container)
    assert status.exit_status == -105
    assert "killed by the ApplicationMaster" in status.diagnostics
    assert cluster.processes_inside(container.node.local) == []
    master.allocate()
    master.stop(container)


def test_a_release_and_a_kill_end_containers(cluster, master):
    released, killed = master.start(RUNAWAY), master.start(RUNAWAY)
    released.wait_for_output()
    killed.wait_for_output()
    master.allocate(release=[released.message.id])
    wait_for("the released container to go", lambda: not released.work.exists())
    assert cluster.processes_inside(killed.work)

    master.kill()
    wait_for("the application's folder to go", lambda: not killed.work.parent.exists())
    assert cluster.processes_inside(killed.node.local) == []


def test_a_container_that_comes_after_its_applications_end_does_not_run(master):
    first, late = master.start("true"), master.grant()
    master.wait(first)
    master.finish()
    wait_for("the application's folder to go", lambda: not first.work.parent.exists())
    master.launch(late, launch_context("sleep 600"))
    with pytest.raises(RemoteError, match="is not handled by this NodeManager"):
        master.call(late, "getContainerStatuses", container_id=[late.message.id])
    assert not late.work.parent.exists()


@pytest.mark.parametrize(
    ("command", "exit_status"),
    [("OUTPUT_THREAD_DUMP", 3), ("GRACEFUL_SHUTDOWN", 15), ("FORCEFUL_SHUTDOWN", 137)],
)
def test_a_signal_reaches_the_container(master, command, exit_status):
    traps = "trap 'exit 3' QUIT; trap 'exit 15' TERM"
    container = master.start(f"{traps}; echo ready; while :; do sleep 0.01; done")
    container.wait_for_output()
    master.call(container, "signalToContainer", container_id=container.message.id, command=command)
    assert master.wait(container).exit_status == exit_status


def test_an_end_is_told_without_waiting_for_a_heartbeat(cluster):
    cluster.yarn["yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"] = 300_000
    cluster.start()
    assert Master(cluster).run("echo quick") == "quick\n"


def test_the_node_survives_the_loss_of_its_folders(cluster, master):
    (cluster.dir / "input").write_text("text\n")
    resources = {"input": local_resource(cluster.dir / "input", visibility="PUBLIC")}
    first = master.start("cat input", resources=resources)
    master.wait(first)
    wait_for("the container's folder to go", lambda: not first.work.exists())
    shutil.rmtree(cluster.dir / "node1")
    assert master.run("cat input", resources=resources) == "text\n"


def test_the_node_describes_itself(cluster, master):
    node = cluster.nodes["node1"]
    info = get_json(f"http://127.0.0.1:{node.web_port}/ws/v1/node/info")["nodeInfo"]
    assert info["id"] == f"127.0.0.1:{node.port}"
    assert info["totalPmemAllocatedContainersMB"] == 8192
    assert info["nodeHealthy"] is True
