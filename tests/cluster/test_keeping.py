"""Keeping one job's files: each way to ask, the site's bounds, and what the user is told."""

import re
import signal
import time
from datetime import UTC, datetime

import pytest

from support.cluster import Final, wait_for
from support.disks import small_disk
from support.master import Master, launch_context, local_resource, prepare_for_masters
from support.programs import hadoop_yarn

DELAY = "yarn.nodemanager.delete.debug-delay-sec"
MOST = "yarn.nodemanager.delete.max-debug-delay-sec"
BUDGET = "heddle.node.keep.max-size-mb"


def start(cluster, nodes=1, **settings):
    prepare_for_masters(cluster)
    cluster.yarn |= settings
    cluster.start(nodes)


def tagged(cluster, *tags):
    return Master(cluster, applicationTags=list(tags))


def run(master, script="echo made >made", **context):
    """The container, once it has ended, and its diagnostics."""
    container = master.start(script, **context)
    return container, master.wait(container).diagnostics


def wait_until_gone(path):
    wait_for(f"{path} to go", lambda: not path.exists())


def see_a_bystander_lose_its_files(cluster):
    """It also shows that the node has done the removals that it began before."""
    master = Master(cluster)
    container, diagnostics = run(master)
    assert diagnostics == ""
    master.finish()
    wait_until_gone(container.work.parent)


def seconds_left(text):
    until = re.search(r"until (\S+ \S+) UTC", text)[1]
    return datetime.fromisoformat(until).replace(tzinfo=UTC).timestamp() - time.time()


def about(seconds):
    return pytest.approx(seconds, abs=60)


def report_of(cluster, container):
    return cluster.rest(f"apps/{container.application}")["app"]


def test_a_tag_keeps_the_folder_what_it_links_to_and_its_logs_but_no_credentials(cluster):
    node = {"log.retain-seconds": 0, "localizer.cache.target-size-mb": 0}
    start(cluster, **{f"yarn.nodemanager.{key}": value for key, value in node.items()})
    resources = {}
    for visibility in ("PUBLIC", "PRIVATE", "APPLICATION", "unused"):
        (cluster.dir / visibility).write_text(visibility)
    for visibility in ("PUBLIC", "PRIVATE", "APPLICATION"):
        resources[visibility] = local_resource(cluster.dir / visibility, visibility=visibility)
    master = tagged(cluster, "team=a", "failed-debug-delay-sec=600")
    passed, said = run(master, resources={"unused": local_resource(cluster.dir / "unused")})
    assert said == ""
    script = "echo made >made; echo logged; mkdir ../scratch; exit 3"
    failed, said = run(master, script, resources=resources)
    assert f"kept on node 127.0.0.1:{failed.node.port} in {failed.work} until" in said
    assert seconds_left(said) == about(600)
    assert not (failed.work / "container_tokens").exists()

    master.finish()
    for path in (passed.work, passed.logs, failed.work.parent / "scratch"):
        wait_until_gone(path)
    wait_for("an unused copy to go", lambda: not list(failed.work.parent.glob("*/*/unused")))
    see_a_bystander_lose_its_files(cluster)
    assert (failed.work / "made").read_text() == "made\n"
    assert (failed.work / "launch_container.sh").exists()
    assert [(failed.work / name).read_text() for name in resources] == list(resources)
    assert failed.output() == "logged\n"
    assert str(failed.work) in report_of(cluster, failed)["diagnostics"]

    copies = [(failed.work / name).resolve() for name in resources]
    assert cluster.heddle("keep", failed.application, "0").returncode == 0
    for path in (failed.work.parent, failed.logs.parent, *copies):
        wait_until_gone(path)


def test_the_files_go_when_their_time_is_up(cluster):
    start(cluster)
    master = tagged(cluster, " Debug-Delay-Sec = 1 ")
    container, said = run(master)
    assert "are kept" in said
    master.finish()
    wait_until_gone(container.work.parent)
    assert "their time is up" in cluster.daemons[-1].log()


def test_a_variable_keeps_one_container_and_the_longest_wish_wins(cluster):
    start(cluster)
    master = Master(cluster)
    asking, said = run(master, env={"YARN_DEBUG_DELAY_SEC": "600"})
    assert seconds_left(said) == about(600)
    silent, _ = run(master)
    wait_until_gone(silent.work)
    assert (asking.work / "made").exists()

    master = tagged(cluster, "debug-delay-sec=300", "debug-delay-sec=20m")
    assert seconds_left(run(master, env={"YARN_DEBUG_DELAY_SEC": "600"})[1]) == about(1200)


def test_a_container_that_was_only_stopped_has_not_failed(cluster):
    start(cluster)
    master = tagged(cluster, "failed-debug-delay-sec=600")
    container = master.start("echo; sleep 600")
    container.wait_for_output()
    master.stop(container)
    assert "kept" not in master.wait(container).diagnostics
    wait_until_gone(container.work)


