"""Builds a clone with plain cmake, installs it in each way, and runs that with the clone gone."""

import configparser
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from support.accounts import Account
from support.cluster import Cluster, free_port, wait_for
from support.programs import TESTS, under_test

PREFIXES = {"cmake": "installed", "tarball": "unpacked/heddle-*", "deb": "root/usr"}


def run(*command: object, cwd: Path | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


def flags_of_the_tested_build() -> list[str]:
    """None for the usual build. With the same flags, ccache has all that the clone needs."""
    for cache in (TESTS.parent / "build").glob("*/CMakeCache.txt"):
        values = dict(re.findall(r"^(\w+):\w+=(.*)$", cache.read_text(), re.MULTILINE))
        output = Path(values.get("CMAKE_RUNTIME_OUTPUT_DIRECTORY", cache.parent))
        if output == under_test().parent and values["CMAKE_BUILD_TYPE"] == "Debug":
            names = ("CMAKE_BUILD_TYPE", "CMAKE_CXX_FLAGS_DEBUG", "CMAKE_UNITY_BUILD")
            return [f"-D{name}={values[name]}" for name in names]
    return []


@pytest.fixture(scope="module")
def installed() -> Iterator[Path]:
    """Of the last commit."""
    if not (TESTS.parent / ".git").exists():
        pytest.skip("this is no git checkout")
    with TemporaryDirectory(prefix="heddle-test-") as name:
        home, clone = Path(name), Path(name) / "clone"
        home.chmod(0o755)
        run("git", "clone", TESTS.parent.as_uri(), clone)
        run("cmake", "-G", "Ninja", "-B", "build/release", *flags_of_the_tested_build(), cwd=clone)
        run("cmake", "--build", "build/release", "--parallel", os.cpu_count(), cwd=clone)
        run("cmake", "--install", "build/release", "--prefix", home / "installed", cwd=clone)
        run("cpack", "--config", "build/release/CPackConfig.cmake", "-B", home, cwd=clone)
        shutil.rmtree(clone)

        shutil.unpack_archive(next(home.glob("heddle-*.tar.gz")), home / "unpacked")
        for folder in ("etc", "var/lib/dpkg"):
            (home / "root" / folder).mkdir(parents=True)
        install_package(home)
        yield home


def install_package(home: Path) -> None:
    forces = "--force-depends,script-chrootless,not-root,bad-path"
    package = next(home.glob("heddle_*.deb"))
    if os.geteuid() == 0:
        run("dpkg", f"--root={home}/root", f"--log={home}/log", forces, "--install", package)
    else:  # the package's script makes an account
        run("dpkg", "--extract", package, home / "root")


def service_of(unit: Path) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(unit.read_text().replace("\\\n", ""))
    return dict(parser["Service"])


@pytest.mark.parametrize("way", PREFIXES)
def test_up_and_run_work(installed: Path, cluster: Cluster, way: str) -> None:
    (prefix,) = installed.glob(PREFIXES[way])
    up = cluster.spawn("up", prefix / "bin/heddle", "up")
    conf = wait_for("the export line", lambda: re.search(r"HADOOP_CONF_DIR=(\S+)\n", up.log()))[1]
    (cluster.dir / "data").write_text("hello\n")
    job = ("run", "--file", "data", "--", "cat", "data")
    done = cluster.run(prefix / "bin/heddle", *job, conf=Path(conf))
    assert done.stdout == "[0] hello\n", done.stderr
    assert "rmadmin" in run("man", "--manpath", prefix / "share/man", "heddle")
    for script in ("bash-completion/completions/heddle", "zsh/vendor-completions/_heddle"):
        assert "refreshQueues" in (prefix / "share" / script).read_text()


def test_the_package_depends_on_all_that_it_loads(installed: Path) -> None:
    field = run("dpkg", "--field", next(installed.glob("heddle_*.deb")), "Depends")
    depends = set(re.findall(r"(?:^|, )([^ ,]+)", field))
    assert "libsasl2-modules" in depends
    for program in (installed / "root/usr/libexec/heddle").iterdir():
        needed = re.findall(r"NEEDED +(lib\S+)", run("objdump", "--private-headers", program))
        owners = run("dpkg", "--search", *(f"*/{library}" for library in needed))
        for library in needed:
            packages = re.findall(rf"^([^:]+):.*/{re.escape(library)}$", owners, re.MULTILINE)
            # One may go by a longer name that it provides, such as libspdlog1.10-fmt9.
            assert any(name.startswith(tuple(packages)) for name in depends), library


def test_systemd_takes_the_units_and_leaves_containers_alone(
    installed: Path, tmp_path: Path
) -> None:
    prefix = installed / "installed"
    for unit in (prefix / "lib/systemd/system").iterdir():
        found = re.sub(r"(?m)^(Exec\w+)=heddle ", rf"\1={prefix}/bin/heddle ", unit.read_text())
        (tmp_path / unit.name).write_text(found)
    assert not run("systemd-analyze", "verify", "--man=no", *tmp_path.iterdir())
    node = service_of(tmp_path / "heddle-nodemanager.service")
    assert (node["killmode"], node["oompolicy"]) == ("process", "continue")
    holder = tmp_path / node["execstart"].rpartition("/")[2]
    assert service_of(holder)["delegate"] == "yes"


def test_the_packaged_site_runs_an_accounts_job(
    installed: Path, cluster: Cluster, alice: Account, bob: Account
) -> None:
    """As the units start it, with bob for the manager's account, on ports of our own."""
    root = installed / "root"
    assert "heddle:x:" in (root / "etc/passwd").read_text()
    conf, heddle = root / "etc/heddle", root / "usr/bin/heddle"
    (conf / "mine").touch()
    install_package(installed)
    assert (conf / "mine").exists()
    assert " 0 errors, 0 warnings, 0 traps, 0 misspelt, 0 not" in run(heddle, "check", conf)

    ports = [f"-D{key}={value}" for key, value in cluster.yarn.items() if key.endswith("address")]
    for name, account in (("resourcemanager", bob), ("nodemanager", None)):
        state = cluster.dir / name
        state.mkdir()
        shutil.chown(state, account.uid if account else 0)
        cluster.extra_env = {"STATE_DIRECTORY": str(state), "LOGS_DIRECTORY": f"{state}/logs"}
        service = service_of(root / f"usr/lib/systemd/system/heddle-{name}.service")
        own = [
            f"-Dyarn.nodemanager.webapp.address=localhost:{free_port()}",
            "-Dyarn.nodemanager.disk-health-checker.enable=false",
            "-Dheddle.node.cgroups.enabled=false",  # the unit's group is not ours to make
        ]
        words = shlex.split(service["execstart"])[1:]
        cluster.spawn(name, heddle, *words, *ports, *own, conf=conf, account=account)
    cluster.wait_for_nodes(1)
    done = cluster.run(heddle, "run", *ports, "--", "id", "-un", conf=conf, account=alice)
    assert done.stdout == f"[0] {alice.name}\n", done.stderr
