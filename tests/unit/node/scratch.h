#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>

#include "base/check.h"
#include "base/clock.h"
#include "node/storage/disks.h"
#include "node/system/folder.h"

namespace heddle::node {

namespace fs = std::filesystem;

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// An account that is nobody's on any usual machine.
inline const Identity kStranger{.uid = 61'234, .gid = 61'234};

#define SKIP_UNLESS_ROOT()                          \
  if (geteuid() != 0) {                             \
    GTEST_SKIP() << "only root can act as another"; \
  }

template <class T, class E>
T must(Result<T, E> result) {
  if (!result) {
    ADD_FAILURE() << result.error().message;
    std::abort();
  }
  return std::move(result).value();
}

template <class T, class E>
std::string error_of(const Result<T, E>& result) {
  return result ? "(no error)" : result.error().message;
}

inline std::string text_of(const Path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

template <class Condition>
bool eventually(Condition condition) {
  const Instant deadline = steady_now() + std::chrono::seconds(30);
  while (!condition() && steady_now() < deadline) {
    std::this_thread::sleep_for(Duration(2));
  }
  return condition();
}

// A test with a folder that every account can enter.
class ScratchTest : public testing::Test {
 protected:
  ScratchTest() {
    umask(0022);
    std::string pattern = "/tmp/heddle-unit-XXXXXX";
    HEDDLE_CHECK(mkdtemp(pattern.data()) != nullptr);
    root = pattern;
    fs::permissions(root, static_cast<fs::perms>(0755));
  }

  ~ScratchTest() override {
    EXPECT_TRUE(must(Folder::establish(root.parent_path())).remove(root.filename()));
  }

  [[nodiscard]] Folder folder() const { return must(Folder::establish(root)); }

  Path put(const Path& name, const std::string& text, unsigned mode = 0644) {
    const Path file = root / name;
    fs::create_directories(file.parent_path());
    std::ofstream(file) << text;
    fs::permissions(file, static_cast<fs::perms>(mode));
    return file;
  }

  Path root;
};

}  // namespace heddle::node