def test_a_container_that_is_killed_for_its_memory_has_failed(cluster):
    start(cluster, **{"yarn.scheduler.minimum-allocation-mb": 64})
    master = tagged(cluster, "failed-debug-delay-sec=600")
    container = master.grant(memory=64)
    master.launch(container, launch_context("{ head -c 200M /dev/zero; sleep 600; } | tail"))
    status = master.wait(container)
    assert status.exit_status == -104
    assert seconds_left(status.diagnostics) == about(600)


@pytest.mark.parametrize(("flag", "kept"), [("--keep", 3), ("--keep-failed", 1)])
def test_heddle_run_asks(cluster, flag, kept):
    start(cluster)
    job = cluster.heddle("run", "-n", 2, flag, "10m", "--", "sh", "-c", "exit $HEDDLE_INDEX")
    assert job.returncode == 1
    assert job.stderr.count("are kept on node") == min(kept, 2)
    assert seconds_left(job.stderr) == about(600)
    application = re.search(r"application_\d+_\d+", job.stderr)[0]

    def states():
        return re.findall(r"^\S+  (\w+)", cluster.heddle("files", application).stdout, re.M)

    wait_for("the master's end", lambda: states() == ["kept"] * kept)
    see_a_bystander_lose_its_files(cluster)
    assert len(list(cluster.dir.glob("node1/local/usercache/*/appcache/*/container_*"))) == kept

    refused = cluster.heddle("run", flag, "soon", "--", "true")
    assert refused.returncode == 1
    assert "such as 10m" in refused.stderr


def test_heddle_keep_asks_while_the_job_runs_and_lengthens_the_delay(cluster):
    start(cluster)
    master = Master(cluster)
    running = master.start("echo; sleep 600")
    running.wait_for_output()
    assert cluster.heddle("keep", running.application, "10m").returncode == 0
    master.stop(running)
    assert seconds_left(master.wait(running).diagnostics) == about(600)

    # A node that joins afterwards hears of it too.
    cluster.start_node("later")
    cluster.wait_for_nodes(2)
    filler = [master.grant(memory=8192)]
    assert filler[0].node is cluster.nodes["later"]
    master.launch(filler[0], {"command": ["true"]})
    assert seconds_left(master.wait(filler[0]).diagnostics) == about(600)

    master.finish()
    see_a_bystander_lose_its_files(cluster)
    longer = cluster.heddle("keep", running.application, "2h")
    assert [seconds_left(line) for line in longer.stdout.splitlines()] == [about(7200)] * 2
    assert cluster.heddle("keep", running.application, "0").returncode == 0
    wait_until_gone(running.work.parent)
    wait_until_gone(filler[0].work.parent)
    late = cluster.heddle("keep", running.application, "1h")
    assert (late.returncode, "its files have gone" in late.stderr) == (1, True)


def test_the_node_wide_delay_is_the_least_and_is_read_again_on_sighup(cluster):
    start(cluster, **{DELAY: -1})
    node, conf = cluster.daemons[-1], cluster.dir / "conf-node1/yarn-site.xml"
    plain, said = run(Master(cluster))
    assert "until the room is needed" in said
    asking, said = run(tagged(cluster, "debug-delay-sec=600"))
    assert "until the room is needed" in said
    assert cluster.heddle("keep", plain.application, "0").stdout.count("without end") == 1

    def reload(old, new, answer):
        conf.write_text(conf.read_text().replace(f"<value>{old}<", f"<value>{new}<"))
        node.process.send_signal(signal.SIGHUP)
        wait_for("the node's answer", lambda: answer in node.log())

    reload("-1", "soon", "yarn-site.xml:")
    assert "without end" in cluster.heddle("files", plain.application).stdout
    reload("soon", "0", "has been read again")
    wait_until_gone(plain.work)
    see_a_bystander_lose_its_files(cluster)
    assert seconds_left(cluster.heddle("files", asking.application).stdout) == about(600)


def test_a_final_value_locks_out_every_wish(cluster):
    start(cluster, **{DELAY: Final(0)})
    master = tagged(cluster, "debug-delay-sec=600")
    container = master.start("echo; sleep 600", env={"YARN_DEBUG_DELAY_SEC": "600"})
    container.wait_for_output()
    assert f"{DELAY} locked at 0 s" in cluster.heddle("keep", container.application, "1h").stderr
    master.stop(container)
    assert f"{DELAY} locked at 0 s" in master.wait(container).diagnostics
    wait_until_gone(container.work)
    see_a_bystander_lose_its_files(cluster)


