#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace heddle::cli {

// Merges what several tasks write to one stream, with "[index] " before each line.
class MarkedLines {
 public:
  // A line that is not yet whole is shown at once if `eager`, and may then be cut in two by another
  // task's. Otherwise it waits for its end, up to kLongestLine.
  explicit MarkedLines(bool eager) : eager_(eager) {}

  static constexpr std::size_t kLongestLine = std::size_t{1} << 20;

  // These return what to print.
  std::string add(int index, std::string_view text);
  std::string end(int index);
  std::string end_all();

 private:
  std::string mark(int index, std::string_view text);

  bool eager_;
  std::map<int, std::string> held_;
  std::optional<int> open_line_;  // whose line the output stands in
};

}  // namespace heddle::cli
