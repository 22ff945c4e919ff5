"""Queues' access lists, priorities, lifetimes and preemption, on whole clusters."""

import re

import pytest

from support.cluster import Cluster, wait_for
from support.master import Master, prepare_for_masters
from support.wire import CLIENT, RemoteError, enum_name

ROOT = "yarn.scheduler.capacity.root"


@pytest.fixture(autouse=True)
def two_queues(cluster: Cluster) -> None:
    cluster.capacity = {
        f"{ROOT}.queues": "default,etl",
        f"{ROOT}.default.capacity": 50,
        f"{ROOT}.etl.capacity": 50,
    }
    prepare_for_masters(cluster)
    cluster.core["hadoop.user.group.static.mapping.overrides"] = "ann=data,staff;ops=oncall;bo=;"


def report(cluster, master):
    reply = cluster.connect(CLIENT).call("getApplicationReport", application_id=master.id)
    return reply.application_report


def name_of(master):
    return f"application_{master.id.cluster_timestamp}_{master.id.id:04}"


def close_all_but_etl(cluster):
    cluster.yarn["yarn.acl.enable"] = True
    cluster.capacity |= {
        f"{ROOT}.acl_submit_applications": " ",
        f"{ROOT}.acl_administer_queue": " ",
        f"{ROOT}.etl.acl_submit_applications": " data",
        f"{ROOT}.etl.acl_administer_queue": " oncall",
    }


def test_groups_submit_to_a_queue_and_administer_it(cluster):
    close_all_but_etl(cluster)
    cluster.start()
    for user, queue in (("bo", "etl"), ("ann", "default")):
        with pytest.raises(RemoteError, match=f"{user}.*root.{queue}"):
            Master(cluster, user, queue=queue)

    master = Master(cluster, "ann", queue="etl")
    with pytest.raises(RemoteError, match="bo"):
        cluster.connect(CLIENT, "bo").call("forceKillApplication", application_id=master.id)
    cluster.connect(CLIENT, "ops").call("forceKillApplication", application_id=master.id)
    assert enum_name(report(cluster, master), "yarn_application_state") == "KILLED"


def test_a_proxy_has_the_rights_of_the_user_that_it_acts_for(cluster, alice):
    close_all_but_etl(cluster)
    cluster.core[f"hadoop.proxyuser.{alice.name}.hosts"] = "*"
    cluster.core[f"hadoop.proxyuser.{alice.name}.users"] = "ann,bo"
    cluster.start()

    def submit_for(user):
        cluster.extra_env["HADOOP_PROXY_USER"] = user
        return cluster.heddle("run", "--detach", "--queue", "etl", "--", "true", account=alice)

    allowed = submit_for("ann")
    assert allowed.returncode == 0, allowed.stderr
    assert cluster.rest(f"apps/{allowed.stdout.strip()}")["app"]["user"] == "ann"
    assert re.search("bo.*root.etl", submit_for("bo").stderr)
    assert submit_for("ops").returncode == 1


def test_both_commands_show_a_users_groups(cluster):
    cluster.start_manager()
    for command in (cluster.heddle, cluster.hadoop):
        assert command("rmadmin", "-getGroups", "ann", "bo").stdout == "ann : data staff\nbo :\n"
    own = cluster.run("id", "-un").stdout.strip()
    assert cluster.heddle("rmadmin", "-getGroups").stdout.startswith(f"{own} : ")


def test_a_refresh_finds_a_new_group(cluster, alice, bob):
    def groups():
        return cluster.heddle("rmadmin", "-getGroups", alice.name).stdout.split()[2:]

    cluster.start_manager()
    assert groups() == [alice.name]
    cluster.run("/usr/sbin/usermod", "--groups", bob.name, alice.name)
    try:
        assert groups() == [alice.name]
        assert cluster.heddle("rmadmin", "-refreshUserToGroupsMappings").returncode == 0
        assert groups() == [alice.name, bob.name]
    finally:
        cluster.run("/usr/sbin/usermod", "--groups", "", alice.name)


def test_a_group_may_use_priorities_up_to_its_limit(cluster):
    cluster.yarn |= {"yarn.acl.enable": True, "yarn.cluster.max-application-priority": 10}
    cluster.capacity[f"{ROOT}.default.acl_application_max_priority"] = (
        "[group=data max_priority=5 default_priority=3][user=bo max_priority=1]"
    )
    cluster.start()
    assert report(cluster, Master(cluster, "ann")).priority.priority == 3
    master = Master(cluster, "ann", priority={"priority": 5})
    assert report(cluster, master).priority.priority == 5
    with pytest.raises(RemoteError, match="priority"):
        Master(cluster, "bo", priority={"priority": 2})
    with pytest.raises(RemoteError, match="priority"):
        cluster.connect(CLIENT, "ann").call(
            "updateApplicationPriority",
            applicationId=master.id,
            applicationPriority={"priority": 6},
        )


def test_a_queue_ends_an_application_after_its_default_lifetime(cluster):
    cluster.capacity[f"{ROOT}.default.default-application-lifetime"] = 1
    cluster.start()
    done = cluster.heddle("run", "--", "sleep", 600)
    assert done.returncode == 1
    assert "end of its lifetime" in done.stderr


def test_a_lifetime_can_be_changed_up_to_the_queues_maximum(cluster):
    cluster.capacity[f"{ROOT}.default.maximum-application-lifetime"] = 3600
    cluster.extra_env["TZ"] = "Asia/Kolkata"
    cluster.start()
    master = Master(cluster)

    def update(seconds):
        done = cluster.hadoop("application", "-appId", name_of(master), "-updateLifetime", seconds)
        timeout = report(cluster, master).appTimeouts[0].application_timeout
        return done.stdout, timeout.remaining_time

    said, left = update(600)
    assert "Successfully updated" in said
    assert 400 < left <= 600
    said, left = update(7200)
    assert "to queue max/default lifetime" in said
    assert 3400 < left <= 3600

    for text, words in (
        ("tomorrow", "not of the form"),
        ("2001-01-01T00:00:00.000+0000", "passed"),
    ):
        with pytest.raises(RemoteError, match=words):
            cluster.connect(CLIENT).call(
                "updateApplicationTimeouts",
                applicationId=master.id,
                application_timeouts=[{"expire_time": text}],
            )


def test_a_preempted_container_really_ends_and_says_for_whom(cluster):
    tuning = "yarn.resourcemanager.monitor.capacity.preemption"
    cluster.yarn |= {
        "yarn.resourcemanager.scheduler.monitor.enable": True,
        f"{tuning}.monitoring_interval": 100,
        f"{tuning}.max_wait_before_kill": 200,
        f"{tuning}.total_preemption_per_round": 1,
        f"{tuning}.natural_termination_factor": 1,
    }
    cluster.capacity[f"{ROOT}.default.user-limit-factor"] = 2
    cluster.start()
    greedy = Master(cluster)
    *older, youngest = [greedy.start("echo up; sleep 600") for _ in range(8)]
    youngest.wait_for_output()

    assert Master(cluster, queue="etl").run("echo room") == "room\n"
    status = greedy.wait(youngest)
    assert status.exit_status == -102
    assert "root.etl" in status.diagnostics
    wait_for("its processes to end", lambda: not cluster.processes_inside(youngest.work))
    assert all(cluster.processes_inside(container.work) for container in older)
