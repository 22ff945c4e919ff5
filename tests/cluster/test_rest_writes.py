"""REST writes, the audit log, other sites' pages, and a client library written for YARN."""

import base64
import getpass
import re

import pytest
from yarn_api_client import NodeManager, ResourceManager
from yarn_api_client.auth import SimpleAuth
from yarn_api_client.errors import APIError

from support.cluster import Cluster, wait_for
from support.master import prepare_for_masters
from support.web import fetch
from support.wire import ADMIN, CLIENT, RemoteError

ME = getpass.getuser()
DASHBOARD = "https://board.example"


@pytest.fixture(scope="module")
def site():
    with Cluster() as cluster:
        prepare_for_masters(cluster)
        queues = {"queues": "default,b", "default.capacity": 50, "b.capacity": 50}
        queues["acl_administer_queue"] = "boss"
        cluster.capacity |= {f"yarn.scheduler.capacity.root.{k}": v for k, v in queues.items()}
        cluster.yarn |= {
            "yarn.acl.enable": True,
            "yarn.cluster.max-application-priority": 10,
            "yarn.node-labels.enabled": True,
            "yarn.node-labels.fs-store.root-dir": f"file://{cluster.dir}/labels",
            "yarn.resourcemanager.webapp.cross-origin.enabled": True,
        }
        origins = r"https://*.example, regex:http://host\d+:80"
        cluster.core["hadoop.http.cross-origin.allowed-origins"] = origins
        cluster.core["hadoop.http.cross-origin.allowed-methods"] = "GET,PUT"
        cluster.start()
        yield cluster
        assert not cluster.stop()


def call(cluster, method, path, body=None, user=ME, **headers):
    target = f"/ws/v1/cluster/{path}{'&' if '?' in path else '?'}user.name={user}"
    return fetch(cluster.ports["webapp"], method, target, body, **headers)


def new_application(cluster):
    return call(cluster, "POST", "apps/new-application").json()["application-id"]


