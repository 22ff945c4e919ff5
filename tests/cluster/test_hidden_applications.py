"""yarn.webapp.filter-entity-list-by-user, in each list of applications."""

import pytest

from support.master import Master, prepare_for_masters
from support.web import fetch
from support.wire import CLIENT


@pytest.mark.parametrize("hides", [True, False])
def test_lists_hold_only_what_the_caller_may_view(cluster, alice, bob, hides):
    prepare_for_masters(cluster)
    cluster.yarn |= {"yarn.acl.enable": True, "yarn.webapp.filter-entity-list-by-user": hides}
    cluster.capacity["yarn.scheduler.capacity.root.acl_administer_queue"] = " "
    cluster.start()
    containers = [Master(cluster, user.name).start("echo; sleep 600") for user in (alice, bob)]
    for container in containers:
        container.wait_for_output()
    manager, node = cluster.ports["webapp"], containers[0].node.web_port

    def owners_seen_by(user):
        def read(port, path):
            return fetch(port, "GET", f"/ws/v1/{path}?user.name={user}").json()

        (node_row,) = read(manager, "heddle/ui/nodes")["rows"]
        lists = [
            read(manager, "cluster/apps")["apps"].get("app", []),
            read(manager, "heddle/ui/apps")["rows"],
            read(manager, f"heddle/ui/nodes/{node_row['id']}")["live"]["rows"],
            read(node, "node/apps")["apps"].get("app", []),
            read(node, "node/containers")["containers"].get("container", []),
        ]
        reports = cluster.connect(CLIENT, user).call("getApplications").applications
        by_rpc = {report.user for report in reports}
        return [by_rpc, *({row["user"] for row in rows} - {""} for rows in lists)]

    both = {alice.name, bob.name}
    assert owners_seen_by("root") == [both] * 6
    assert owners_seen_by(alice.name) == [{alice.name} if hides else both] * 6
    assert owners_seen_by("stranger") == [set() if hides else both] * 6
