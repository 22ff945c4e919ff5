"""An unmodified Skein, which stages on HDFS and gives each container a packed environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support.programs import QUICK_JVM, hadoop_home

SUBMIT = Path(__file__).with_name("skein_service.py")
COUNT = "import sys; print(sum(len(open(name).read().split()) for name in sys.argv[1:]))"


def pack_environment(folder):
    venv, packed = folder / "venv", folder / "env.tar.gz"
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "count.py").write_text(COUNT)
    subprocess.run([sys.executable, "-m", "venv_pack", "-q", "-p", venv, "-o", packed], check=True)
    return packed


def test_a_service_runs_from_a_packed_environment(cluster, hdfs):
    hdfs.serve(cluster)
    for number in range(3):
        hdfs.write(f"/tmp/skein/{number}.txt", b"one two three\n" * 10**number)
    cluster.extra_env["PATH"] = f"{hadoop_home()}/bin:{os.environ['PATH']}"
    cluster.extra_env["JAVA_TOOL_OPTIONS"] = QUICK_JVM
    cluster.start(nodes=2)

    packed = pack_environment(cluster.dir)
    done = cluster.run(sys.executable, SUBMIT, packed, f"{hdfs.url}/tmp/skein", timeout=300)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout.splitlines()[-1])
    assert report["status"] == "SUCCEEDED", report["diagnostics"]
    logs = cluster.dir.glob("node*/logs/application_*/container_*/counter.log")
    assert [log.read_text() for log in logs] == ["333\n", "333\n"]
