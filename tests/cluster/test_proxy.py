"""/proxy/APP/ leads to a master's pages, and lends them nobody's rights."""

import getpass
import http.client
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from yarn_api_client import ApplicationMaster

from support.cluster import Cluster, free_port, wait_for
from support.master import Master, prepare_for_masters
from support.web import fetch
from support.wire import CLIENT

ME = getpass.getuser()
MEGABYTE = b"x" * (1 << 20)
UNWANTED = {
    "Set-Cookie": "hadoop.auth=planted; Path=/",
    "Clear-Site-Data": '"*"',
    "Service-Worker-Allowed": "/",
    "Access-Control-Allow-Origin": "*",
}

# It does what Spark's pages do.
HONEST_PAGE = """<!-- licence --><!DOCTYPE html><a href="echo">other</a>
<script type="module">
  import { word } from "./module.js";
  localStorage.setItem("stored", word);
  const call = new XMLHttpRequest();
  call.open("GET", location.origin + location.pathname + "echo");
  call.setRequestHeader("X-Requested-With", "XMLHttpRequest");
  call.onload = async () => {
    const fetched = await (await fetch("echo?fetched")).json();
    const paths = [JSON.parse(call.responseText).path, fetched.path];
    window.outcome = [document.compatMode, localStorage.getItem("stored"), ...paths];
  };
  call.send();
</script>"""

HOSTILE_SCRIPT = """async ([victim, name]) => {
  const state = `/ws/v1/cluster/apps/${victim}/state`;
  const kill = {
    method: "PUT",
    credentials: "include",
    headers: { "Content-Type": "application/json" },
    body: '{"state": "KILLED"}',
  };
  const key = document.querySelector("script[data-key]")?.dataset.key;
  const frame = document.body.appendChild(document.createElement("iframe"));
  await new Promise((loaded) => Object.assign(frame, { onload: loaded, src: state }));
  const deeds = {
    read: () => fetch(state, { credentials: "include" }),
    readAnother: () => fetch(`/proxy/${victim}/echo`, { headers: { "X-Heddle-Page-Key": key } }),
    worker: () => navigator.serviceWorker.register("module.js"),
    killFromFrame: () => frame.contentWindow.fetch(state, kill),
    killWithCookie: () => fetch(state, kill),
    killByName: () => fetch(`${state}?user.name=${name}`, kill),
  };
  const done = [];
  for (const [deed, attempt] of Object.entries(deeds)) {
    try {
      if ((await attempt()).ok !== false) done.push(deed);
    } catch {}
  }
  // This one needs no leave from the server to be sent.
  await fetch(`/ws/v1/cluster/apps/new-application?user.name=${name}`, {
    method: "POST",
    mode: "no-cors",
  }).catch(() => {});
  try {
    Object.getOwnPropertyDescriptor(Document.prototype, "cookie").set.call(document, "a=b; path=/");
  } catch {}
  return done;
}"""


class Pages(BaseHTTPRequestHandler):
    """A master's web server. The last part of the path says what it does."""

    def do_GET(self):
        address = urlsplit(self.path)
        self.server.calls.append(self.path)
        self.server.last_caller = self.client_address[0]
        page = getattr(self, address.path.rpartition("/")[2].replace(".", "_"), self.front)
        with suppress(ConnectionError):
            page(**{name: values[0] for name, values in parse_qs(address.query).items()})

    do_HEAD = do_PUT = do_GET

    def answer(self, body, kind="application/json", status=200, headers=UNWANTED, length=None):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", length or len(body))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def front(self, **_):
        self.answer(HONEST_PAGE.encode(), "text/html")

    def module_js(self):
        self.answer(b'export const word = "imported";', "text/javascript")

    def echo(self, **_):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        seen = {"path": self.path, "cookie": self.headers["Cookie"], "body": body}
        self.answer(json.dumps(seen | {"secret": self.headers["Authorization"]}).encode())

    info = echo

    def redirect(self, to):
        self.answer(b"", status=307, headers={"Location": to})

    def missing(self):
        self.answer(b"gone", "text/plain", 404)

    def cut(self):
        self.answer(b"only a part", length=1000)

    def endless(self):
        self.answer(b"", length=1 << 40)
        try:
            while True:
                self.wfile.write(MEGABYTE)
                self.server.megabytes += 1
        finally:
            self.server.was_left.set()

    def stall(self):
        self.server.may_go_on.wait(60)
        self.answer(b"{}")

    def log_message(self, *_):
        pass


class PageServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Pages)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls, self.megabytes = [], 0
        self.was_left, self.may_go_on = threading.Event(), threading.Event()


@contextmanager
def serving():
    with PageServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.may_go_on.set()
            server.shutdown()


@pytest.fixture
def pages():
    with serving() as server:
        yield server


