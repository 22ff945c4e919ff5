#include "cli/top/screen.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/java_text.h"
#include "protocol/convert.h"

namespace heddle::cli {
namespace {

struct TopColumn {
  char key;
  const char* heading;
  int width;  // negative for text at the left
  const char* meaning;
};

constexpr auto kTopColumns = std::to_array<TopColumn>({
    {'a', "APPLICATIONID", 31, "The application's id"},
    {'u', "USER", -10, "Who submitted it"},
    {'t', "TYPE", 10, "Its type"},
    {'q', "QUEUE", 10, "Its queue"},
    {'l', "PRIOR", 5, "Its priority"},
    {'c', "#CONT", 7, "The containers that it holds"},
    {'r', "#RCONT", 7, "The containers that are reserved for it"},
    {'v', "VCORES", 7, "The vcores that it holds"},
    {'o', "RVCORES", 7, "The vcores that are reserved for it"},
    {'m', "MEM", 7, "The memory that it holds"},
    {'w', "RMEM", 7, "The memory that is reserved for it"},
    {'s', "VCORESECS", 10, "Vcores times seconds, so far"},
    {'y', "MEMSECS", 10, "Gigabytes times seconds, so far"},
    {'p', "%PROGR", 6, "Its progress"},
    {'i', "TIME", 10, "Days, hours and minutes since it was submitted"},
    {'n', "NAME", 0, "Its name"},
});

// Sorted by the number, and then by the text.
struct TopCell {
  double number = 0;
  std::string text;