def test_yarn_api_client_works_unmodified(site, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    manager = ResourceManager([f"http://127.0.0.1:{site.ports['webapp']}"], auth=SimpleAuth(ME))
    node = NodeManager(f"http://127.0.0.1:{site.nodes['node1'].web_port}")
    assert manager.cluster_information().data["clusterInfo"]["state"] == "STARTED"
    assert manager.cluster_metrics().data["clusterMetrics"]["activeNodes"] == 1
    queue = manager.cluster_scheduler_queue("b")
    assert manager.cluster_queue_partition(queue, "")["absoluteCapacity"] == 50
    [row] = manager.cluster_nodes(states=["RUNNING"]).data["nodes"]["node"]
    assert manager.cluster_node(row["id"]).data["node"]["id"] == row["id"]
    assert node.node_information().data["nodeInfo"]["id"] == row["id"]
    resized = manager.cluster_node_update_resource(row["id"], {"resource": {"memory": 7168}})
    assert [resized.data["resourceInfo"][name] for name in ("memory", "vCores")] == [7168, 8]

    app = manager.cluster_new_application().data["application-id"]
    manager.cluster_submit_application(
        {
            "application-id": app,
            "application-type": "Client",
            "max-app-attempts": 1,
            "resource": {"memory": 1024, "vCores": 1},
            "am-container-spec": {"commands": {"command": "sleep 300"}},
        }
    )
    [held] = wait_for("it", lambda: node.node_containers().data["containers"].get("container"))
    assert node.node_container(held["id"]).data["container"]["user"] == ME
    assert node.node_application(app).data["app"]["containerids"] == [held["id"]]
    assert node.node_applications(state="RUNNING").data["apps"]["app"][0]["id"] == app
    [listed] = manager.cluster_applications(application_types=["client"]).data["apps"]["app"]
    assert listed["id"] == manager.cluster_application(app).data["app"]["id"] == app
    counts = manager.cluster_application_statistics(["ACCEPTED"], ["client"]).data
    assert counts["appStatInfo"]["statItem"][0]["count"] == 1
    [first] = manager.cluster_application_attempts(app).data["appAttempts"]["appAttempt"]
    ids = (app, first["appAttemptId"])
    attempt = manager.cluster_application_attempt_info(*ids).data["appAttempt"]
    [container] = manager.cluster_application_attempt_containers(*ids).data["container"]
    assert attempt["amContainerId"] == container["containerId"] == held["id"]
    alone = manager.cluster_application_attempt_container_info(*ids, held["id"]).data
    assert alone["container"]["allocatedMB"] == 1024

    manager.cluster_change_application_queue(app, "b")
    assert manager.cluster_get_application_queue(app).data == {"queue": "root.b"}
    manager.cluster_change_application_priority(app, 3)
    assert manager.cluster_get_application_priority(app).data == {"priority": 3}
    manager.cluster_update_application_timeout(app, "LIFETIME", "2200-01-01T00:00:00.000+0000")
    timeout = manager.cluster_application_timeout(app, "LIFETIME").data["timeout"]
    [same] = manager.cluster_application_timeouts(app).data["timeouts"]["timeout"]
    assert timeout["expiryTime"] == same["expiryTime"] != "UNLIMITED"
    manager.cluster_container_signal(held["id"], "FORCEFUL_SHUTDOWN")
    wait_for("its end", lambda: manager.cluster_application_state(app).data["state"] == "FAILED")
    assert manager.cluster_application_kill(app).data == {"state": "FAILED"}

    with pytest.raises(APIError, match=r"501.*no reservation system"):
        manager.cluster_new_reservation()
    with pytest.raises(APIError, match=r"501.*no delegation tokens"):
        manager.cluster_new_delegation_token("ann")


def test_all_of_an_xml_submission_reaches_the_master(site):
    app, data = new_application(site), site.dir / "my data"
    data.write_text("from a file\n")
    token = base64.urlsafe_b64encode(b"\2id\2pw\x0bTEST_TOKENS\3svc").decode().rstrip("=")
    script = "cat data; echo $WORD; cat $HADOOP_TOKEN_FILE_LOCATION; echo end; sleep 300"
    body = f"""<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
      <application-submission-context>
        <application-id>{app}</application-id>
        <application-name>a &lt;name&gt;</application-name>
        <application-tags><tag>One</tag><tag>two</tag></application-tags>
        <queue>b</queue>
        <resource><memory>2048</memory><vCores>1</vCores></resource>
        <am-container-spec>
          <local-resources><entry><key>data</key><value>
            <resource>{data.as_uri()}</resource><type>FILE</type>
            <visibility>APPLICATION</visibility><size>12</size>
            <timestamp>{data.stat().st_mtime_ns // 1_000_000}</timestamp>
          </value></entry></local-resources>
          <environment><entry><key>WORD</key><value>é</value></entry></environment>
          <commands><command>bash -c '{script}' >&lt;LOG_DIR>/out</command></commands>
          <credentials>
            <tokens><entry><key>alias</key><value>{token}</value></entry></tokens>
            <secrets><entry><key>hidden</key><value>c2VjcmV0MQ==</value></entry></secrets>
          </credentials>
          <application-acls><entry><key>VIEW_APP</key><value>friend</value></entry></application-acls>
        </am-container-spec>
      </application-submission-context>"""
    assert call(site, "POST", "apps", body).status == 202

    def output():
        found = [path.read_bytes() for path in site.nodes["node1"].logs.glob(f"{app}/*/out")]
        return found[0] if found and found[0].endswith(b"end\n") else None

    printed = wait_for("the master's output", output)
    assert printed.startswith("from a file\né\n".encode())
    assert b"\5alias\2id\2pw\x0bTEST_TOKENS\3svc" in printed
    assert b"\6hidden\7secret1" in printed
    seen = call(site, "GET", f"apps/{app}", user="friend").json()["app"]
    assert (seen["name"], seen["applicationTags"]) == ("a <name>", "one,two")
    assert (seen["queue"], seen["allocatedMB"]) == ("root.b", 2048)
    assert call(site, "PUT", f"apps/{app}/state", {"state": "KILLED"}).status == 200


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"resource": {"memory": "much"}}, "resource.memory must be a whole number"),
        ({"resource": {"memory": -1}}, "Invalid resource request"),
        ({"resource": None}, "no resources are requested"),
        ({"application-id": "application_1_0001"}, "not an unused id"),
        ({"application-tags": {"tag": [str(n) for n in range(11)]}}, "at most 10 tags"),
        ({"application-tags": "é"}, "not printable ASCII"),
        ({"reservation-id": "reservation_1_1"}, "no reservation system"),
        ({"am-container-node-label-expression": "unknown"}, "unknown"),
        ({"am-container-spec": {"credentials": {"tokens": {"a": "CQ"}}}}, "is not a token"),
        ({"am-container-spec": {"local-resources": {"a": {}}}}, "a.type is missing"),
    ],
)
def test_a_bad_submission_is_refused_with_its_cause(site, fields, cause):
    app = new_application(site)
    body = {"application-id": app, "resource": {"memory": 1024, "vCores": 1}, **fields}
    answer = call(site, "POST", "apps", body)
    assert answer.status == 400
    assert cause in answer.json()["RemoteException"]["message"]
    assert call(site, "GET", f"apps/{app}").status == 404