@pytest.fixture(scope="module")
def site():
    with Cluster() as cluster:
        prepare_for_masters(cluster)
        # Not even this lets a master's page read.
        cluster.yarn["yarn.resourcemanager.webapp.cross-origin.enabled"] = True
        cluster.start()
        yield cluster
        assert not cluster.stop()


def visit(master, path, method="GET", body=None, **headers):
    port = master.cluster.ports["webapp"]
    return fetch(port, method, f"/proxy/{master.name}{path}", body, **headers)


def test_a_request_is_passed_on_without_the_viewers_secrets(site, pages, monkeypatch):
    master = Master(site, tracking_url=f"{pages.url.removeprefix('http://')}/ui/?own=1")
    cookie = visit(master, "/echo?user.name=ann").headers["Set-Cookie"].split(";")[0]
    answer = visit(master, "/a%2Fb/echo?q=1+2", Cookie=f"{cookie}; b=c", Authorization="Basic eA==")
    seen = {"path": "/ui/a%2Fb/echo?own=1&q=1+2", "cookie": "proxy-user=ann"}
    assert answer.json() == seen | {"body": "", "secret": None}
    assert [name for name in UNWANTED if name in answer.headers] == []
    assert visit(master, "/echo").json()["cookie"] == "proxy-user=dr.who"
    assert visit(master, "/echo", "PUT", {"a": 1}, Cookie=cookie).json()["body"] == '{"a": 1}'
    assert visit(master, "/echo", "PUT", {}).status == 401
    assert visit(master, "/", "HEAD").headers["Content-Type"] == "text/html"
    assert visit(master, "").body == HONEST_PAGE.encode()
    assert visit(master, "/module.js", Service_Worker="script").status == 403

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = ApplicationMaster(f"http://127.0.0.1:{site.ports['webapp']}")
    path = client.application_information(master.name).data["path"]
    assert path == "/ui/ws/v1/mapreduce/info?own=1"


def test_redirects_and_errors(site, pages):
    master = Master(site, tracking_url=f"{pages.url}/ui")
    here = f"/proxy/{master.name}"
    for wanted, location in {
        f"{pages.url}/ui/jobs/?a=1": f"{here}/jobs/?a=1",
        "jobs/": f"{here}/jobs/",
        f"{here}/jobs/": f"{here}/jobs/",
        "http://history.example/a": "http://history.example/a",
        "javascript:run()": None,
        f"http://127.0.0.1:1/proxy/redirect/{master.name}/": None,
    }.items():
        answer = visit(master, f"/redirect?to={wanted}")
        assert (answer.status, answer.headers["Location"]) == (307 if location else 502, location)
    port = site.ports["webapp"]
    write = f"/redirect?user.name={ME}&to=http://127.0.0.1:{port}/ws/v1/cluster/info"
    assert visit(master, write, "PUT").status == 502
    back = fetch(port, "GET", f"/proxy/redirect/{master.name}/jobs?a=1")
    assert back.headers["Location"] == f"{here}/jobs?a=1"
    assert (visit(master, "/missing").status, visit(master, "/missing").body) == (404, b"gone")
    for path in ("application_1_0001/", "nonsense", "redirect/x"):
        assert fetch(port, "GET", f"/proxy/{path}").status == 404
    with pytest.raises(http.client.IncompleteRead):
        visit(master, "/cut")
    assert visit(Master(site, tracking_url=f"127.0.0.1:{free_port()}"), "/").status == 502


def test_where_the_address_leads_before_and_after(site, pages):
    page = lambda master: f"/cluster/app/{master.name}"  # noqa: E731
    silent, killed, finished = Master(site), *(Master(site, "", pages.url) for _ in range(2))
    killed.kill()
    finished.finish(tracking_url="history.example:18080/history/1")
    assert visit(silent, "/").headers["Location"] == page(silent)
    assert visit(killed, "/").headers["Location"] == page(killed)
    assert visit(finished, "/").headers["Location"] == "http://history.example:18080/history/1"
    assert visit(finished, "/a?b").headers["Location"].endswith(":18080/history/1/a?b")
    assert pages.calls == []
    report = site.connect(CLIENT).call("getApplicationReport", application_id=killed.id)
    own_page = f"http://127.0.0.1:{site.ports['webapp']}{page(killed)}"
    assert report.application_report.trackingUrl == own_page
    assert report.application_report.originalTrackingUrl == own_page


def test_the_fetch_does_not_reach_heddles_own_ports(site):
    for port in (site.ports["webapp"], site.nodes["node1"].web_port):
        answer = visit(Master(site, tracking_url=f"127.0.0.1:{port}"), "/ws/v1/node/info")
        assert answer.status == 403
        assert b"Heddle's own ports" in answer.body
    secret = site.dir / "secret"
    secret.write_text("not for users")
    answer = visit(Master(site, tracking_url=secret.as_uri()), "/")
    assert answer.status == 502
    assert b"is not an HTTP address" in answer.body


