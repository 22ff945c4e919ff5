#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

// The words by which a job asks that its containers' files be kept.
namespace heddle {

inline constexpr std::string_view kKeepTag = "debug-delay-sec";
inline constexpr std::string_view kKeepFailedTag = "failed-debug-delay-sec";
inline constexpr std::string_view kKeepVariable = "YARN_DEBUG_DELAY_SEC";
inline constexpr std::string_view kKeepKey = "yarn.nodemanager.delete.debug-delay-sec";

// Any longer delay is this one.
inline constexpr Duration kKeepForEver = std::chrono::years(100);

// What a manager knows of an application's wishes.
struct KeepRequest {
  std::vector<std::string> tags;
  std::optional<Duration> command;  // from `heddle keep`; it stands in for every other wish

  [[nodiscard]] bool empty() const { return tags.empty() && !command; }
};

// kKeepTag or kKeepFailedTag, if the tag starts with that and then ends or has "=". Letter case and
// spaces do not count.
std::optional<std::string_view> keep_tag_name(std::string_view tag);

// What became of a wish is told in the last line of a container's diagnostics, behind a mark.
void add_keep_note(std::string& diagnostics, std::string_view note);
std::string_view keep_note_in(std::string_view diagnostics);  // with its mark; or empty

// Whether a container went wrong by itself, and was not just told to stop.
bool is_own_failure(int exit_status);

}  // namespace heddle
