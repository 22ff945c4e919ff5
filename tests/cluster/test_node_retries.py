"""A node runs a failed command again, as the container's retry policy says."""

import pytest

from support.cluster import wait_for
from support.master import Master, launch_context, prepare_for_masters

# The working directory outlasts each run.
COUNT = "echo >>runs; runs=$(wc -l <runs); echo $runs; "


@pytest.fixture
def master(cluster):
    prepare_for_masters(cluster)
    cluster.yarn["yarn.nodemanager.container-retry-minimum-interval-ms"] = 1
    cluster.start()
    return Master(cluster)


def launch(master, script, policy="RETRY_ON_ALL_ERRORS", **retries):
    container = master.grant()
    context = {"container_retry_context": {"retry_policy": policy, **retries}}
    master.launch(container, launch_context(COUNT + script) | context)
    return container


def outcome(master, script, **retries):
    """The exit status, and the number of runs."""
    container = launch(master, script, **retries)
    return master.wait(container).exit_status, int(container.output())


def test_a_command_runs_again_until_it_works_or_its_retries_are_used(master):
    assert outcome(master, "[ $runs = 3 ]", max_retries=-1) == (0, 3)
    assert outcome(master, "exit 7", max_retries=2) == (7, 3)
    assert outcome(master, "exit 7", max_retries=2, policy="NEVER_RETRY") == (7, 1)
    assert outcome(master, "kill -KILL $$", max_retries=2) == (137, 1)

    chosen = {"policy": "RETRY_ON_SPECIFIC_ERROR_CODES", "error_codes": [1, 2], "max_retries": 9}
    assert outcome(master, "exit $runs", **chosen) == (3, 3)


def test_failures_outside_the_validity_interval_do_not_count(master):
    window = {"max_retries": 1, "failures_validity_interval": 1, "retry_interval": 20}
    assert outcome(master, "[ $runs = 4 ]", **window) == (0, 4)
    window["failures_validity_interval"] = 600_000
    assert outcome(master, "[ $runs = 4 ]", **window) == (1, 2)


def test_the_diagnostics_tell_of_every_run(master):
    status = master.wait(launch(master, "echo cause $runs >&2; exit 1", max_retries=1))
    assert "Run 1 failed" in status.diagnostics
    assert status.diagnostics.index("cause 1") < status.diagnostics.index("cause 2")


def test_a_stop_ends_the_wait_for_a_retry(master):
    container = launch(master, "exit 1", max_retries=-1, retry_interval=600_000)

    def diagnostics():
        ids = [container.message.id]
        return (
            master.call(container, "getContainerStatuses", container_id=ids).status[0].diagnostics
        )

    wait_for("the first failure", lambda: "Run 1 failed" in diagnostics())
    master.stop(container)
    assert master.wait(container).exit_status == -105
    wait_for("its folder to go", lambda: not container.work.exists())