def test_in_an_open_cluster_the_managers_loopback_is_private(cluster, pages):
    cluster.yarn["heddle.security.trusted-networks"] = "127.0.0.0/8"
    cluster.yarn["yarn.web-proxy.address"] = "proxy.example"
    cluster.start_manager()
    master = Master(cluster, tracking_url=pages.url)
    answer = visit(master, "/")
    assert (answer.status, pages.calls) == (403, [])
    assert b"private to the manager's machine" in answer.body

    client = cluster.connect(CLIENT)
    app = client.call("getNewApplication").application_id
    context = {"application_id": app, "resource": {"memory": 1024, "virtual_cores": 1}}
    client.call("submitApplication", application_submission_context=context)
    report = client.call("getApplicationReport", application_id=app).application_report
    assert report.trackingUrl.startswith("http://proxy.example:9099/proxy/application_")


def test_the_master_is_called_from_the_address_that_it_expects(cluster, pages):
    cluster.yarn["yarn.resourcemanager.webapp.address"] = f"127.0.0.2:{cluster.ports['webapp']}"
    cluster.yarn["yarn.resourcemanager.bind-host"] = "127.0.0.1"
    cluster.start_manager()
    assert visit(Master(cluster, tracking_url=pages.url), "/echo").status == 200
    assert pages.last_caller == "127.0.0.2"


def test_a_body_is_fetched_no_faster_than_it_is_read(site, pages):
    master = Master(site, tracking_url=pages.url)
    with closing(http.client.HTTPConnection("127.0.0.1", site.ports["webapp"], timeout=30)) as web:
        web.request("GET", f"/proxy/{master.name}/endless")
        reply = web.getresponse()
        for read in range(100):
            assert reply.read(len(MEGABYTE)) == MEGABYTE
            assert pages.megabytes < read + 70, "more than the kernel's buffers can hold"
    assert pages.was_left.wait(30)


def test_stalled_masters_take_only_their_owners_share(site, pages):
    stalled, other = Master(site, "ann", pages.url), Master(site, "bob", pages.url)
    with ThreadPoolExecutor(32) as pool:
        waiting = [pool.submit(visit, stalled, "/stall") for _ in range(32)]
        wait_for("all of them", lambda: len(pages.calls) == 32)
        assert (visit(stalled, "/echo").status, visit(other, "/echo").status) == (503, 200)
        pages.may_go_on.set()
        assert {answer.result().status for answer in waiting} == {200}
    wait_for("room", lambda: visit(stalled, "/echo").status == 200)


def test_a_silent_master_is_given_up_and_delays_no_stop(cluster, pages):
    cluster.yarn["yarn.resourcemanager.proxy.connection.timeout"] = 200
    manager = cluster.start_manager()
    master = Master(cluster, tracking_url=pages.url)
    assert visit(master, "/stall").status == 504
    with socket.create_connection(("127.0.0.1", cluster.ports["webapp"])) as idle:
        idle.sendall(f"GET /proxy/{master.name}/endless HTTP/1.1\r\nHost: a\r\n\r\n".encode())
        wait_for("the body", lambda: pages.megabytes)
        manager.process.terminate()
        assert manager.wait(20) == 0


def test_in_a_browser_a_page_can_use_its_own_scripts_and_data(site, pages, browser):
    master = Master(site, tracking_url=pages.url)
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{site.ports['webapp']}/proxy/{master.name}?user.name={ME}")
        outcome = page.wait_for_function("window.outcome").json_value()
        assert outcome == ["CSS1Compat", "imported", "/echo", "/echo?fetched"]
        page.click("text=other")
        page.wait_for_url(f"**/proxy/{master.name}/echo")
        assert "proxy-user=dr.who" in page.content()


def test_in_a_browser_a_hostile_page_cannot_act_as_the_viewer(site, pages, browser):
    hostile, victim = Master(site, "eve", pages.url), Master(site, tracking_url=pages.url)
    manager = f"http://127.0.0.1:{site.ports['webapp']}"
    state = lambda: site.rest(f"apps/{victim.name}/state")["state"]  # noqa: E731
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{manager}/proxy/sandbox.js?user.name={ME}")
        cookies = context.cookies()

        page.goto(f"{manager}/proxy/{hostile.name}/")
        assert page.evaluate(HOSTILE_SCRIPT, [victim.name, ME]) == []
        assert (state(), context.cookies()) == ("RUNNING", cookies)
        assert site.connect(CLIENT).call("getNewApplication").application_id.id == victim.id.id + 1

        # The same script does work from a document that is not sandboxed.
        page.goto(f"{manager}/proxy/sandbox.js")
        done = page.evaluate(HOSTILE_SCRIPT, [victim.name, ME])
        assert {"read", "readAnother", "killFromFrame", "killWithCookie", "killByName"} <= set(done)
        assert state() == "KILLED"
