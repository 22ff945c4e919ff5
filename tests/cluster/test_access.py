"""Who is let in, with real accounts and a second machine."""

import os
import urllib.error
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pytest

from support.accounts import Account
from support.cluster import Cluster, get_json
from support.network import HERE, THERE, Wire, private_wire
from support.wire import ADMIN, CLIENT, TRACKER, Connection, RemoteError, descriptors

TRUSTED = "heddle.security.trusted-networks"
NODE = {"host": "elsewhere", "port": 8041}
REGISTRATION = {"node_id": NODE, "resource": {"memory": 8192, "virtual_cores": 8}}


@pytest.fixture
def wire() -> Iterator[Wire]:
    if os.geteuid() != 0:
        pytest.skip("only root can make network namespaces")
    with private_wire() as made:
        yield made


def call(port: int, protocol: str, user: str, method: str, host: str, **fields: Any) -> Any:
    with closing(Connection(port, protocol, user, host=host)) as connection:
        return connection.call(method, **fields)


def ask_as(cluster: Cluster, user: str, host: str = "127.0.0.1") -> Any:
    return call(cluster.ports["client"], CLIENT, user, "getNewApplication", host)


def register(cluster: Cluster, user: str, host: str = "127.0.0.1") -> Any:
    port = cluster.ports["resource-tracker"]
    return call(port, TRACKER, user, "registerNodeManager", host, **REGISTRATION)


def refresh(cluster: Cluster, user: str) -> Any:
    return call(cluster.ports["admin"], ADMIN, user, "refreshQueues", "127.0.0.1")


def start_manager(cluster: Cluster, trusted: str | None = None) -> None:
    if trusted:
        cluster.yarn |= {TRUSTED: trusted, "yarn.resourcemanager.bind-host": "0.0.0.0"}
    descriptors()  # while we can still read them
    cluster.start_manager()


def test_with_no_files_the_daemons_listen_on_loopback_alone(wire: Wire, cluster: Cluster) -> None:
    for file in cluster.conf.iterdir():
        file.unlink()
    own_store = ("-D", f"heddle.manager.store-dir={cluster.dir}")
    manager = cluster.spawn("manager", cluster.public_heddle(), "resourcemanager", *own_store)
    manager.wait_for_ports([8088])
    (cluster.conf / "core-site.xml").write_text(
        "<configuration><property><name>hadoop.tmp.dir</name>"
        f"<value>{cluster.dir}</value></property></configuration>"
    )
    cluster.extra_env["HADOOP_LOG_DIR"] = str(cluster.dir / "logs")
    cluster.spawn("node", cluster.public_heddle(), "nodemanager").wait_for_ports([8042])
    listening = [row.split()[3] for row in cluster.run("ss", "-Hltn").stdout.splitlines()]
    assert len(listening) == 7
    assert all(address.startswith("127.0.0.1:") for address in listening), listening


@pytest.mark.parametrize(
    ("daemon", "key"),
    [
        ("resourcemanager", "yarn.resourcemanager.bind-host"),
        ("resourcemanager", "yarn.resourcemanager.webapp.address"),
        ("nodemanager", "yarn.nodemanager.hostname"),
    ],
)
def test_an_open_address_needs_trusted_networks(
    wire: Wire, cluster: Cluster, daemon: str, key: str
) -> None:
    cluster.yarn[key] = HERE
    cluster.write_conf()
    done = cluster.heddle(daemon)
    assert done.returncode == 1
    assert key in done.stderr
    assert TRUSTED in done.stderr


def test_a_trusted_machine_is_believed(wire: Wire, cluster: Cluster) -> None:
    start_manager(cluster, f"{THERE}/32")
    with wire.from_there():
        assert ask_as(cluster, "anyone", HERE).application_id.id == 1
        assert register(cluster, "yarn", HERE).HasField("nm_token_master_key")
        assert get_json(f"http://{HERE}:{cluster.ports['webapp']}/ws/v1/cluster/info")


def test_any_other_machine_is_refused(wire: Wire, cluster: Cluster) -> None:
    start_manager(cluster, f"{HERE}/32, 198.51.100.0/24")
    with wire.from_there():
        for attempt in (ask_as, register):
            with pytest.raises(RemoteError, match=f"AccessControlException: {THERE} .* {TRUSTED}"):
                attempt(cluster, "root", HERE)
        with pytest.raises(urllib.error.HTTPError, match="403"):
            get_json(f"http://{HERE}:{cluster.ports['webapp']}/ws/v1/cluster/info")


@pytest.mark.parametrize("host", ["127.0.0.1", HERE])
def test_a_local_account_is_only_itself_whichever_address_it_dials(
    wire: Wire, cluster: Cluster, alice: Account, host: str
) -> None:
    start_manager(cluster, "0.0.0.0/0")
    with alice.acting():
        assert ask_as(cluster, alice.name, host)
        with pytest.raises(RemoteError, match="not allowed to impersonate root"):
            ask_as(cluster, "root", host)
        with pytest.raises(RemoteError, match="may act as a node"):
            register(cluster, alice.name, host)
        for method, fields in (
            ("nodeHeartbeat", {"node_status": {"node_id": NODE}}),
            ("unRegisterNodeManager", {"node_id": NODE}),
        ):
            with pytest.raises(RemoteError, match="may act as a node"):
                call(cluster.ports["resource-tracker"], TRACKER, alice.name, method, host, **fields)


def test_a_proxy_acts_for_its_own_users(cluster: Cluster, alice: Account) -> None:
    cluster.core[f"hadoop.proxyuser.{alice.name}.users"] = "carol"
    cluster.core[f"hadoop.proxyuser.{alice.name}.hosts"] = "127.0.0.0/8"
    start_manager(cluster)
    for target, code in (("carol", 0), ("dave", 1)):
        cluster.extra_env["HADOOP_PROXY_USER"] = target
        assert cluster.heddle("node", "-list", account=alice).returncode == code


def test_admin_calls_go_by_the_believed_name(
    cluster: Cluster, alice: Account, bob: Account
) -> None:
    cluster.yarn["yarn.admin.acl"] = f" {bob.name}"  # his group
    start_manager(cluster)
    refresh(cluster, "root")
    with bob.acting():
        refresh(cluster, bob.name)
    with alice.acting(), pytest.raises(RemoteError, match="not an administrator"):
        refresh(cluster, alice.name)
    with pytest.raises(RemoteError, match="not an administrator"):
        refresh(cluster, alice.name)


def test_a_manager_that_is_not_root_keeps_its_account_to_itself(
    cluster: Cluster, alice: Account, bob: Account
) -> None:
    os.chown(cluster.dir, alice.uid, -1)
    cluster.start_manager(cluster.public_heddle(), account=alice)
    assert cluster.heddle("run", "--detach", "--", "true", account=alice).returncode == 0
    refused = cluster.heddle("run", "--detach", "--", "true", account=bob)
    assert refused.returncode == 1
    assert TRUSTED in refused.stderr


def test_hadoops_client_hears_a_refusal_and_does_not_retry(cluster: Cluster) -> None:
    start_manager(cluster)
    cluster.extra_env["HADOOP_USER_NAME"] = ".."
    done = cluster.hadoop("node", "-list")
    assert "AccessControlException" in done.stderr
    assert "Retrying" not in done.stderr
