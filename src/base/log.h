#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>

// Lines on stderr, from any thread. One call makes one line, whatever the arguments hold.
namespace heddle::log {

enum class Level { kDebug, kInfo, kWarn, kError };

// The scheduler's level follows the general one until it is set.
enum class Topic { kGeneral, kScheduler };

// In any letter case. log4j's further names give the nearest level.
std::optional<Level> parse_level(std::string_view name);
std::string_view name_of(Level level);

void set_level(Level level, Topic topic = Topic::kGeneral);
[[nodiscard]] Level level_of(Topic topic);

[[nodiscard]] inline bool enabled(Level level, Topic topic = Topic::kGeneral) {
  return level >= level_of(topic);
}

void write(Level level, fmt::string_view format, fmt::format_args args,
           Topic topic = Topic::kGeneral);

// Whatever the level: for the audit trail.
void write_always(Level level, std::string_view text);

// For what may happen again and again. Of each `kind`, a few lines a minute are written, and the
// rest are folded into one that counts them. At the level DEBUG nothing is folded.
void write_folded(Level level, std::string_view kind, std::string text);

template <class... Args>
void folded(Level level, fmt::format_string<Args...> format, Args&&... args) {
  const fmt::string_view kind = format;
  write_folded(level, {kind.data(), kind.size()},
               fmt::vformat(kind, fmt::make_format_args(args...)));
}

template <class... Args>
void scheduler_debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kDebug, format, fmt::make_format_args(args...), Topic::kScheduler);
}

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kDebug, format, fmt::make_format_args(args...));
}

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kInfo, format, fmt::make_format_args(args...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kWarn, format, fmt::make_format_args(args...));
}

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kError, format, fmt::make_format_args(args...));
}

}  // namespace heddle::log
