"""Resources from HDFS, over HTTP, and through the site's `hadoop fs`."""

import io
import itertools
import re
import ssl
import subprocess
import tarfile
import threading
import zipfile
from contextlib import contextmanager, suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, TCPServer

import pytest

from support.cluster import wait_for
from support.master import Master, local_resource, prepare_for_masters
from support.programs import under_test
from support.resources import failure, hdfs_resource, resource

SERVED_AT = 1_700_000_000


def zip_of(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in members.items():
            archive.writestr(name.replace("_", "/"), text)
    return packed.getvalue()


def start(cluster, user=""):
    prepare_for_masters(cluster)
    cluster.start()
    return Master(cluster, user)


@pytest.fixture
def place(cluster, hdfs):
    """A folder of the test's own on HDFS."""
    hdfs.serve(cluster)
    # Whatever is fetched is fetched without it.
    cluster.extra_env |= {"HADOOP_HOME": "", "HADOOP_COMMON_HOME": "", "PATH": "/usr/bin:/bin"}
    hdfs.mkdir(f"/tmp/{cluster.dir.name}")
    return f"/tmp/{cluster.dir.name}"


def test_files_folders_and_archives_come_from_hdfs(cluster, hdfs, place):
    lines = "".join(f"{number}\n" for number in range(20_000))
    hdfs.write(f"{place}/a %3F?.txt", lines.encode(), blocksize=8192)
    hdfs.write(f"{place}/folder/in/side", b"inside\n")
    hdfs.mkdir(f"{place}/folder/empty")
    for name in ("all.zip", "job.jar"):
        hdfs.write(f"{place}/{name}", zip_of(lib_a="lib\n", other="other\n"))
    no_scheme = hdfs_resource(hdfs, f"{place}/folder/in/side")
    no_scheme["resource"] = {"file": f"{place}/folder/in/side"}
    resources = {
        "file": hdfs_resource(hdfs, f"{place}/a %3F?.txt", visibility="PUBLIC"),
        "folder": hdfs_resource(hdfs, f"{place}/folder", visibility="PRIVATE"),
        "all": hdfs_resource(hdfs, f"{place}/all.zip", type="ARCHIVE"),
        "job": hdfs_resource(hdfs, f"{place}/job.jar", type="PATTERN", pattern="lib/.*"),
        "plain": no_scheme,
    }
    script = "cat file folder/in/side all/other job/lib/a plain; ls folder job"
    assert start(cluster).run(script, resources=resources) == (
        f"{lines}inside\nother\nlib\ninside\nfolder:\nempty\nin\n\njob:\njob.jar\nlib\n"
    )
    assert list(cluster.nodes["node1"].local.glob("filecache/*/a %3F[?].txt"))


def test_what_hdfs_must_not_give_fails_its_container(cluster, hdfs, place):
    for name in ("changed", "shut/file", "mixed/open"):
        hdfs.write(f"{place}/{name}", b"text")
    for name in ("own", "mixed/own"):
        hdfs.write(f"{place}/{name}", b"text", "600")
        hdfs.chown(f"{place}/{name}", "ann")
    hdfs.write(f"{place}/secret", b"text", "600")
    hdfs.write(f"{place}/large", bytes(1_100_000))
    hdfs.chown(f"{place}/shut", "ann")
    hdfs.chmod(f"{place}/shut", "750")
    changed = hdfs_resource(hdfs, f"{place}/changed")
    hdfs.write(f"{place}/changed", b"news")
    cluster.yarn["heddle.node.localizer.max-size-mb"] = 1
    master = start(cluster, "ann")

    assert "changed on src filesystem" in failure(master, changed)
    assert "does not exist" in failure(master, resource(f"{hdfs.url}{place}/absent"))
    assert "Permission denied: user=ann" in failure(master, hdfs_resource(hdfs, f"{place}/secret"))
    assert "max-size-mb" in failure(master, hdfs_resource(hdfs, f"{place}/large"))
    for name in ("own", "shut/file", "mixed"):
        master.run("true", resources={"a": hdfs_resource(hdfs, f"{place}/{name}")})
        public = hdfs_resource(hdfs, f"{place}/{name}", visibility="PUBLIC")
        assert "not publicly accessible" in failure(master, public)
    no_hadoop = failure(master, resource("viewfs://all/a", visibility="PUBLIC"))
    assert "but not to viewfs:" in no_hadoop
    assert "this node has no `hadoop`" in no_hadoop


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def delimited(message):
    return varint(len(message)) + message


def encoded(fields):
    """A protobuf message of numbers and bytes, by field number."""
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + delimited(value)
        for number, value in fields.items()
    )