def test_each_act_is_audited_once_over_rest_and_rpc(site):
    app = new_application(site)
    call(site, "POST", "apps", {"application-id": app, "unmanaged-AM": True})
    _, stamp, number = app.split("_")
    wire_id = {"cluster_timestamp": int(stamp), "id": int(number)}
    manager = site.daemons[0]
    before = len(manager.log())

    assert call(site, "PUT", f"apps/{app}/state", {"state": "KILLED"}, user="eve").status == 403
    with pytest.raises(RemoteError):
        site.connect(CLIENT, "eve").call("forceKillApplication", application_id=wire_id)
    assert call(site, "PUT", f"apps/{app}/queue", {"queue": "x\nRESULT=SUCCESS"}).status == 400
    site.connect(CLIENT).call("forceKillApplication", application_id=wire_id)
    assert call(site, "POST", "add-node-labels", {"nodeLabelInfo": {"name": "gpu"}}).status == 200
    node = site.rest("nodes")["nodes"]["node"][0]["id"]
    size = {"resource": {"memory": 1}}
    assert call(site, "POST", f"nodes/{node}/resource", size, user="eve").status == 403
    site.connect(ADMIN).call("refreshQueues")

    logged = manager.log()[before:]
    lines = re.findall(r"USER=(\S+) IP=127.0.0.1 OPERATION=(.*) TARGET=\w+ RESULT=(\w+)", logged)
    assert lines == [
        ("eve", "Kill Application Request", "FAILURE"),
        ("eve", "Kill Application Request", "FAILURE"),
        (ME, "Move Application Request", "FAILURE"),
        (ME, "Kill Application Request", "SUCCESS"),
        (ME, "addToClusterNodeLabels", "SUCCESS"),
        ("eve", "updateNodeResource", "FAILURE"),
        (ME, "refreshQueues", "SUCCESS"),
    ]
    assert logged.count("RESULT=") == len(lines)


def test_listed_sites_may_read_but_not_write(site):
    def allowed(origin, method="GET", port=site.ports["webapp"], **headers):
        path = "/ws/v1/cluster/info" if port == site.ports["webapp"] else "/ws/v1/node/info"
        answer = fetch(port, method, path, Origin=origin, **headers)
        return answer.headers["Access-Control-Allow-Origin"] == origin

    origins = [DASHBOARD, "http://host12:80", "https://example.org", "http://host:80", "null"]
    assert [allowed(origin) for origin in origins] == [True, True, False, False, False]
    assert allowed(DASHBOARD, "OPTIONS", Access_Control_Request_Method="GET")
    assert not allowed(DASHBOARD, "OPTIONS", Access_Control_Request_Method="PUT")
    assert not allowed(DASHBOARD, port=site.nodes["node1"].web_port)
    assert call(site, "POST", "apps/new-application", Origin=DASHBOARD).status == 403


def test_a_site_may_turn_submissions_off(cluster):
    cluster.yarn["yarn.webapp.enable-rest-app-submissions"] = False
    cluster.start_manager()
    for path in ("apps/new-application", "apps"):
        answer = call(cluster, "POST", path, {}, Accept="application/xml")
        assert answer.status == 403
        assert b"<RemoteException>" in answer.body
        assert b"enable-rest-app-submissions" in answer.body
