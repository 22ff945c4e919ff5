"""What nodes upload, as Hadoop's own `yarn logs` and `heddle logs` read it."""

import os
import stat
from pathlib import Path

import pytest

from support.cluster import wait_for
from support.logs import POLICIES, prepare_for_aggregation, printed_logs, wait_for_log_status
from support.master import Master
from support.programs import hadoop_yarn

KEY = "yarn.nodemanager.log-aggregation."
NUMBERS = "".join(f"{number}\n" for number in range(1, 400_001))


def uploaded(cluster, application, *flags):
    return printed_logs(cluster.heddle("logs", "-applicationId", application, *flags))


def folder_of(remote, container):
    bucket = container.application[-4:]
    return f"{remote}/{container.user}/bucket-logs-tfile/{bucket}/{container.application}"


def names_in(remote, container):
    return [file.name for file in Path(folder_of(remote, container)).iterdir()]


def finish(cluster, master, container):
    master.finish()
    wait_for_log_status(cluster, container.application)
    wait_for("the local logs to go", lambda: not container.logs.parent.exists())


def run_two(cluster, user):
    """One container with a long log and odd files, and one with a short log."""
    master = Master(cluster, user)
    odd = "cd $LOG_DIRS; echo smile >$'\\xf0\\x9f\\x98\\x80'; echo odd >$'\\xff'"
    first = master.start(f"seq 400000; {odd}; mkdir folder; mkfifo pipe; ln -s /etc/passwd link")
    second = master.start("echo short >&2")
    for container in (first, second):
        assert master.wait(container).exit_status == 0
    assert cluster.rest(f"apps/{first.application}")["app"]["logAggregationStatus"] == "NOT_START"
    finish(cluster, master, first)
    return first, second


def assert_both_tools_print(cluster, first, second):
    cluster.extra_env["LC_ALL"] = "C.UTF-8"
    hadoops = cluster.hadoop("logs", "-applicationId", first.application)
    logs = printed_logs(hadoops)
    assert logs[first.name, "stdout"] == NUMBERS
    assert (logs[first.name, "😀"], logs[first.name, "\ufffd"]) == ("smile\n", "odd\n")
    assert (logs[second.name, "stdout"], logs[second.name, "stderr"]) == ("", "short\n")
    assert not {"link", "pipe", "folder"} & {name for _, name in logs}
    ours = cluster.heddle("logs", "-applicationId", first.application)
    # A line of stars is as long as a name, which Java counts otherwise if it is not ASCII.
    assert ours.stdout.replace("*", "") == hadoops.stdout.replace("*", "")


def test_yarn_logs_prints_what_went_to_a_local_folder(cluster, alice, bob):
    remote = prepare_for_aggregation(cluster)
    cluster.start()
    first, second = run_two(cluster, alice.name)
    assert_both_tools_print(cluster, first, second)
    file = remote / folder_of(remote, first) / f"127.0.0.1_{first.node.port}"
    assert list(file.parent.iterdir()) == [file]
    owners = [(p.stat().st_uid, stat.S_IMODE(p.stat().st_mode)) for p in (file, *file.parents[:5])]
    assert owners == [(alice.uid, 0o640), *[(alice.uid, 0o770)] * 4, (0, 0o1777)]
    assert (
        "Log Aggregation Status : SUCCEEDED"
        in cluster.hadoop("application", "-status", first.application).stdout
    )

    assert cluster.heddle("logs", first.name, account=alice).returncode == 0
    refused = cluster.heddle("logs", first.name, account=bob)
    assert (refused.returncode, refused.stdout) == (255, "")
    assert "Permission denied" in refused.stderr


def test_yarn_logs_prints_what_went_to_hdfs_with_gz(cluster, hdfs, alice):
    prepare_for_aggregation(cluster)
    hdfs.serve(cluster)
    remote = f"/tmp/{cluster.dir.name}/logs"
    cluster.yarn |= {
        "yarn.nodemanager.remote-app-log-dir": remote,
        "yarn.nodemanager.remote-app-log-dir.groupname": "history",
        KEY + "compression-type": "gz",
    }
    cluster.start()
    first, second = run_two(cluster, alice.name)
    assert_both_tools_print(cluster, first, second)
    folder = folder_of(remote, first)
    (name,) = hdfs.names(folder)
    assert hdfs.status(f"{folder}/{name}")["length"] < len(NUMBERS) / 2
    paths = [f"{folder}/{name}", folder, f"{remote}/{alice.name}", remote]
    assert [[hdfs.status(p)[key] for key in ("owner", "group", "permission")] for p in paths] == [
        [alice.name, "history", "640"],
        [alice.name, "history", "770"],
        [alice.name, "history", "770"],
        ["root", "history", "1777"],
    ]


