// `heddle top`: the cluster's applications, as `yarn top` shows them.

#include <CLI/CLI.hpp>
#include <absl/strings/str_join.h>
#include <unistd.h>

#include <limits>
#include <memory>

#include "base/clock.h"
#include "cli/command.h"
#include "cli/manager_client.h"
#include "cli/terminal.h"
#include "cli/top/console.h"
#include "cli/top/screen.h"
#include "web/json.h"

namespace heddle::cli {
namespace {

constexpr std::int32_t kUsualDelaySeconds = 3;
constexpr std::size_t kLinesBesideApplications = TopScreen::kHeadingLine + 2;

struct TopOptions {
  std::vector<std::string> queues;
  std::vector<std::string> users;
  std::vector<std::string> types;
  std::optional<std::size_t> columns;
  std::optional<std::size_t> rows;
  std::int32_t delay_seconds = kUsualDelaySeconds;
};

// Only REST tells it. Without it, the manager has been up for no time, as in `yarn top`.
std::optional<Timestamp> start_of(ManagerClient& manager) {
  const Result<HttpClient> port = manager.web();
  const std::string info = port ? port->get("/ws/v1/cluster/info").value_or("") : "";
  const web::Json json = web::Json::parse(info, nullptr, false);
  const web::Json::json_pointer started("/clusterInfo/startedOn");
  const bool is_told = json.is_object() && json.contains(started) && json[started].is_number();
  return is_told ? std::optional(from_epoch_ms(json[started])) : std::nullopt;
}

Result<std::vector<proto::QueueStatistics>> queue_figures(ManagerClient& manager,
                                                          const std::vector<std::string>& names) {
  std::vector<proto::QueueStatistics> figures;
  for (const std::string& name : names) {
    const auto queue = HEDDLE_TRY(plainly(manager.queue(name, false)));
    if (!queue) {
      return fail("there is no queue '{}'", name);
    }
    figures.push_back(queue->queue_statistics());
  }
  // As in `yarn top`, the whole cluster is the sum of root's children.
  if (names.empty()) {
    const auto root = HEDDLE_TRY(plainly(manager.queue("root", true))).value_or(proto::QueueInfo());
    for (const proto::QueueInfo& child : root.child_queues()) {
      figures.push_back(child.queue_statistics());
    }
  }
  return figures;
}

class TopWatch {
 public:
  TopWatch(ManagerClient manager, const TopOptions& options)
      : manager_(std::move(manager)), options_(options) {
    filter_.add_application_states(proto::ACCEPTED);
    filter_.add_application_states(proto::RUNNING);
    filter_.mutable_queues()->Add(options.queues.begin(), options.queues.end());
    filter_.mutable_users()->Add(options.users.begin(), options.users.end());
    filter_.mutable_application_types()->Add(options.types.begin(), options.types.end());
  }

  Result<TopFigures> look() {
    TopFigures figures{.queue_names =
                           options_.queues.empty() ? "root" : absl::StrJoin(options_.queues, ",")};
    figures.applications = HEDDLE_TRY(plainly(manager_.call(protocol::kGetApplications, filter_)));
    figures.nodes =
        HEDDLE_TRY(plainly(manager_.call(protocol::kGetClusterMetrics, {}))).cluster_metrics();
    figures.queues = HEDDLE_TRY(queue_figures(manager_, options_.queues));
    if (!std::exchange(has_asked_start_, true)) {
      started_ = start_of(manager_);
    }
    figures.now = wall_now();
    figures.manager_started = started_.value_or(figures.now);
    return figures;
  }

  // After a failure, the manager may be a new one.
  void forget_start() { has_asked_start_ = false; }