class EndlessFolder(StreamRequestHandler):
    """A name node at which every path is a folder, with one more page of long names."""

    def handle(self):
        def folder(name):
            return encoded(
                {1: 1, 2: name, 3: 0, 4: encoded({1: 0o755}), 5: b"", 6: b"", 7: 5, 8: 5}
            )

        page = encoded({1: encoded({1: folder(b"n" * (4 << 20)), 2: 1})})
        self.rfile.read(len(b"hrpc123"))
        with suppress(ConnectionError):
            # The first frame introduces the client, and gets no answer.
            for call in itertools.count(-1):
                request = self.rfile.read(int.from_bytes(self.rfile.read(4)))
                if not request:
                    return
                body = page if b"getListing" in request else encoded({1: folder(b"")})
                if call >= 0:
                    answer = delimited(encoded({1: call, 2: 0})) + delimited(body)
                    self.wfile.write(len(answer).to_bytes(4) + answer)


def test_an_endless_listing_does_not_take_the_nodes_memory(cluster):
    if re.search(rb"__[at]san_init", under_test().with_name("heddle-localizer").read_bytes()):
        pytest.skip("a sanitizer reports the want of memory as a fault")
    cluster.yarn["heddle.node.localizer.max-entries"] = 10
    master = start(cluster)
    with TCPServer(("127.0.0.1", 0), EndlessFolder) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        endless = resource(f"hdfs://127.0.0.1:{server.server_address[1]}/a", timestamp=5)
        assert re.search("more memory|out of memory", failure(master, endless))


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.pages.get(self.path)
        self.send_response(404 if body is None else 302 if isinstance(body, str) else 200)
        if isinstance(body, str):
            self.send_header("Location", body)
        body = body if isinstance(body, bytes) else b"elsewhere"
        self.send_header("Content-Length", len(body) + (self.path in ("/cut", "/stuck")))
        self.send_header("Last-Modified", formatdate(SERVED_AT, usegmt=True))
        self.end_headers()
        self.wfile.write(body)
        if self.path == "/stuck":
            self.rfile.read()

    def log_message(self, *_):
        pass


