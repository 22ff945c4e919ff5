#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <memory>
#include <utility>

#include "base/text.h"

namespace heddle::log {
namespace {

constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                             spdlog::level::err};
constexpr std::array kLevelNames{"DEBUG", "INFO", "WARN", "ERROR"};

spdlog::logger& logger() {
  // Never destroyed: other threads may log while the program exits.
  static auto* const instance = [] {
    auto* made = new spdlog::logger("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%Y-%m-%d %H:%M:%S,%e %v");
    return made;
  }();
  return *instance;
}

}  // namespace

void set_level(Level level) { logger().set_level(kLevels[std::to_underlying(level)]); }

bool enabled(Level level) { return logger().should_log(kLevels[std::to_underlying(level)]); }

void write(Level level, fmt::string_view format, fmt::format_args args) {
  if (enabled(level)) {
    const auto index = std::to_underlying(level);
    logger().log(kLevels[index], "{} {}", kLevelNames[index],
                 printable(fmt::vformat(format, args)));
  }
}

}  // namespace heddle::log