 private:
  ManagerClient manager_;
  const TopOptions& options_;
  proto::GetApplicationsRequest filter_;
  bool has_asked_start_ = false;
  std::optional<Timestamp> started_;
};

std::vector<std::string> fitted_lines(const TopScreen& screen, const TopFigures& figures,
                                      Console::Size size) {
  std::vector<std::string> lines =
      screen.lines(figures, size.rows - std::min(size.rows, kLinesBesideApplications));
  lines.resize(std::min(lines.size(), size.rows));
  for (std::string& line : lines) {
    std::size_t end = std::min(line.size(), size.columns);
    while (end > 0 && (line[end] & 0xC0) == 0x80) {  // within a character
      --end;
    }
    line.resize(end);
  }
  return lines;
}

std::string top_frame(const TopScreen& screen, const TopFigures& figures, const TopOptions& options,
                      const std::string& trouble) {
  const Console::Size window = Console::size();
  const Console::Size size{options.columns.value_or(window.columns),
                           options.rows.value_or(window.rows)};
  std::vector<std::string> lines = fitted_lines(screen, figures, size);
  if (screen.shows_applications() && lines.size() > TopScreen::kHeadingLine) {
    lines[TopScreen::kHeadingLine - 1] = printable_lines(trouble.substr(0, trouble.find('\n')));
    std::string& heading = lines[TopScreen::kHeadingLine];
    heading = fmt::format("\x1b[7m{:{}}\x1b[m", heading, std::min(size.columns, window.columns));
  }
  return fmt::format("\x1b[H\x1b[2K{}\r\n\x1b[J", absl::StrJoin(lines, "\r\n\x1b[2K"));
}

// A manager that is lost on the way is waited for, under its last figures.
Result<int> watch_in_console(const Invocation& invocation, const TopOptions& options) {
  Console console;
  TopWatch watch(HEDDLE_TRY(ManagerClient::of(invocation)), options);
  TopFigures figures = HEDDLE_TRY(watch.look());
  const std::chrono::seconds delay(
      options.delay_seconds > 0 ? std::min(options.delay_seconds, 86400) : kUsualDelaySeconds);
  TopScreen screen;
  std::string trouble;
  for (Instant next_look = steady_now() + delay;;) {
    HEDDLE_TRY(write_all(STDOUT_FILENO, top_frame(screen, figures, options, trouble)));
    const std::optional<std::string> keys = console.wait_until(next_look);
    // Those who know `yarn top` press Enter after each key.
    const auto goes_on = [&screen](char key) { return key == '\n' || screen.press(key); };
    if (!keys || !std::ranges::all_of(*keys, goes_on)) {
      return 0;
    }
    if (steady_now() < next_look) {
      continue;
    }
    if (Result<TopFigures> fresh = watch.look()) {
      figures = *std::move(fresh);
      trouble.clear();
    } else {
      trouble = "Out of date: " + fresh.error().message;
      watch.forget_start();
    }
    next_look = steady_now() + delay;
  }
}

Result<int> print_top_once(const Invocation& invocation, const TopOptions& options) {
  constexpr std::size_t kAll = std::numeric_limits<std::size_t>::max();
  TopWatch watch(HEDDLE_TRY(ManagerClient::of(invocation)), options);
  const TopFigures figures = HEDDLE_TRY(watch.look());
  const Console::Size size{options.columns.value_or(kAll), options.rows.value_or(kAll)};
  fmt::print("{}\n", absl::StrJoin(fitted_lines(TopScreen(), figures, size), "\n"));
  return 0;
}

}  // namespace

Action top_command(CLI::App& command) {
  const auto options = std::make_shared<TopOptions>();
  command.footer("Press h for its keys. Into a pipe or a file, it prints one page and ends.");
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* summary) {
    command.add_option(name, list, summary)->type_name("NAME,...")->delimiter(',');
  };
  add_list("--queues", options->queues, "Only these queues");
  add_list("--users", options->users, "Only these users' applications");
  add_list("--types", options->types, "Only applications of these types");
  command.add_option("--cols", options->columns, "The width [default: the terminal's]");
  command.add_option("--rows", options->rows, "The height [default: the terminal's]");
  command.add_option("--delay", options->delay_seconds, "Seconds between two looks")
      ->capture_default_str();
  return [options](const Invocation& invocation) {
    return ::isatty(STDOUT_FILENO) == 1 ? watch_in_console(invocation, *options)
                                        : print_top_once(invocation, *options);
  };
}

}  // namespace heddle::cli
