"""A real HDFS on loopback: Hadoop's own name nodes and data nodes, in a scratch folder."""

import getpass
import json
import shutil
import string
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support.cluster import Cluster, Daemon, Finished, Settings, free_port, wait_for, write_xml
from support.programs import hadoop_home

SERVICE = "pond"
_FAILOVER = "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# What makes a small HDFS start, and notice changes, within a second.
_BRISK = {
    "dfs.heartbeat.interval": 1,
    "dfs.namenode.safemode.extension": 0,
    "dfs.namenode.fs-limits.min-block-size": 512,
    "dfs.namenode.resource.du.reserved": 0,
    "dfs.namenode.redundancy.considerLoad": False,
    "dfs.namenode.replication.considerLoad": False,
    "dfs.datanode.scan.period.hours": -1,
    "dfs.block.access.token.enable": True,
    # A data node asks for Kerberos beside block tokens, unless it is told so.
    "ignore.secure.ports.for.testing": True,
}


def _address() -> str:
    return f"127.0.0.1:{free_port()}"


class Hdfs:
    """Whoever runs the tests is its superuser. `/tmp` and `/user` are open to all.

    The methods that take a path go through WebHDFS, and so through Hadoop's own code, at no cost
    of a new JVM. With `pair`, two name nodes stand behind the name service `SERVICE`.
    """

    def __init__(self, host: Cluster, pair: bool, settings: Settings) -> None:
        self.host = host
        self.members = ["one", "two"] if pair else [""]
        self.rpc = {member: _address() for member in self.members}
        self.web = {member: _address() for member in self.members}
        self.active = self.members[0]
        self.url = f"hdfs://{SERVICE if pair else self.rpc['']}"
        self.name_nodes: dict[str, Daemon] = {}
        self.data_nodes: list[Daemon] = []
        self.data_ports: list[int] = []
        self.site: dict[str, object] = {"dfs.replication": 1, **settings}
        if pair:
            self.site |= {
                "dfs.nameservices": SERVICE,
                f"dfs.ha.namenodes.{SERVICE}": ",".join(self.members),
                f"dfs.client.failover.proxy.provider.{SERVICE}": _FAILOVER,
            }
            for member in self.members:
                self.site[f"dfs.namenode.rpc-address.{SERVICE}.{member}"] = self.rpc[member]
                self.site[f"dfs.namenode.http-address.{SERVICE}.{member}"] = self.web[member]
        self.conf = self._write_conf("client", {})

    def serve(self, cluster: Cluster, as_default: bool = True) -> None:
        """Tells a cluster of this HDFS. Call it before the cluster's daemons start."""
        cluster.hdfs.update(self.site)
        if as_default:
            cluster.core["fs.defaultFS"] = self.url
        cluster.write_conf()

    def fs(self, *arguments: Any) -> Finished:
        """Runs `hadoop fs`."""
        return self.host.run(hadoop_home() / "bin/hadoop", "fs", *arguments, conf=self.conf)

    def request(self, method: str, path: str, op: str, data: bytes = b"", **query: Any) -> bytes:
        query = {"op": op, "user.name": getpass.getuser(), **query}
        url = f"http://{self.web[self.active]}/webhdfs/v1{urllib.parse.quote(path)}"
        url += "?" + urllib.parse.urlencode(query)
        if op in ("CREATE", "OPEN"):
            url = json.loads(_send(method, url + "&noredirect=true", b""))["Location"]
            url = urllib.parse.quote(url, safe=string.punctuation)
        return _send(method, url, data)

    def write(self, path: str, data: bytes, mode: str = "644", **query: Any) -> None:
        """It makes the folders too. Try `blocksize` and `replication`."""
        self.request("PUT", path, "CREATE", data, overwrite="true", permission=mode, **query)

    def read(self, path: str) -> bytes:
        return self.request("GET", path, "OPEN")

    def status(self, path: str) -> Any:
        return json.loads(self.request("GET", path, "GETFILESTATUS"))["FileStatus"]

    def names(self, folder: str) -> list[str]:
        listing = json.loads(self.request("GET", folder, "LISTSTATUS"))["FileStatuses"]
        return [entry["pathSuffix"] for entry in listing["FileStatus"]]

    def mkdir(self, path: str, mode: str = "755") -> None:
        self.request("PUT", path, "MKDIRS")
        self.chmod(path, mode)

    def chmod(self, path: str, mode: str) -> None:
        self.request("PUT", path, "SETPERMISSION", permission=mode)

    def chown(self, path: str, owner: str) -> None:
        self.request("PUT", path, "SETOWNER", owner=owner)

    def blocks(self, path: str) -> Any:
        """Each with the addresses of its replicas, as "names"."""
        found = json.loads(self.request("GET", path, "GETFILEBLOCKLOCATIONS"))
        return found["BlockLocations"]["BlockLocation"]

    def data_folder(self, number: int) -> Path:
        return self.host.dir / f"data{number}"

    def start(self, data_nodes: int) -> None:
        first = self.members[0]
        made = self.host.run(
            _hdfs(), "namenode", "-format", "-force", conf=self._name_node_conf(first)
        )
        assert made.returncode == 0, made.stdout + made.stderr
        for member in self.members[1:]:
            shutil.copytree(self.host.dir / f"name{first}", self.host.dir / f"name{member}")
        for member in self.members:
            self.start_name_node(member)
        for number in range(data_nodes):
            self.start_data_node(number)
        self.wait_until_whole()
        if first:
            self.activate(first)
        for folder in ("/tmp", "/user"):
            self.mkdir(folder, "1777")

    def start_name_node(self, member: str = "") -> None:
        """One of a pair comes up as a standby."""
        conf = self._name_node_conf(member)
        self.name_nodes[member] = self._spawn(f"name{member}", "namenode", conf)

    def start_data_node(self, number: int) -> None:
        """A number that was started before keeps its blocks and its port."""
        if number == len(self.data_ports):
            self.data_ports.append(free_port())
        own = {
            "dfs.datanode.data.dir": self.data_folder(number),
            "dfs.datanode.hostname": "127.0.0.1",
            "dfs.datanode.address": f"127.0.0.1:{self.data_ports[number]}",
            "dfs.datanode.ipc.address": _address(),
            "dfs.datanode.http.address": _address(),
        }
        conf = self._write_conf(f"data{number}", {**_BRISK, **own, **self.site})
        self.data_nodes[number : number + 1] = [self._spawn(f"data{number}", "datanode", conf)]

    def wait_until_whole(self) -> None:
        """Until every name node has heard from every data node since that last started."""

        def is_whole() -> bool:
            for daemon in [*self.name_nodes.values(), *self.data_nodes]:
                if daemon.process.poll() is not None:
                    raise RuntimeError(f"{daemon.name} has exited:\n{daemon.log()[-3000:]}")
            if any(
                node.log().count("Successfully sent block report") < len(self.members)
                for node in self.data_nodes
            ):
                return False
            return all(self._is_ready(member) for member in self.members)

        wait_for("HDFS to start", is_whole, 240)

    def activate(self, member: str) -> None:
        """The other one must be dead, or a standby."""
        self.administer("-transitionToActive", "--forceactive", member)
        self.active = member

    def administer(self, *arguments: str) -> None:
        """Runs `hdfs haadmin`."""
        tool = "org.apache.hadoop.hdfs.tools.DFSHAAdmin"
        done = self.host.run(_hdfs(), tool, *arguments, conf=self.conf)
        assert done.returncode == 0, done.stdout + done.stderr

    def _is_ready(self, member: str) -> bool:
        url = f"http://{self.web[member]}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
        return any(
            bean["FSState"] == "Operational" and bean["NumLiveDataNodes"] >= len(self.data_nodes)
            for bean in json.loads(_send("GET", url, b""))["beans"]
        )

    def _name_node_conf(self, member: str) -> Path:
        own: dict[str, object] = {"dfs.namenode.name.dir": f"file://{self.host.dir}/name{member}"}
        if member:
            own["dfs.ha.namenode.id"] = member
            own["dfs.namenode.shared.edits.dir"] = f"file://{self.host.dir}/edits"
        else:
            own["dfs.namenode.http-address"] = self.web[member]
        return self._write_conf(f"name{member}", {**_BRISK, **own, **self.site})

    def _write_conf(self, name: str, settings: Settings) -> Path:
        self.host.core["fs.defaultFS"] = self.url
        self.host.core["ipc.client.connect.retry.interval"] = 200
        conf = self.host.write_conf(f"conf-{name}")
        write_xml(conf / "hdfs-site.xml", {**self.site, **settings})
        return conf

    def _spawn(self, name: str, verb: str, conf: Path) -> Daemon:
        (self.host.dir / f"{name}.log").unlink(missing_ok=True)
        return self.host.spawn(name, _hdfs(), verb, conf=conf)


def _hdfs() -> Path:
    return hadoop_home() / "bin/hdfs"


def _send(method: str, url: str, data: bytes) -> bytes:
    headers = {"Content-Type": "application/octet-stream"}
    request = urllib.request.Request(url, data or None, headers, method=method)
    try:
        with _OPENER.open(request, timeout=120) as reply:
            return bytes(reply.read())
    except urllib.error.HTTPError as error:
        kind = FileNotFoundError if error.code == 404 else OSError
        raise kind(f"{url}: {error.read()[:600].decode(errors='replace')}") from None


@contextmanager
def running_hdfs(
    data_nodes: int = 1, pair: bool = False, settings: Settings | None = None
) -> Iterator[Hdfs]:
    """For a test that breaks its HDFS. The others share the fixture `hdfs`."""
    with Cluster() as host:
        hdfs = Hdfs(host, pair, settings or {})
        hdfs.start(data_nodes)
        yield hdfs
