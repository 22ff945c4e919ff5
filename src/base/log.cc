#include "base/log.h"

#include <pthread.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "base/clock.h"
#include "base/repeats.h"
#include "base/text.h"

namespace heddle::log {
namespace {

std::atomic<Level> general_level = Level::kInfo;
std::atomic<Level> scheduler_level = Level::kInfo;
std::atomic<bool> scheduler_has_level = false;

spdlog::logger& logger() {
  // Never destroyed: other threads may log while the program exits.
  static auto* const instance = [] {
    auto* made = new spdlog::logger("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%Y-%m-%d %H:%M:%S,%e %v");
    return made;
  }();
  return *instance;
}

// A thread runs only while there is a count to be written, so a quiet program has none.
class Folding {
 public:
  static Folding& instance() {
    static auto* const made = [] {
      std::atexit([] { instance().write_all_counts(); });
      return new Folding;
    }();
    return *made;
  }

  void write(std::string_view kind, const Repeats::Line& line) {
    const std::scoped_lock lock(mutex_);
    const Instant now = steady_now();
    write_counts(now);
    if (repeats_.admit(kind, line, now)) {
      write_always(line.level, line.text);
    } else if (!std::exchange(has_thread_, true)) {
      std::thread(&Folding::await_counts, this).detach();
    } else {
      has_count_.notify_one();
    }
  }

 private:
  void write_counts(Instant now) {
    for (const Repeats::Line& line : repeats_.take_due(now)) {
      write_always(line.level, line.text);
    }
  }

  void write_all_counts() {
    const std::scoped_lock lock(mutex_);
    write_counts(Instant::max());
  }

  void await_counts() {
    pthread_setname_np(pthread_self(), "log-counts");
    std::unique_lock lock(mutex_);
    while (const std::optional<Instant> due = repeats_.next_due()) {
      has_count_.wait_until(lock, *due);
      write_counts(steady_now());
    }
    has_thread_ = false;
  }

  std::mutex mutex_;
  std::condition_variable has_count_;
  Repeats repeats_;
  bool has_thread_ = false;
};

}  // namespace

std::optional<Level> parse_level(std::string_view name) {
  using enum Level;
  static const std::map<std::string, Level> levels{
      {"all", kDebug}, {"trace", kDebug}, {"debug", kDebug}, {"info", kInfo},
      {"warn", kWarn}, {"error", kError}, {"fatal", kError}, {"off", kError}};
  const auto found = levels.find(to_lower(trim(name)));
  return found == levels.end() ? std::nullopt : std::optional(found->second);
}

std::string_view name_of(Level level) {
  constexpr std::array kNames{"DEBUG", "INFO", "WARN", "ERROR"};
  return kNames[std::to_underlying(level)];
}

void set_level(Level level, Topic topic) {
  if (topic == Topic::kScheduler) {
    scheduler_level = level;
    scheduler_has_level = true;
  } else {
    general_level = level;
  }
}

Level level_of(Topic topic) {
  return topic == Topic::kScheduler && scheduler_has_level ? scheduler_level : general_level;
}

void write_always(Level level, std::string_view text) {
  logger().info("{} {}", name_of(level), printable(text));
}

void write(Level level, fmt::string_view format, fmt::format_args args, Topic topic) {
  if (enabled(level, topic)) {
    write_always(level, fmt::vformat(format, args));
  }
}

void write_folded(Level level, std::string_view kind, std::string text) {
  if (enabled(Level::kDebug)) {
    write_always(level, text);
  } else if (enabled(level)) {
    Folding::instance().write(kind, {level, std::move(text)});
  }
}

}  // namespace heddle::log
