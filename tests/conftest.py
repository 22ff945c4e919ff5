"""Fixtures for the tests that run whole clusters."""

import os
from collections.abc import Generator, Iterator

import pytest
from playwright.sync_api import Browser

from support.accounts import Account, temporary_account
from support.browser import running_browser
from support.cluster import Cluster
from support.hdfs import Hdfs, running_hdfs
from support.zookeeper import FOR_TESTS, ZooKeeper, start_zookeeper

# Other accounts must be able to read the configuration and inputs that tests write.
os.umask(0o022)


@pytest.fixture
def cluster() -> Iterator[Cluster]:
    """Nothing runs in it yet. The test fails if a daemon dies, or does not stop cleanly."""
    with Cluster() as made:
        yield made
        if faults := made.stop():
            tails = [f"--- {name}\n{tail}" for name, tail in made.log_tails(80).items()]
            pytest.fail("\n".join(faults + tails), pytrace=False)


@pytest.fixture(scope="session")
def hdfs() -> Iterator[Hdfs]:
    """One name node and one data node for all tests, so each must keep to paths of its own."""
    with running_hdfs() as running:
        yield running


@pytest.fixture(scope="session")
def zookeeper() -> Iterator[ZooKeeper]:
    """One server for all tests, so each must keep to paths of its own."""
    with Cluster() as home:
        yield start_zookeeper(home, FOR_TESTS)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    """Headless Chromium. Give each test a context of its own: `with browser.new_context() as c`."""
    with running_browser() as running:
        yield running


def _account(stem: str) -> Iterator[Account]:
    if os.geteuid() != 0:
        pytest.skip("only root can make real accounts")
    with temporary_account(stem) as account:
        yield account


@pytest.fixture(scope="session")
def alice() -> Iterator[Account]:
    yield from _account("alice")


@pytest.fixture(scope="session")
def bob() -> Iterator[Account]:
    yield from _account("bob")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Shows the ends of the logs beside a failure."""
    report = yield
    if report.failed and report.when != "teardown":
        for value in getattr(item, "funcargs", {}).values():
            if isinstance(value, Cluster) and value.dir.exists():
                report.sections += value.log_tails().items()
                break
    return report
