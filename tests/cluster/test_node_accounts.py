"""Whose rights a container has. These tests need real accounts, and so root."""

import os
import shutil

import pytest

from support.cluster import wait_for
from support.master import Master, local_resource, prepare_for_masters
from support.wire import RemoteError

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can switch accounts")


@pytest.fixture
def guarded(cluster):
    """A cluster with the default rules for root."""
    prepare_for_masters(cluster)
    del cluster.yarn["heddle.node.allow-root"]
    return cluster


def test_a_container_runs_as_its_user_or_as_nobody(guarded, alice):
    guarded.start()
    for user, account in [(alice.name, alice.name), ("no-account", "nobody"), ("mail", "nobody")]:
        assert Master(guarded, user).run("id -un; echo $USER") == f"{account}\n{user}\n"


def test_roots_job_is_refused(guarded):
    guarded.start()
    master = Master(guarded, "root")
    assert "heddle.node.allow-root" in master.wait(master.start("true")).diagnostics


def test_one_user_cannot_reach_anothers_files_or_processes(guarded, alice, bob):
    guarded.start()
    hers = Master(guarded, alice.name).start("echo $$; sleep 600")
    pid = int(hers.wait_for_output())
    attempts = [
        f"cat {hers.work}/container_tokens",
        f"cat {hers.logs}/stdout",
        f"kill -0 {pid}",
        "kill -0 $PPID",
        f"ls {hers.node.local}/nmPrivate",
        "mv $LOCAL_DIRS $LOCAL_DIRS.moved",
    ]
    script = "; ".join(f"{attempt} >&2 || echo denied" for attempt in attempts)
    assert Master(guarded, bob.name).run(script) == "denied\n" * len(attempts)


def test_resources_are_read_with_the_users_rights(guarded, alice, bob):
    guarded.start()
    source = guarded.dir / "hers"
    source.write_text("text\n")
    source.chmod(0o600)
    shutil.chown(source, alice.uid)
    resources = {"input": local_resource(source, visibility="PRIVATE")}
    assert Master(guarded, alice.name).run("cat input", resources=resources) == "text\n"

    his = Master(guarded, bob.name)
    status = his.wait(his.start("cat input", resources=resources))
    assert status.exit_status == -1000
    assert "Permission denied" in status.diagnostics


def test_planted_links_are_not_followed(guarded, alice):
    guarded.start()
    outside = guarded.dir / "outside"
    outside.mkdir()
    (outside / "secret").write_text("the secret")
    shutil.chown(outside, alice.uid)
    master = Master(guarded, alice.name)
    container = master.start(
        f"ln -s {outside} here; ln -s {outside} $LOCAL_DIRS/filecache; mkdir -m 0 shut;"
        f"ln -sf {outside}/secret $LOG_DIRS/stderr; exit 1"
    )
    assert "the secret" not in master.wait(container).diagnostics
    resources = {"input": local_resource(outside / "secret")}
    assert master.wait(master.start("true", resources=resources)).exit_status == -1000

    master.finish()
    wait_for("the application's folder to go", lambda: not container.work.parent.exists())
    assert [path.name for path in outside.iterdir()] == ["secret"]


def test_any_user_can_run_heddle_wherever_it_is_installed(guarded, alice):
    program = guarded.public_heddle()
    program.parent.chmod(0o700)
    guarded.start_manager()
    guarded.start_node(program=program)
    guarded.wait_for_nodes(1)
    assert (
        Master(guarded, alice.name).run("$HEDDLE_BIN version") == guarded.heddle("version").stdout
    )


def test_an_ordinary_node_runs_containers_as_itself_and_not_for_other_accounts(guarded, alice, bob):
    shutil.chown(guarded.dir, alice.uid)
    guarded.start_manager(guarded.public_heddle(), account=alice)
    guarded.start_node(program=guarded.public_heddle(), account=alice)
    guarded.wait_for_nodes(1)
    master = Master(guarded, "anyone")
    assert master.run("id -un") == f"{alice.name}\n"

    container = master.grant()
    with bob.acting(), pytest.raises(RemoteError, match="trusted-networks"):
        master.launch(container, {"command": ["true"]})