@contextmanager
def serving(pages, certificate=None):
    """Bytes are a page's body, and a string is where it redirects to."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        server.pages = pages
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def certificate_at(path):
    subprocess.run(
        [
            *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"),
            *("-addext", "subjectAltName=IP:127.0.0.1"),
            *("-out", path, "-keyout", path.with_suffix(".key")),
        ],
        check=True,
        capture_output=True,
    )
    return path


def test_resources_come_over_http(cluster):
    cluster.yarn["heddle.node.localizer.max-size-mb"] = 1
    master = start(cluster)
    (cluster.dir / "local").write_text("text")
    pages = {
        "/a%20b%3F": b"text\n",
        "/empty": b"",
        "/moved.zip": "/real",
        "/real": zip_of(in_side="inside\n"),
        "/cut": b"text",
        "/large": bytes(1_100_000),
        "/loop": "/loop",
        "/local": f"file://{cluster.dir}/local",
    }
    with serving(pages) as site:
        resources = {
            "a": resource(f"{site}/a b?", visibility="PUBLIC"),
            "b": resource(f"{site}/moved.zip", type="ARCHIVE"),
            "c": resource(f"{site}/empty", timestamp=SERVED_AT * 1000 + 5),
        }
        assert master.run("cat a b/in/side c", resources=resources) == "text\ninside\n"
        for name, words in {
            "absent": "answers 404",
            "cut": "1 bytes remaining",
            "large": "max-size-mb",
            "loop": "(20) redirects",
            "local": 'Protocol "file"',
        }.items():
            assert words in failure(master, resource(f"{site}/{name}"))
        older = resource(f"{site}/real", timestamp=SERVED_AT * 1000 - 1)
        assert "changed on src filesystem" in failure(master, older)


def test_a_download_over_http_has_a_limit_on_its_whole_time(cluster):
    cluster.yarn["heddle.node.localizer.http-timeout"] = "300ms"
    master = start(cluster)
    with serving({"/stuck": b"a trickle"}) as site:
        assert "300 ms that heddle.node.localizer.http-timeout" in failure(
            master, resource(f"{site}/stuck")
        )


def test_https_checks_the_certificate_and_stays_https(cluster):
    known, unknown = (certificate_at(cluster.dir / f"{name}.pem") for name in ("known", "unknown"))
    cluster.yarn["heddle.node.localizer.ca-file"] = known
    master = start(cluster)
    with (
        serving({"/a": b"text"}) as plain,
        serving({"/a": b"text", "/down": f"{plain}/a"}, known) as good,
        serving({"/a": b"text"}, unknown) as bad,
    ):
        assert master.run("cat a", resources={"a": resource(f"{good}/a")}) == "text"
        assert "certificate" in failure(master, resource(f"{bad}/a"))
        assert 'Protocol "http"' in failure(master, resource(f"{good}/down"))


def test_nothing_is_fetched_from_heddles_own_ports(cluster):
    cluster.core["ipc.client.connect.max.retries"] = 0
    master = start(cluster)
    node = cluster.nodes["node1"]
    own_pages = {
        "/node": f"http://127.0.0.1:{node.web_port}/ws/v1/node/info",
        "/manager": f"http://localhost:{cluster.ports['webapp']}/ws/v1/cluster/apps",
    }
    with serving({name: f"{url}?user.name=root" for name, url in own_pages.items()}) as site:
        for name, url in own_pages.items():
            assert "Heddle's own ports" in failure(master, resource(url))
            assert "Heddle's own ports" in failure(master, resource(site + name))
    for port in (node.port, *cluster.ports.values()):
        for scheme in ("http", "hdfs"):
            failure(master, resource(f"{scheme}://127.0.0.1:{port}/ws/v1/cluster/info"))


def test_hadoop_fs_fetches_from_other_file_systems(cluster):
    mounted = cluster.dir / "mounted"
    (mounted / "folder").mkdir(parents=True)
    (mounted / "folder/inside").write_text("inside\n")
    (mounted / "a {é} [*].zip").write_bytes(zip_of(in_side="zipped\n"))
    (mounted / "own").touch(0o600)
    cluster.core["fs.viewfs.mounttable.all.link./data"] = f"file://{mounted}"
    master = start(cluster)

    def viewed(name, **fields):
        timestamp = (mounted / name).stat().st_mtime_ns // 1_000_000
        return resource(f"viewfs://all/data/{name}", **{"timestamp": timestamp, **fields})

    resources = {"a": viewed("folder"), "b": viewed("a {é} [*].zip", type="ARCHIVE")}
    assert master.run("cat a/* b/in/side; ls -A a", resources=resources) == (
        "inside\nzipped\ninside\n"
    )
    assert "changed on src filesystem" in failure(master, viewed("own", timestamp=1))
    assert "not publicly accessible" in failure(master, viewed("own", visibility="PUBLIC"))
    (mounted / "folder/inside").chmod(0o600)
    assert "not publicly accessible" in failure(master, viewed("folder", visibility="PUBLIC"))
    assert "No such file" in failure(master, resource("viewfs://all/data/absent"))


def install_stand_in(cluster, fetch):
    """A `hadoop` whose every path is open to all and has the time 5."""
    program = cluster.dir / "site/bin/hadoop"
    program.parent.mkdir(parents=True)
    program.write_text(
        "#!/bin/bash\necho a line of the site\\'s\n"
        f"echo $2 >>{cluster.dir}/site/calls\n"
        f"if [[ $2 == -get ]]; then {fetch}; exit; fi\n"
        "for _ in ${@:4}; do echo heddle-entry,5,777,regular file; done\n"
    )
    program.chmod(0o755)
    (cluster.dir / "site/calls").touch()
    (cluster.dir / "site/calls").chmod(0o666)
    cluster.extra_env |= {"HADOOP_HOME": str(cluster.dir / "site"), "DAEMONS_SECRET": "secret"}


def test_hadoop_fs_runs_as_the_user_and_its_copy_is_not_shared(cluster, alice, bob):
    install_stand_in(cluster, 'echo $(id -un) $HADOOP_USER_NAME $DAEMONS_SECRET $3 >"$(pwd -P)/$4"')
    cluster.capacity["yarn.scheduler.capacity.root.default.user-limit-factor"] = 10
    url = "store://box@account/a"
    resources = {"a": resource(url, timestamp=5, visibility="PUBLIC")}
    masters = [start(cluster, alice.name), Master(cluster, bob.name)]
    for master in masters * 2:
        assert master.run("cat a", resources=resources) == f"{master.user} {master.user} {url}\n"
    local = cluster.nodes["node1"].local
    assert len(list(local.glob("usercache/*/filecache/*/a"))) == 2
    assert not list(local.glob("filecache/*/a"))
    assert (cluster.dir / "site/calls").read_text().split() == ["-get", "-stat"] * 2


def test_hadoop_fs_ends_with_its_container(cluster):
    install_stand_in(cluster, f"sleep 600 & echo $! >{cluster.dir}/pid; wait")
    master = start(cluster)
    container = master.start("true", resources={"a": resource("store://bucket/a", timestamp=5)})
    wait_for("the command", lambda: (cluster.dir / "pid").read_text().strip())
    local = cluster.nodes["node1"].local
    assert cluster.processes_inside(local)
    master.stop(container)
    wait_for("its end", lambda: not cluster.processes_inside(local))
    wait_for("clean-up", lambda: not list(local.glob("usercache/*/filecache/*")))


def test_hadoop_fs_goes_on_only_while_it_advances_within_the_limits(cluster):
    fetches = {
        "stalled": "echo text >$4; while sleep 0.1; do echo Retrying | tee /dev/stderr; done",
        "endless": "while sleep 0.1; do head -c 500000 /dev/zero; done >$4",
        "large": "head -c 1100000 /dev/zero >$4",
        "slow": "for _ in {1..8}; do sleep 0.5; printf x; done >$4",
        "untidy": "ulimit -d >$4; sleep 600 & true",
    }
    cases = " ".join(f"*/{name}) {fetch};;" for name, fetch in fetches.items())
    install_stand_in(cluster, f"case $3 in {cases} esac")
    cluster.yarn["heddle.node.localizer.hadoop-stall-timeout"] = "3s"
    cluster.yarn["heddle.node.localizer.max-size-mb"] = 1
    master = start(cluster)
    stored = {name: resource(f"store://bucket/{name}", timestamp=5) for name in fetches}

    refusal = failure(master, stored.pop("stalled"))
    assert "made no progress" in refusal
    assert "Retrying" in refusal
    for name in ("endless", "large"):
        assert "max-size-mb" in failure(master, stored.pop(name))
    assert master.run("cat slow untidy", resources=stored) == "xxxxxxxxunlimited\n"
    wait_for("its end", lambda: not cluster.processes_inside(cluster.nodes["node1"].local))


def test_a_packed_python_environment_runs(cluster):
    """venv-pack keeps the environment's links, and one of those leads to the system's Python."""
    venv, packed = cluster.dir / "venv", cluster.dir / "env.tar.gz"
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "answer.py").write_text("print(42)")
    assert any(link.is_symlink() and link.readlink().is_absolute() for link in venv.glob("bin/*"))
    with tarfile.open(packed, "w:gz") as archive:
        archive.add(venv, ".")
    resources = {"env": local_resource(packed, "ARCHIVE", "PUBLIC")}
    assert start(cluster).run("env/bin/python -m answer", resources=resources) == "42\n"
