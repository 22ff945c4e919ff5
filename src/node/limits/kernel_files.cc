#include "node/limits/kernel_files.h"

#include <algorithm>
#include <fstream>
#include <iterator>

#include "base/text.h"

namespace heddle::node {

std::vector<std::string> read_words(const Path& file) {
  std::ifstream stream(file);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::optional<std::int64_t> read_number(const Path& file) {
  const std::vector<std::string> words = read_words(file);
  return words.empty() ? std::nullopt : parse_number<std::int64_t>(words.front());
}

std::optional<std::int64_t> read_named_number(const Path& file, std::string_view name) {
  const std::vector<std::string> words = read_words(file);
  const auto found = std::ranges::find(words, name);
  return words.end() - found < 2 ? std::nullopt : parse_number<std::int64_t>(found[1]);
}

// Each line is "number:controllers:group".
std::vector<Membership> read_memberships(const Path& root) {
  std::ifstream lines(root / "proc/self/cgroup");
  std::vector<Membership> memberships;
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, group)) {
    memberships.push_back({controllers, group});
  }
  return memberships;
}

}  // namespace heddle::node
