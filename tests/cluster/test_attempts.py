"""What becomes of an application's real containers when its master dies."""

import os
import signal
from contextlib import suppress
from types import SimpleNamespace

import pytest

from support.cluster import wait_for
from support.master import launch_context, prepare_for_masters
from support.programs import hadoop_yarn
from support.wire import CLIENT, CONTAINERS, MASTER, enum_name

GIGABYTE = {"memory": 1024, "virtual_cores": 1}


class Application:
    """Its masters only leave their tokens and sleep. The test speaks for them."""

    def __init__(self, cluster, **submission):
        self.cluster, self.client = cluster, cluster.connect(CLIENT)
        self.id = self.client.call("getNewApplication").application_id
        self.attempt = 0
        here = f"{cluster.dir}/$CONTAINER_ID"
        script = f"cp container_tokens {here}.tokens; echo $$ > {here}.pid; exec sleep 600"
        context = {"resource": GIGABYTE, "am_container_spec": launch_context(script), **submission}
        self.client.call(
            "submitApplication",
            application_submission_context={"application_id": self.id, **context},
        )

    def report(self):
        return self.client.call("getApplicationReport", application_id=self.id).application_report

    def pid_of(self, attempt, number):
        def pid():
            for file in self.cluster.dir.glob(f"container_*_{attempt:02}_{number:06}.pid"):
                return int(file.read_text() or 0)

        return wait_for(f"container {number} of attempt {attempt}", pid)

    def register_next_master(self):
        self.attempt += 1
        self.pid_of(self.attempt, 1)
        (file,) = self.cluster.dir.glob(f"container_*_{self.attempt:02}_000001.tokens")
        rest, fields = file.read_bytes()[6:], []  # past the magic, the version and the count
        for _ in range(3):
            fields.append(rest[1 : 1 + rest[0]])
            rest = rest[1 + rest[0] :]
        token = SimpleNamespace(identifier=fields[1], password=fields[2])
        self.master, self.response_id = self.cluster.connect(MASTER, token=token), 0
        return self.master.call("registerApplicationMaster", host="127.0.0.1")

    def kill_master(self):
        os.kill(self.pid_of(self.attempt, 1), signal.SIGKILL)

    def allocate(self, **fields):
        reply = self.master.call("allocate", response_id=self.response_id, **fields)
        self.response_id = reply.response_id
        return reply

    def node(self, token):
        return self.cluster.connect(CONTAINERS, token=token.token, port=token.nodeId.port)

    def start_workers(self, count, spare=0):
        """Returns their process ids. The spare ones are granted, and never started."""
        ask = {"resource_name": "*", "capability": GIGABYTE, "num_containers": count + spare}
        reply = self.allocate(ask=[{**ask, "priority": {"priority": 1}}])
        script = f"echo $$ > {self.cluster.dir}/$CONTAINER_ID.pid; exec sleep 600"
        workers = reply.allocated_containers[:count]
        requests = [
            {
                "container_token": one.container_token,
                "container_launch_context": launch_context(script),
            }
            for one in workers
        ]
        self.node(reply.nm_tokens[0]).call("startContainers", start_container_request=requests)
        return [self.pid_of(self.attempt, one.id.id) for one in workers]

    def wait_for_end_of(self, number):
        def ended():
            statuses = self.allocate().completed_container_statuses
            return next((one for one in statuses if one.container_id.id == number), None)

        return wait_for(f"the end of container {number}", ended)


def is_alive(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, 0)
        return True
    return False


def start_cluster(cluster, node_program=None):
    prepare_for_masters(cluster)
    cluster.start_manager()
    cluster.start_node(program=node_program)
    cluster.wait_for_nodes(1)


@pytest.mark.parametrize("is_java", [False, True], ids=["heddles-node", "hadoops-node"])
def test_the_next_master_takes_over_the_running_containers(cluster, is_java):
    start_cluster(cluster, hadoop_yarn() if is_java else None)
    app = Application(cluster, keep_containers_across_application_attempts=True)
    assert not app.register_next_master().containers_from_previous_attempts
    stopped, released, last, lost = app.start_workers(4, spare=1)
    app.kill_master()
    app.pid_of(2, 1)
    os.kill(lost, signal.SIGKILL)
    name = cluster.rest("apps")["apps"]["app"][0]["id"]
    wait_for("word of it", lambda: cluster.rest(f"apps/{name}")["app"]["runningContainers"] == 4)

    welcome = app.register_next_master()
    inherited = welcome.containers_from_previous_attempts
    ids = [(one.id.app_attempt_id.attemptId, one.id.id) for one in inherited]
    assert ids == [(1, 2), (1, 3), (1, 4)]
    assert app.wait_for_end_of(5).exit_status == 137
    assert all(map(is_alive, (stopped, released, last)))

    (token,) = welcome.nm_tokens_from_previous_attempts
    assert (
        not app.node(token).call("stopContainers", container_id=[inherited[0].id]).failed_requests
    )
    assert app.wait_for_end_of(2).exit_status == -105
    app.allocate(release=[inherited[1].id])
    wait_for("the released one's end", lambda: not is_alive(released))
    assert is_alive(last)

    app.kill_master()
    wait_for("the end of all", lambda: not is_alive(last))
    assert enum_name(app.report(), "yarn_application_state") == "FAILED"


def test_containers_end_with_their_master_unless_it_asked(cluster):
    start_cluster(cluster)
    app = Application(cluster)
    app.register_next_master()
    (worker,) = app.start_workers(1)
    app.kill_master()
    assert not app.register_next_master().containers_from_previous_attempts
    wait_for("the worker's end", lambda: not is_alive(worker))


def test_failures_count_only_within_the_validity_interval(cluster):
    start_cluster(cluster)
    client = cluster.connect(CLIENT)

    def fail_after(seconds, interval):
        app = client.call("getNewApplication").application_id
        script = f"case $CONTAINER_ID in *_04_*) sleep 600;; esac; sleep {seconds}; exit 1"
        context = {"resource": GIGABYTE, "am_container_spec": launch_context(script)}
        context |= {"application_id": app, "attempt_failures_validity_interval": interval}
        client.call("submitApplication", application_submission_context=context)
        return lambda: client.call("getApplicationReport", application_id=app).application_report

    seldom, often = fail_after(0.3, 200), fail_after(0, 600_000)
    wait_for("a fourth attempt", lambda: seldom().currentApplicationAttemptId.attemptId == 4)
    wait_for("the failure", lambda: enum_name(often(), "yarn_application_state") == "FAILED")
    assert "failed 2 times in previous 600000 milliseconds" in often().diagnostics
