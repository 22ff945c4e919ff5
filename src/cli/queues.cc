// `heddle queues`: the tree of queues, and what each holds of the default partition.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/text.h"
#include "cli/command.h"
#include "cli/manager_client.h"
#include "cli/table.h"

namespace heddle::cli {
namespace {

constexpr std::size_t kBarCells = 24;

struct MemoryShare {
  std::int64_t used = 0;
  std::int64_t guarantee = 0;
  std::int64_t maximum = 0;
};

MemoryShare memory_share_of(const proto::QueueInfo& queue) {
  MemoryShare share{.used = queue.queue_statistics().allocated_memory_mb()};
  for (const auto& entry : queue.queue_configurations_map()) {
    if (entry.partition_name().empty()) {
      share.guarantee = entry.queue_configurations().effective_min_capacity().memory();
      share.maximum = entry.queue_configurations().effective_max_capacity().memory();
    }
  }
  return share;
}

// A whole bar is the queue's maximum, or what it holds if that is more. Any use shows, and so does
// any borrowing.
std::string usage_bar(const MemoryShare& share) {
  const auto whole = static_cast<double>(std::max({share.maximum, share.used, std::int64_t{1}}));
  const auto cells = [whole](std::int64_t amount) {
    const double exact = static_cast<double>(amount) * kBarCells / whole;
    return static_cast<std::size_t>(std::clamp(std::ceil(exact), 0.0, double{kBarCells}));
  };
  const std::size_t used = cells(share.used);
  const std::size_t guaranteed = cells(share.guarantee);
  const bool borrows = share.used > share.guarantee && used > 0;
  std::string bar(std::min(borrows ? used - 1 : used, guaranteed), '#');
  bar.resize(used, '+');
  bar.resize(std::max(used, guaranteed), '-');
  bar.resize(kBarCells, ' ');
  return "[" + bar + "]";
}

void add_tree_rows(const proto::QueueInfo& queue, std::size_t depth, std::vector<Cells>& rows) {
  const MemoryShare share = memory_share_of(queue);
  const proto::QueueStatistics& counts = queue.queue_statistics();
  std::string name = std::string(2 * depth, ' ') + printable(queue.queue_name());
  if (queue.state() != proto::Q_RUNNING) {
    name += queue.state() == proto::Q_STOPPED ? " (stopped)" : " (draining)";
  }
  rows.push_back({name, usage_bar(share), memory_text(share.used), memory_text(share.guarantee),
                  memory_text(share.maximum), std::to_string(counts.allocated_vcores()),
                  std::to_string(counts.num_apps_running()),
                  std::to_string(counts.num_apps_pending())});
  for (const proto::QueueInfo& child : queue.child_queues()) {
    add_tree_rows(child, depth + 1, rows);
  }
}

Result<int> draw_queues(const Invocation& invocation, const std::string& name) {
  auto manager = HEDDLE_TRY(ManagerClient::of(invocation));
  const auto top = HEDDLE_TRY(plainly(manager.queue(name, true)));
  if (!top) {
    return fail("there is no queue '{}'", name);
  }
  if (top->scheduler_type() == "FairScheduler") {
    return fail("this manager runs Hadoop's Fair Scheduler, which reports no guarantees to draw");
  }
  std::vector<Cells> rows{
      Cells{"QUEUE", "MEMORY", "USED", "GUARANTEE", "MAXIMUM", "VCORES", "RUNNING", "WAITING"}};
  add_tree_rows(*top, 0, rows);
  fmt::print("{}", table_text(rows, {.columns = {Align::kLeft, Align::kLeft, Align::kRight}}));
  fmt::print("\n# used   + borrowed   - guaranteed and idle   A whole bar is the maximum.\n");
  return 0;
}

}  // namespace

Action queues_command(CLI::App& command) {
  const auto name = std::make_shared<std::string>("root");
  command.add_option("QUEUE", *name, "Draw this queue and those below it")->capture_default_str();
  return [name](const Invocation& invocation) { return draw_queues(invocation, *name); };
}

}  // namespace heddle::cli