def test_patterns_and_policies_choose_what_is_uploaded(cluster):
    prepare_for_aggregation(cluster)
    cluster.yarn[KEY + "policy.class"] = f"{POLICIES}.FailedContainerLogAggregationPolicy"
    cluster.start()
    everyone = {"log_aggregation_policy_class_name": f"{POLICIES}.AllContainerLogAggregationPolicy"}
    standard = {"stdout", "stderr", "prelaunch.out", "prelaunch.err", "launch_container.sh"}
    for context, of_good, of_failed in [
        ({}, set(), standard),
        (everyone | {"include_pattern": "^std", "exclude_pattern": "err$"}, {"stdout"}, {"stdout"}),
        ({"include_pattern": "^(?!pre|launch)"}, set(), {"stdout", "stderr"}),
        ({"include_pattern": "(", "log_aggregation_policy_class_name": "Own"}, set(), standard),
    ]:
        master = Master(cluster, log_aggregation_context=context)
        good, failed = master.start("true"), master.start("exit 3")
        master.wait(good)
        master.wait(failed)
        finish(cluster, master, good)
        assert uploaded(cluster, good.application).keys() == {
            *((good.name, name) for name in of_good),
            *((failed.name, name) for name in of_failed),
        }, context


def test_a_policy_knows_the_master(cluster):
    prepare_for_aggregation(cluster)
    cluster.yarn[KEY + "policy.class"] = f"{POLICIES}.AMOnlyLogAggregationPolicy"
    cluster.start()
    assert cluster.heddle("run", "-n", "2", "--", "true").returncode == 0
    (application,) = (row["id"] for row in cluster.rest("apps")["apps"]["app"])
    wait_for_log_status(cluster, application)
    wait_for("the local logs to go", lambda: not list(cluster.nodes["node1"].logs.iterdir()))
    assert {container[-9:] for container, _ in uploaded(cluster, application)} == {"01_000001"}


def rolling(cluster, **more):
    remote = prepare_for_aggregation(cluster)
    cluster.yarn[KEY + "roll-monitoring-interval-seconds"] = 1
    cluster.yarn[KEY + "roll-monitoring-interval-seconds.min"] = 1
    cluster.yarn |= {KEY + key.replace("_", "-"): value for key, value in more.items()}
    cluster.start()
    context = {"rolled_logs_include_pattern": "^(stdout|part)", "rolled_logs_exclude_pattern": "x"}
    return remote, Master(cluster, log_aggregation_context=context)


def test_rolling_uploads_lose_nothing_and_repeat_nothing(cluster):
    remote, master = rolling(cluster)
    ended = master.start("echo early >&2")
    script = """cd $LOG_DIRS; echo one; echo a >part; echo x >part.x
                while [ -e part ]; do sleep 0.05; done; echo two; echo b >part
                while [ -e part ]; do sleep 0.05; done; echo three; touch done; sleep 600"""
    container = master.start(script)
    wait_for("two rounds", (container.logs / "done").exists)
    wait_for_log_status(cluster, container.application, "RUNNING")
    assert container.output() == "one\ntwo\nthree\n"  # it is open, so it stays
    assert (container.logs / "part.x").exists()
    wait_for("the ended one's logs to go", lambda: not list(ended.logs.iterdir()))
    finish(cluster, master, container)

    files = names_in(remote, container)
    assert len(files) >= 3 and all(f.startswith(f"127.0.0.1_{container.node.port}_") for f in files)
    logs = uploaded(cluster, container.application)
    assert [logs[container.name, name] for name in ("stdout", "part", "part.x")] == [
        "one\ntwo\nthree\n",
        "a\nb\n",
        "x\n",
    ]
    assert logs[ended.name, "stderr"] == "early\n"
    # Hadoop takes a local folder's files in any order.
    hadoops = printed_logs(cluster.hadoop("logs", "-applicationId", container.application))
    assert {k: sorted(text) for k, text in hadoops.items()} == {
        k: sorted(t) for k, t in logs.items()
    }


def test_only_so_many_rolled_files_are_kept(cluster):
    remote, master = rolling(cluster, num_log_files_per_app=2)
    script = "for n in 1 2 3; do echo $n >part; while [ -e part ]; do sleep 0.05; done; done"
    container = master.start(f"cd $LOG_DIRS; {script}; touch done; sleep 600")
    wait_for("three rounds", (container.logs / "done").exists)
    assert len(names_in(remote, container)) == 2
    assert uploaded(cluster, container.application)[container.name, "part"] == "2\n3\n"


def test_logs_stay_until_their_upload_works(cluster):
    remote = prepare_for_aggregation(cluster)
    cluster.yarn["yarn.nodemanager.log.retain-seconds"] = 0
    remote.write_text("in the way")
    cluster.start()
    master = Master(cluster)
    container = master.start("echo precious")
    master.wait(container)
    master.finish()
    wait_for_log_status(cluster, container.application, "RUNNING_WITH_FAILURE")
    wait_for_log_status(cluster, container.application, "FAILED")
    assert container.output() == "precious\n"
    assert "stay here until they can be uploaded" in cluster.daemons[-1].log()
    remote.unlink()
    wait_for_log_status(cluster, container.application)
    wait_for("the local logs to go", lambda: not container.logs.parent.exists())
    assert uploaded(cluster, container.application)[container.name, "stdout"] == "precious\n"


