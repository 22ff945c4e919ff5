"""`heddle check`, on files alone, and beside the daemons whose verdict it foretells."""

import json
import re

import pytest

QUEUE = "yarn.scheduler.capacity.root"
FAIR = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"


def check(cluster, *options, code=0):
    run = cluster.heddle("check", cluster.write_conf(), "--json", *options)
    assert run.returncode == code, run.stdout + run.stderr
    return json.loads(run.stdout)


def keys(findings):
    return [finding["key"] for finding in findings]


@pytest.mark.parametrize("daemon", ["manager", "node"])
def test_the_errors_are_those_that_stop_the_daemon(cluster, daemon):
    cluster.core["hadoop.security.authentication"] = "kerberos"
    cluster.capacity[f"{QUEUE}.default.capacity"] = 90
    cluster.yarn["yarn.resourcemanager.am.max-attempts"] = "two"
    cluster.yarn["yarn.nodemanager.vmem-pmem-ratio"] = 0.5
    cluster.yarn["yarn.nodemanager.node-labels.provider"] = "oracle"
    errors = check(cluster, "--for", daemon, code=1)["errors"]

    start = cluster.heddle(f"{'resource' if daemon == 'manager' else 'node'}manager")
    assert len(errors) == 3
    assert [f"  {e['file']}:{e['line']}: {e['key']}: {e['message']}" for e in errors] == [
        line for line in start.stderr.splitlines() if line.startswith("  ")
    ]
    both = check(cluster, code=1)
    assert len(both["errors"]) == 5
    assert both["partitions"] is None


def test_an_error_elsewhere_does_not_hide_the_queues(cluster):
    cluster.yarn["yarn.acl.enable"] = "yes"
    report = check(cluster, "--size", "memory-mb=64g,vcores=16", "--nodes", "gpu:2", code=1)
    default, gpu = report["partitions"]
    assert default["assumption"] is None
    assert default["queues"][1]["capacity"]["effective"] == {"memory-mb": 65536, "vcores": 16}
    assert gpu["label"] == "gpu"
    assert gpu["assumption"].startswith("2 nodes of ")


def test_all_else_is_said_and_fails_nothing(cluster):
    cluster.core["hadoop.security.authenticaton"] = "kerberos"
    cluster.core["io.file.buffer.size"] = 4096
    cluster.yarn["yarn.nodemanager.resource.memory_mb"] = 4096
    cluster.yarn["yarn.resourcemanager.reservation-system.enable"] = True
    cluster.capacity[f"{QUEUE}.default.disable_preemption"] = True
    report = check(cluster)
    assert [key["nearest"] for key in report["misspelt"]] == [
        "hadoop.security.authentication",
        "yarn.nodemanager.resource.memory-mb",
    ]
    assert "yarn.resourcemanager.reservation-system.enable" in keys(report["notHonoured"])
    assert "io.file.buffer.size" not in keys(report["notHonoured"])
    assert "preemption-off" in [trap["kind"] for trap in report["traps"]]

    run = cluster.heddle("check", "--size", "memory-mb=40g")  # the folder is $HADOOP_CONF_DIR
    assert run.returncode == 0
    assert re.search(r"\n +default +100% -> 40 GB +100% -> 40 GB", run.stdout), run.stdout
    assert re.search(r"\n  core-site.xml:\d+: \S+ did you mean hadoop.security.auth", run.stdout)


def test_it_runs_no_script_looks_up_no_host_and_makes_no_folder(cluster):
    script = cluster.dir / "script"
    script.write_text(f"#!/bin/sh\ntouch {cluster.dir}/ran\n")
    script.chmod(0o755)
    cluster.core["net.topology.script.file.name"] = script
    cluster.yarn["yarn.nodemanager.health-checker.script.path"] = script
    cluster.yarn["yarn.nodemanager.node-labels.provider"] = "script"
    cluster.yarn["yarn.nodemanager.node-labels.provider.script.path"] = script
    # Only the resolver takes this for 127.0.0.1.
    cluster.yarn["yarn.resourcemanager.address"] = "127.1:8032"
    cluster.write_conf()
    before = sorted(cluster.dir.rglob("*"))
    [warning] = check(cluster)["warnings"]
    assert "127.1 is a loopback address, which was not looked up" in warning["message"]
    assert sorted(cluster.dir.rglob("*")) == before


def test_a_change_can_be_tried_from_the_command_line(cluster):
    [error] = check(cluster, "-D", f"{QUEUE}.default.capacity=90", code=1)["errors"]
    assert "add up to 90%" in error["message"]


def test_an_allocation_file(cluster):
    cluster.yarn["yarn.resourcemanager.scheduler.class"] = FAIR
    (cluster.write_conf() / "fair-scheduler.xml").write_text("""<allocations>
        <queue name="etl"><weight>3</weight><maxAMShare>0.05</maxAMShare></queue>
        <queue name="web"><maxRunningApp>5</maxRunningApp><reservation/>
          <allowPreemptionFrom>false</allowPreemptionFrom></queue>
        </allocations>""")
    report = check(cluster, "--size", "memory-mb=40g,vcores=400")
    shares = {q["path"]: q["capacity"]["effective"] for q in report["partitions"][0]["queues"]}
    assert shares["root.etl"]["memory-mb"] == 30 * 1024
    assert [(k["line"], k["nearest"]) for k in report["misspelt"]] == [(3, "maxRunningApps")]
    assert "reservation" in keys(report["notHonoured"])
    assert [(trap["kind"], trap["queue"], trap["line"]) for trap in report["traps"]] == [
        ("one-driver", "root.etl", 2),
        ("preemption-off", "root.web", 4),
    ]


def test_a_wrong_folder_or_size_does_not_pass(cluster):
    conf = cluster.write_conf()
    for arguments, cause in [
        ([cluster.dir / "absent"], "cannot read the configuration folder"),
        ([conf / "yarn-site.xml"], "not a folder"),
        ([cluster.dir], "has no yarn-site.xml"),
        (["--nodes", "many", conf], "takes a count"),
        (["--size", "512g", conf], "is not name=amount"),
    ]:
        run = cluster.heddle("check", *arguments)
        assert run.returncode == 1
        assert cause in run.stdout + run.stderr
