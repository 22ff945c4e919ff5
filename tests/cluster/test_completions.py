"""The completions in real shells, and the man page in man."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.programs import TESTS, under_test
from support.terminal import Terminal

SHELLS = {
    "bash": (("bash", "--norc", "-i"), "source {}/_heddle"),
    "zsh": (("zsh", "-f", "-i"), "fpath+={}; autoload compinit; compinit -uD"),
}
COMPLETED = {
    "rmad": "rmadmin",
    "app -appSta": "app -appStates",
    "--config /etc --loglevel wa": "--config /etc --loglevel warn",
    "--config run rmadmin -refreshAd": "--config run rmadmin -refreshAdminAcls",
    "--daemon stat": "--daemon status",
    "run --det": "run --detach",
    "check --for ma": "check --for manager",
    "completion z": "completion zsh",
    "node --conf {}/some": "node --conf {}/some-site.xml",
    "run -- sh --det": "run -- sh --det",
}


def heddle(*words: str) -> str:
    return subprocess.run(
        [under_test(), *words], capture_output=True, text=True, check=False
    ).stdout


def commands() -> list[str]:
    return re.findall(r"^  ([a-z][\w-]*)", heddle("--help").partition("Commands:")[2], re.MULTILINE)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_and_values(shell: str, tmp_path: Path) -> None:
    (tmp_path / "_heddle").write_text(heddle("completion", shell))
    (tmp_path / "some-site.xml").touch()
    program, load = SHELLS[shell]
    env = {"PATH": os.environ["PATH"], "TERM": "xterm", "HOME": str(tmp_path), "PS1": "ready> "}
    with Terminal(*program, env=env) as terminal:
        terminal.until("ready> ")
        terminal.type(f'{load.format(tmp_path)}; heddle() {{ echo "<<$*>""> "; }}\n')
        for typed, completed in COMPLETED.items():
            terminal.until("ready> ")
            terminal.type(f"heddle {typed.format(tmp_path)}\t\n")
            echoed = terminal.until(r"<<[^$]*>> ")
            assert echoed.endswith(f"<<{completed.format(tmp_path)}>> ")
        for command in commands():  # each command's specification is one that the shell takes
            terminal.until("ready> ")
            terminal.type(f"heddle {command} --logle\t\n")
            echoed = terminal.until(r"<<[^$]*>> ")
            assert echoed.endswith(f"<<{command} --loglevel>> ")


def test_the_man_page_and_the_reference_have_every_command(tmp_path: Path) -> None:
    (tmp_path / "heddle.1").write_text(heddle("manual"))
    man = subprocess.run(
        ["man", "--warnings=w", "--local-file", tmp_path / "heddle.1"],
        env={"PATH": os.environ["PATH"], "MANWIDTH": "100", "LC_ALL": "C"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert not man.stderr
    common, *sections = re.split(r"^   heddle ", man.stdout, flags=re.MULTILINE)
    by_command = {re.match(r"[\w-]+", section)[0]: section for section in sections}
    assert list(by_command) == commands() and "rmadmin" in by_command
    reference = (TESTS.parent / "docs/commands.md").read_text()
    for command, section in by_command.items():
        assert f"`heddle {command}`" in reference
        for option in re.findall(
            r"[ ,]-(-[\w-]+)", heddle(command, "--help").partition("Options:")[2]
        ):
            assert option in common + section, command