def test_a_file_that_cannot_be_read_holds_back_only_the_removal(cluster, alice):
    prepare_for_aggregation(cluster)
    cluster.start()
    master = Master(cluster, alice.name)
    container = master.start("echo open; cd $LOG_DIRS; echo shut >shut; chmod 0 shut")
    master.wait(container)
    master.finish()
    wait_for_log_status(cluster, container.application, "RUNNING_WITH_FAILURE")
    (container.logs / "shut").chmod(0o600)
    wait_for("the local logs to go", lambda: not container.logs.parent.exists())
    logs = uploaded(cluster, container.application)
    assert (logs[container.name, "stdout"], logs[container.name, "shut"]) == ("open\n", "shut\n")


@pytest.mark.parametrize("trap", ["folder", "link", "root"])
def test_nothing_is_uploaded_to_what_another_user_made(cluster, alice, bob, trap):
    remote = prepare_for_aggregation(cluster)
    remote.mkdir()
    remote.chmod(0o1777)
    his = {"folder": remote / alice.name, "link": remote / "his", "root": remote}[trap]
    his.mkdir(exist_ok=True)
    os.chown(his, bob.uid, alice.gid)  # as if they shared a group
    his.chmod(0o770)
    if trap == "link":
        with bob.acting():
            (remote / alice.name).symlink_to(his)
    cluster.start()
    master = Master(cluster, alice.name)
    container = master.start("echo private")
    master.wait(container)
    master.finish()
    wait_for_log_status(cluster, container.application, "RUNNING_WITH_FAILURE")
    assert not list(his.iterdir()) and container.output() == "private\n"


def test_a_stopping_node_uploads_and_a_killed_one_does_when_it_is_back(cluster, alice):
    remote = prepare_for_aggregation(cluster)
    unknown = cluster.dir / "node1/logs/application_1_0001/container_1_0001_01_000001"
    unknown.mkdir(parents=True)
    cluster.start()
    master = Master(cluster, alice.name)
    first = master.start("echo first; sleep 600")
    first.wait_for_output()
    assert cluster.daemons[-1].stop() == 0
    assert len(names_in(remote, first)) == 1

    node = cluster.start_node("node1")
    cluster.wait_for_nodes(1)
    second = master.start("echo second; sleep 600")
    second.wait_for_output()
    wait_for("its record", (second.logs.parent / ".owner").exists)
    node.kill()
    master.finish()
    node = cluster.start_node("node1")
    wait_for("the upload", lambda: not second.logs.parent.exists())
    assert uploaded(cluster, first.application, "-log_files", "stdout") == {
        (first.name, "stdout"): "first\n",
        (second.name, "stdout"): "second\n",
    }
    assert unknown.exists() and "application_1_0001 are neither uploaded nor removed" in node.log()


def test_the_sites_name_and_place_for_tfile_count(cluster):
    prepare_for_aggregation(cluster)
    classes = "org.apache.hadoop.yarn.logaggregation.filecontroller"
    cluster.yarn |= {
        f"yarn.log-aggregation.{key}": value
        for key, value in {
            "file-formats": "IFile,Plain",
            "file-controller.IFile.class": f"{classes}.ifile.LogAggregationIndexedFileController",
            "file-controller.Plain.class": f"{classes}.tfile.LogAggregationTFileController",
            "Plain.remote-app-log-dir": f"file://{cluster.dir}/plain",
        }.items()
    }
    cluster.yarn["yarn.nodemanager.remote-app-log-dir-suffix"] = "ours"
    cluster.start()
    assert "Heddle writes only TFile" in cluster.daemons[-1].log()
    master = Master(cluster)
    container = master.start("echo hello")
    master.wait(container)
    finish(cluster, master, container)
    assert (cluster.dir / "plain" / master.user / "bucket-ours-plain").exists()
    for run in (cluster.hadoop, cluster.heddle):
        printed = run("logs", "-applicationId", container.application)
        assert printed_logs(printed)[container.name, "stdout"] == "hello\n"
    assert "wrote as IFile are left out" in printed.stderr


def test_hadoops_manager_hears_of_the_upload(cluster):
    prepare_for_aggregation(cluster)
    cluster.start_manager(hadoop_yarn())
    cluster.start_node()
    cluster.wait_for_nodes(1)
    master = Master(cluster, log_aggregation_context={"include_pattern": "stdout"})
    container = master.start("echo hello")
    master.wait(container)
    finish(cluster, master, container)
    assert uploaded(cluster, container.application) == {(container.name, "stdout"): "hello\n"}
