"""The check on includes finds what it is meant to find."""

import pytest

from check_rooms import faults


@pytest.fixture
def src(tmp_path):
    for path, text in {
        "base/time.h": "#include <chrono>",
        "base/file.h": "#include <unistd.h>",
        "model/CMakeLists.txt": "heddle_room(model)",
        "scheduler/CMakeLists.txt": "heddle_room(scheduler\n  ROOMS model\n  PUBLIC web)",
        "web/CMakeLists.txt": "heddle_room(web ROOMS model)",
    }.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("room", "line"),
    [
        ("scheduler", '#include "model/ids.h"'),
        ("scheduler", '#include "base/time.h"'),
        ("scheduler", "#include <absl/container/btree_map.h>"),
        ("web", '#include "base/log.h"'),
        ("web", "#include <thread>"),
    ],
)
def test_allowed(src, room, line):
    (src / room / "code.cc").write_text(line)
    assert list(faults(src)) == []


@pytest.mark.parametrize(
    ("room", "line"),
    [
        ("web", '#include "scheduler/scheduler.h"'),
        ("web", "#include <scheduler/scheduler.h>"),
        ("web", '#include "web/../scheduler/scheduler.h"'),
        ("base", '#include "model/ids.h"'),
        ("scheduler", '#include "web/http.h"'),
        ("scheduler", '#include "base/log.h"'),
        ("scheduler", '#include "base/file.h"'),
        ("scheduler", "#include <mutex>"),
        ("model", "#include <google/protobuf/message.h>"),
        ("model", "auto now = std::chrono::steady_clock::now();"),
    ],
)
def test_refused(src, room, line):
    (src / room / "code.cc").write_text(f"// A comment.\n{line}")
    [fault] = faults(src)
    assert f"{room}/code.cc:2:" in fault