@pytest.mark.parametrize(("most", "wish", "granted"), [(None, -1, 86400), (300, 9999, 300)])
def test_a_wish_is_capped(cluster, most, wish, granted):
    start(cluster, **{MOST: most})
    container, said = run(tagged(cluster, f"debug-delay-sec={wish}"))
    assert seconds_left(said) == about(granted)
    assert f"capped at {granted} s" in said
    longer = cluster.heddle("keep", container.application, "9d")
    assert seconds_left(longer.stdout) == about(granted)
    assert MOST in longer.stderr
    assert MOST in cluster.heddle("keep", container.application, "-1").stderr
    see_a_bystander_lose_its_files(cluster)


def test_a_malformed_wish_is_named(cluster):
    start(cluster)
    container, said = run(tagged(cluster, "debug-delay-sec=ten"))
    assert '"debug-delay-sec=ten" is malformed' in said
    wait_until_gone(container.work)
    _, said = run(Master(cluster), env={"YARN_DEBUG_DELAY_SEC": "-5"})
    assert '"YARN_DEBUG_DELAY_SEC=-5" is malformed' in said


def test_the_budget_drops_the_oldest_first(cluster):
    start(cluster, **{BUDGET: 10})
    master = tagged(cluster, "debug-delay-sec=600")
    hidden = "mkdir closed; head -c {}M /dev/zero >closed/data; chmod 0 closed"
    first, second, third = (run(master, hidden.format(4))[0] for _ in range(3))
    wait_until_gone(first.work)

    huge, said = run(master, hidden.format(11))
    assert "not kept" in said
    assert BUDGET in said
    wait_until_gone(huge.work)
    see_a_bystander_lose_its_files(cluster)
    assert second.work.exists()
    assert third.work.exists()


def test_kept_files_go_before_their_disk_is_declared_full(cluster):
    checker = "yarn.nodemanager.disk-health-checker."
    with small_disk(cluster, megabytes=400) as disk:
        settings = {
            "yarn.nodemanager.local-dirs": disk.path / "local",
            checker + "interval-ms": 50,
            checker + "max-disk-utilization-per-disk-percentage": 90,
        }
        start(cluster, **settings)
        cluster.nodes["node1"].local = disk.path / "local"
        master = tagged(cluster, "debug-delay-sec=600")
        older, newer = (run(master, "head -c 60M /dev/zero >data")[0] for _ in range(2))
        used = sum(file.stat().st_size for file in disk.path.glob("local/filecache/*"))
        disk.fill(percent=65 - used // (4 << 20))
        wait_until_gone(older.work)
        see_a_bystander_lose_its_files(cluster)
        assert newer.work.exists()
        assert "unhealthy" not in cluster.daemons[-1].log()


def test_a_disk_is_not_declared_full_while_kept_logs_are_being_removed(cluster):
    with small_disk(cluster, megabytes=400) as disk:
        settings = {
            "yarn.nodemanager.log-dirs": disk.path / "logs",
            "yarn.nodemanager.log.retain-seconds": 0,
            "yarn.nodemanager.disk-health-checker.interval-ms": 50,
        }
        start(cluster, **settings)
        master = tagged(cluster, "debug-delay-sec=600")
        # So many that they take far longer to remove than the working directory.
        container, _ = run(master, "head -c 80M /dev/zero | split -b 4K -a 4 - $LOG_DIRS/part")
        master.finish()
        see_a_bystander_lose_its_files(cluster)
        wait_for("its logs to go", lambda: len(list(disk.path.glob("logs/application_*"))) == 1)
        disk.fill(percent=79)
        wait_until_gone(disk.path / "logs" / container.application)
        see_a_bystander_lose_its_files(cluster)
        assert "unhealthy" not in cluster.daemons[-1].log()


def test_under_hadoops_manager_the_node_asks_for_the_tags(cluster):
    prepare_for_masters(cluster)
    cluster.start_manager(hadoop_yarn())
    cluster.start_node()
    cluster.wait_for_nodes(1)
    container, said = run(tagged(cluster, "debug-delay-sec=600"), "echo made >made")
    assert seconds_left(said) == about(600)
    see_a_bystander_lose_its_files(cluster)
    assert cluster.heddle("files", container.application, container.name, "made").stdout == "made\n"

    # The node has not heard of this one yet.
    master = Master(cluster)
    assert cluster.heddle("keep", master.grant().application, "1h").returncode == 0
    assert seconds_left(run(master)[1]) == about(3600)


def test_a_java_node_takes_the_token_and_the_user_hears_that_it_cannot_keep(cluster):
    prepare_for_masters(cluster)
    cluster.start_manager()
    cluster.start_node(program=hadoop_yarn())
    cluster.wait_for_nodes(1)
    master = tagged(cluster, "debug-delay-sec=600")
    container, said = run(master, "echo ran")
    assert container.output() == "ran\n"
    assert "runs Java's NodeManager" in said
    assert "Java's NodeManager" in cluster.heddle("keep", container.application, "1h").stderr
    assert "Java's" in run(master)[1]
    assert "Java's" not in run(Master(cluster))[1]
