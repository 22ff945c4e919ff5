#include "model/keep_wish.h"

#include "base/text.h"
#include "model/states.h"

namespace heddle {
namespace {

constexpr std::string_view kNoteMark = "[debug-delay] ";

}  // namespace

void add_keep_note(std::string& diagnostics, std::string_view note) {
  if (note.empty()) {
    return;
  }
  diagnostics += diagnostics.empty() || diagnostics.ends_with('\n') ? "" : "\n";
  diagnostics += kNoteMark;
  diagnostics += printable(note);
}

std::string_view keep_note_in(std::string_view diagnostics) {
  const std::string_view last_line = diagnostics.substr(diagnostics.rfind('\n') + 1);
  return last_line.starts_with(kNoteMark) ? last_line : std::string_view();
}

std::optional<std::string_view> keep_tag_name(std::string_view tag) {
  const std::string name = to_lower(trim(tag.substr(0, tag.find('='))));
  for (const std::string_view known : {kKeepTag, kKeepFailedTag}) {
    if (name == known) {
      return known;
    }
  }
  return std::nullopt;
}

bool is_own_failure(int exit_status) {
  return exit_status > 0 || exit_status == exit_status::kInvalid ||
         exit_status == exit_status::kExceededPhysicalMemory ||
         exit_status == exit_status::kExceededVirtualMemory;
}

}  // namespace heddle
