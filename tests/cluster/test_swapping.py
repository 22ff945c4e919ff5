"""One machine goes from Hadoop's node to Heddle's and back, with the same folders."""

import os
import shutil

import pytest

from support.cluster import wait_for
from support.master import Master, local_resource, prepare_for_masters
from support.programs import hadoop_yarn


def swap_in(cluster, program=None):
    wait_for("no node", lambda: cluster.rest("metrics")["clusterMetrics"]["activeNodes"] == 0)
    node = cluster.start_node(program=program)
    cluster.wait_for_nodes(1)
    return node


def run_with_resources(cluster, text):
    kinds = ("PUBLIC", "PRIVATE", "APPLICATION")
    resources = {}
    for kind in kinds:
        source = cluster.dir / kind / text
        source.parent.mkdir(exist_ok=True)
        source.write_text(text)
        resources[kind] = local_resource(source, visibility=kind)
    assert Master(cluster).run("cat " + " ".join(kinds), resources=resources) == text * 3


def test_each_kind_of_node_starts_on_what_the_other_left(cluster):
    prepare_for_masters(cluster)
    cluster.start_manager()
    java = swap_in(cluster, hadoop_yarn())
    run_with_resources(cluster, "first")
    java.stop()
    local = cluster.nodes["node"].local
    assert list(local.glob("usercache/*/filecache/*/first"))
    (local / "usercache_DEL_1700000000000/ann").mkdir(parents=True)
    (local / "the-sites-own").mkdir()

    heddle = swap_in(cluster)
    run_with_resources(cluster, "second")
    wait_for("Java's files to go", lambda: not list((local / "nmPrivate").glob("leftovers*")))
    assert not [*local.rglob("first"), *local.glob("*_DEL_*")]
    assert (local / "the-sites-own").exists()
    assert heddle.stop() == 0

    swap_in(cluster, hadoop_yarn())
    run_with_resources(cluster, "third")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can switch accounts")
def test_a_root_node_takes_over_from_the_linux_container_executor(cluster, alice):
    """That leaves the top folders to a system account, and a user's own to the user."""
    prepare_for_masters(cluster)
    local = cluster.dir / "node/local"
    hers = local / "usercache" / alice.name
    (hers / "appcache").mkdir(parents=True)
    (local / "nmPrivate").mkdir(mode=0o700)
    for folder in (local, local / "usercache", local / "nmPrivate"):
        shutil.chown(folder, "mail", "mail")
    for folder in (hers, hers / "appcache"):
        shutil.chown(folder, alice.uid, "mail")
        folder.chmod(0o2750)

    cluster.start_manager()
    swap_in(cluster)
    assert Master(cluster, alice.name).run("id -un") == f"{alice.name}\n"
    assert hers.owner() == "root"
    wait_for("the old files to go", lambda: not list((local / "nmPrivate").iterdir()))
