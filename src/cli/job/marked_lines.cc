#include "cli/job/marked_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace heddle::cli {

std::string MarkedLines::add(int index, std::string_view text) {
  std::string& held = held_[index];
  held += text;
  std::size_t ready = held.size();
  if (const auto whole = held.rfind('\n') + 1; !eager_ && ready - whole <= kLongestLine) {
    ready = whole;
  }
  std::string marked = mark(index, std::string_view(held).substr(0, ready));
  held.erase(0, ready);
  return marked;
}

std::string MarkedLines::end(int index) {
  std::string marked = mark(index, held_[index]);
  held_.erase(index);
  return open_line_ == index ? marked + mark(index, "\n") : marked;
}

std::string MarkedLines::end_all() {
  std::string marked;
  while (!held_.empty()) {
    marked += end(held_.begin()->first);
  }
  return marked;
}

std::string MarkedLines::mark(int index, std::string_view text) {
  std::string marked;
  while (!text.empty()) {
    if (open_line_ != index) {
      marked += fmt::format("{}[{}] ", open_line_ ? "\n" : "", index);
    }
    const auto line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    marked += line;
    open_line_ = line.ends_with('\n') ? std::nullopt : std::optional(index);
    text.remove_prefix(line.size());
  }
  return marked;
}

}  // namespace heddle::cli
