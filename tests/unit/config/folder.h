#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "config/site.h"

namespace heddle::config {

// A configuration folder that is gone after the test. Its name is awkward on purpose.
class FolderTest : public testing::Test {
 protected:
  FolderTest() {
    std::string name = std::filesystem::temp_directory_path() / "heddle conf%41 XXXXXX";
    folder = ::mkdtemp(name.data());
  }

  ~FolderTest() override { std::filesystem::remove_all(folder); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << text;
  }

  // The first line of `body` is line 2.
  void write_xml(const std::string& name, const std::string& body) const {
    write(name, "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\n" + body +
                    "</configuration>\n");
  }

  [[nodiscard]] Site load(Environment environment = {}) const {
    return Site::load(folder, std::move(environment));
  }

  std::filesystem::path folder;
};

inline std::string property(const std::string& name, const std::string& value,
                            const std::string& more = "") {
  return "<property><name>" + name + "</name><value>" + value + "</value>" + more + "</property>\n";
}

inline std::vector<std::string> lines_of(const std::vector<Problem>& problems) {
  std::vector<std::string> lines;
  lines.reserve(problems.size());
  for (const Problem& problem : problems) {
    lines.push_back(to_string(problem));
  }
  return lines;
}

inline std::vector<std::string> problems_of(const Site& site) { return lines_of(site.problems()); }

}  // namespace heddle::config
