"""Resources that are not local files."""

from typing import Any

from support.hdfs import Hdfs
from support.master import Master, Table


def resource(url: str, **fields: Any) -> Table:
    """As in Hadoop, nothing in the URL is escaped."""
    scheme, _, rest = url.partition("://")
    authority, _, path = rest.partition("/")
    user, _, address = authority.rpartition("@")
    host, _, port = address.partition(":")
    parts = {"scheme": scheme, "host": host, "port": int(port or -1), "file": f"/{path}"}
    parts |= {"userInfo": user} if user else {}
    return {"resource": parts, "type": "FILE", "visibility": "APPLICATION", **fields}


def hdfs_resource(hdfs: Hdfs, path: str, **fields: Any) -> Table:
    return resource(hdfs.url + path, timestamp=hdfs.status(path)["modificationTime"], **fields)


def failure(master: Master, wanted: Table) -> str:
    """The diagnostics of a container whose resource must not be fetched."""
    status = master.wait(master.start("true", resources={"a": wanted}))
    assert status.exit_status == -1000
    assert "Failed to download" in status.diagnostics
    return str(status.diagnostics)
