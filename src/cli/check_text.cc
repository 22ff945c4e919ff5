#include "cli/check_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/table.h"
#include "model/rounded_amounts.h"

namespace heddle::cli {
namespace {

Cells queue_cells(const check::QueueTree& tree, const check::QueueRow& row) {
  const auto amounts = [&](const Resources& each) {
    return tree.counts_only_memory ? describe_rounded(tree.types, kMemory, each.memory_mb())
                                   : describe_rounded(tree.types, each);
  };
  const auto both = [&](const std::string& configured, const Resources& effective) {
    return fmt::format("{} -> {}", printable(configured), amounts(effective));
  };
  const std::string indent(2 * std::ranges::count(row.path, '.'), ' ');
  const std::string name = printable(row.path.substr(row.path.rfind('.') + 1));
  const std::string& capacity = row.capacity.value;
  const std::string weight = to_string(row.weight) + (capacity.empty() ? "" : ", min " + capacity);
  Cells cells{indent + name + (row.is_stopped ? " (stopped)" : ""),
              both(tree.is_fair ? weight : capacity, row.guarantee),
              both(row.maximum.value, row.ceiling)};
  if (row.is_leaf) {
    const auto& factor = row.user_limit_factor.value;
    const auto& share = row.master_share.value;
    if (!tree.is_fair) {
      cells.push_back(both(factor ? to_string(*factor) + "x" : "any", row.one_user));
    }
    cells.push_back(both(share ? to_percent_string(*share) : "any", row.masters));
    if (row.masters_of_one_user != row.masters) {
      cells.back() += fmt::format(" ({} a user)", amounts(row.masters_of_one_user));
    }
  }
  return cells;
}

std::string partition_text(const check::QueueTree& tree, const check::Partition& partition) {
  std::string text =
      fmt::format("Queues{}, configured -> effective, in {}\n",
                  partition.label.empty() ? "" : " of the partition " + printable(partition.label),
                  describe_rounded(tree.types, partition.size));
  if (!partition.assumption.empty()) {
    text += fmt::format("Assumed: {}. See --nodes and --size.\n", partition.assumption);
  }
  std::vector<Cells> rows{tree.is_fair
                              ? Cells{"QUEUE", "WEIGHT", "MAXIMUM", "MASTERS"}
                              : Cells{"QUEUE", "CAPACITY", "MAXIMUM", "ONE USER", "MASTERS"}};
  for (const check::QueueRow& row : partition.queues) {
    rows.push_back(queue_cells(tree, row));
  }
  return text + table_text(rows, {.indent = "  "}) + '\n';
}

std::string finding_text(const config::Problem& problem) { return problem.cause; }
std::string finding_text(const check::Trap& trap) { return trap.text; }

std::string finding_text(const check::StrayKey& key) {
  if (key.nearest.empty()) {
    return key.cause;
  }
  return fmt::format("{}did you mean {}?", key.cause.empty() ? "" : key.cause + "; ", key.nearest);
}

template <class Finding>
std::string findings_text(std::string_view title, const std::vector<Finding>& findings,
                          const std::string& folder) {
  std::string text;
  for (const Finding& finding : findings) {
    config::Problem shown{finding.origin, finding_text(finding)};
    if (shown.origin.file.starts_with(folder + '/')) {
      shown.origin.file.erase(0, folder.size() + 1);
    }
    if (shown.cause.empty()) {
      std::swap(shown.cause, shown.origin.key);
    }
    text += fmt::format("  {}\n", to_string(shown));
  }
  return text.empty() ? "" : fmt::format("{}\n{}\n", title, text);
}

}  // namespace

std::string check_text(const check::Report& report) {
  std::string text;
  if (report.tree) {
    for (const check::Partition& partition : report.tree->partitions) {
      text += partition_text(*report.tree, partition);
    }
  }
  text += findings_text("Not honoured", report.unhonoured, report.folder);
  text += findings_text("Misspelt, and so without effect", report.misspelt, report.folder);
  text += findings_text("Traps", report.traps, report.folder);
  text += findings_text("Warnings", report.warnings, report.folder);
  text += findings_text("Errors", report.errors, report.folder);
  return text + fmt::format("{}: {}, {}, {}, {} misspelt, {} not honoured\n",
                            printable(report.folder), counted(report.errors.size(), "error"),
                            counted(report.warnings.size(), "warning"),
                            counted(report.traps.size(), "trap"), report.misspelt.size(),
                            report.unhonoured.size());
}

}  // namespace heddle::cli