  auto operator<=>(const TopCell&) const = default;
};

using TopRow = std::array<TopCell, kTopColumns.size()>;

std::size_t column_of(char key) {
  return std::ranges::find(kTopColumns, key, &TopColumn::key) - kTopColumns.begin();
}

std::array<std::int64_t, 3> days_hours_minutes(Duration time) {
  const std::int64_t minutes = std::max(time, Duration()) / std::chrono::minutes(1);
  return {minutes / 1440, minutes / 60 % 24, minutes % 60};
}

TopRow top_row(const proto::ApplicationReport& report, Timestamp now) {
  const auto words = [](std::string_view text) { return TopCell{.text = printable(text)}; };
  const auto count = [](std::int64_t number) {
    return TopCell{static_cast<double>(number), std::to_string(number)};
  };
  const auto gigabytes = [](const proto::Resource& resource) {
    return TopCell{static_cast<double>(resource.memory()),
                   fmt::format("{}G", resource.memory() / 1024)};
  };
  const proto::ApplicationResourceUsageReport& usage = report.app_resource_usage();
  const Duration age = now - from_epoch_ms(report.start_time());
  const double progress = report.progress() * 100;
  return {words(to_string(protocol::read(report.application_id()))),
          words(report.user()),
          words(to_lower(report.application_type())),
          words(report.queue()),
          count(report.priority().priority()),
          count(usage.num_used_containers()),
          count(usage.num_reserved_containers()),
          count(usage.used_resources().virtual_cores()),
          count(usage.reserved_resources().virtual_cores()),
          gigabytes(usage.used_resources()),
          gigabytes(usage.reserved_resources()),
          count(usage.vcore_seconds()),
          count(usage.memory_seconds() / 1024),
          TopCell{progress > 0 ? progress : 0, fmt::format("{:.2f}", progress)},
          TopCell{static_cast<double>(age.count()),
                  fmt::format("{:02}", fmt::join(days_hours_minutes(age), ":"))},
          words(report.name())};
}

std::string top_line(const TopRow& row, const std::set<char>& hidden) {
  std::vector<std::string> cells;
  for (std::size_t index = 0; index < row.size(); ++index) {
    if (const TopColumn& column = kTopColumns[index]; !hidden.contains(column.key)) {
      cells.push_back(column.width < 0 ? fmt::format("{:<{}}", row[index].text, -column.width)
                                       : fmt::format("{:>{}}", row[index].text, column.width));
    }
  }
  return absl::StrJoin(cells, " ");
}

std::vector<std::string> summary_lines(const TopFigures& figures) {
  using Queue = proto::QueueStatistics;
  const auto sum = [&figures](std::int64_t (Queue::*figure)() const) {
    std::int64_t total = 0;
    for (const Queue& queue : figures.queues) {
      total += (queue.*figure)();
    }
    return total;
  };
  const auto [days, hours, minutes] = days_hours_minutes(figures.now - figures.manager_started);
  const proto::YarnClusterMetrics& nodes = figures.nodes;
  return {
      fmt::format("YARN top - {}, up {}d, {}:{}, {} active users, queue(s): {}",
                  local_time(epoch_ms(figures.now), "%T"), days, hours, minutes,
                  sum(&Queue::num_active_users), printable(figures.queue_names)),
      fmt::format("NodeManager(s): {} total, {} active, {} unhealthy, {} decommissioning, {} "
                  "decommissioned, {} lost, {} rebooted, {} shutdown",
                  nodes.num_node_managers(), nodes.num_active_nms(), nodes.num_unhealthy_nms(),
                  nodes.num_decommissioning_nms(), nodes.num_decommissioned_nms(),
                  nodes.num_lost_nms(), nodes.num_rebooted_nms(), nodes.num_shutdown_nms()),
      fmt::format("Queue(s) Applications: {} running, {} submitted, {} pending, {} completed, {} "
                  "killed, {} failed",
                  sum(&Queue::num_apps_running), sum(&Queue::num_apps_submitted),
                  sum(&Queue::num_apps_pending), sum(&Queue::num_apps_completed),
                  sum(&Queue::num_apps_killed), sum(&Queue::num_apps_failed)),
      fmt::format("Queue(s) Mem(GB): {} available, {} allocated, {} pending, {} reserved",
                  sum(&Queue::available_memory_mb) / 1024, sum(&Queue::allocated_memory_mb) / 1024,
                  sum(&Queue::pending_memory_mb) / 1024, sum(&Queue::reserved_memory_mb) / 1024),
      fmt::format("Queue(s) VCores: {} available, {} allocated, {} pending, {} reserved",
                  sum(&Queue::available_vcores), sum(&Queue::allocated_vcores),
                  sum(&Queue::pending_vcores), sum(&Queue::reserved_vcores)),
      fmt::format("Queue(s) Containers: {} allocated, {} pending, {} reserved",
                  sum(&Queue::allocated_containers), sum(&Queue::pending_containers),
                  sum(&Queue::reserved_containers)),
      ""};
}

}  // namespace

bool TopScreen::press(char key) {
  key = absl::ascii_tolower(key);
  const bool is_column = column_of(key) < kTopColumns.size();
  if (page_ == Page::kSorting && is_column) {
    sorted_by_ = key;
    page_ = Page::kApplications;
  } else if (page_ == Page::kColumns && is_column) {
    if (hidden_.erase(key) == 0) {
      hidden_.insert(key);
    }
  } else if (page_ != Page::kApplications) {
    page_ = Page::kApplications;
  } else if (key == 'r') {
    is_ascending_ = !is_ascending_;
  } else if (key == 's' || key == 'f') {
    page_ = key == 's' ? Page::kSorting : Page::kColumns;
  } else if (key == 'h') {
    page_ = Page::kHelp;
  } else if (key == 'q') {
    return false;
  }
  return true;
}

std::vector<std::string> TopScreen::lines(const TopFigures& figures, std::size_t most) const {
  if (page_ == Page::kHelp) {
    return {"s  Choose the column to sort by",
            "r  Reverse the order",
            "f  Show or hide columns",
            "h  This page",
            "q  Quit",
            "",
            "Space goes back."};
  }
  return shows_applications() ? application_lines(figures, most) : menu_lines();
}

std::vector<std::string> TopScreen::application_lines(const TopFigures& figures,
                                                      std::size_t most) const {
  std::vector<TopRow> rows;
  for (const proto::ApplicationReport& report : figures.applications.applications()) {
    rows.push_back(top_row(report, figures.now));
  }
  // Equal rows are in the order of their ids, so that they keep their places.
  std::ranges::sort(rows, [this, column = column_of(sorted_by_)](auto& one, auto& other) {
    if (one[column] == other[column]) {
      return one.front() < other.front();
    }
    return is_ascending_ == (one[column] < other[column]);
  });
  rows.resize(std::min(rows.size(), most));

  TopRow heading;
  for (std::size_t column = 0; column < heading.size(); ++column) {
    heading[column].text = kTopColumns[column].heading;
  }
  std::vector<std::string> lines = summary_lines(figures);
  lines.push_back(top_line(heading, hidden_));
  for (const TopRow& row : rows) {
    lines.push_back(top_line(row, hidden_));
  }
  return lines;
}

std::vector<std::string> TopScreen::menu_lines() const {
  const bool is_sorting = page_ == Page::kSorting;
  std::vector<std::string> lines{fmt::format("A letter {} its column. Space goes back.",
                                             is_sorting ? "sorts by" : "shows or hides"),
                                 ""};
  for (const TopColumn& column : kTopColumns) {
    const bool is_marked = is_sorting ? column.key == sorted_by_ : !hidden_.contains(column.key);
    lines.push_back(fmt::format("{} {}  {:15} {}", is_marked ? '*' : ' ', column.key,
                                column.heading, column.meaning));
  }
  return lines;
}

}  // namespace heddle::cli
