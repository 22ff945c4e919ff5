"""A MapReduce job asks that its files be kept."""

import pytest

from support.cluster import wait_for
from support.mapreduce import prepare_for_mapreduce, read_output, run_example

DELAY = "yarn.nodemanager.delete.debug-delay-sec"


@pytest.mark.parametrize("asks", [True, False])
def test_the_key_in_job_xml_is_a_wish_only_if_the_user_set_it(cluster, asks):
    prepare_for_mapreduce(cluster)
    cluster.yarn[DELAY] = 900  # in the client's site file, and so in job.xml
    cluster.start_manager()
    cluster.start_node(yarn={DELAY: None})
    cluster.wait_for_nodes(1)
    (cluster.dir / "in").write_text("to be or not to be\n")
    job = run_example(cluster, "wordcount", "in", "out", settings={DELAY: 600} if asks else {})
    assert job.exit_code == 0, job.log
    assert read_output(cluster.dir / "out") == {"to": "2", "be": "2", "or": "1", "not": "1"}

    node = cluster.daemons[-1]
    wait_for("the job to leave the node", lambda: "has left this node" in node.log())
    kept = sorted(cluster.dir.glob("node/local/usercache/*/appcache/*/container_*"))
    assert len(kept) == (3 if asks else 0)
    if asks:
        assert not [folder for folder in kept if (folder / "container_tokens").exists()]
        assert DELAY in cluster.heddle("files", job.application, 2, "job.xml").stdout
        assert str(kept[0]) in cluster.rest(f"apps/{job.application}")["app"]["diagnostics"]
