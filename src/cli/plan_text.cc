#include "cli/plan_text.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.h"
#include "cli/table.h"
#include "config/problem.h"

namespace heddle::cli {
namespace {

constexpr std::size_t kMostPlanRows = 30;

// It throws Json::exception if the manager's answer is not as it should be.
class PlanWriter {
 public:
  using Json = nlohmann::ordered_json;

  PlanWriter(const Json& plan, bool lists_all) : plan_(plan), lists_all_(lists_all) {}

  [[nodiscard]] std::string write() const {
    if (!plan_.at("errors").empty()) {
      return problems("A refresh would be refused", plan_.at("errors"));
    }
    return problems("Warnings", plan_.at("warnings")) + queues() +
           section("Would start", "Nothing that waits would start.", "starts", &PlanWriter::start) +
           section("Would be preempted", "Nothing would be preempted.", "preempted",
                   &PlanWriter::victim) +
           section("Could no longer run", "All that can run now still could.", "stranded",
                   &PlanWriter::stranded) +
           (plan_.at("ranOutOfTime") ? "\nTime ran out: more may start, and more be preempted.\n"
                                     : "");
  }

 private:
  static std::string text_of(const Json& row, const char* name) {
    return row.at(name).is_null() ? "" : printable(row.at(name).get<std::string>());
  }

  static std::string problems(const char* title, const Json& list) {
    std::string text;
    for (const Json& row : list) {
      const Origin origin{text_of(row, "key"), text_of(row, "file"),
                          row.at("line").is_null() ? 0 : row.at("line").get<int>()};
      text += "  " + to_string(config::Problem{origin, row.at("message")}) + "\n";
    }
    return text.empty() ? "" : fmt::format("{}\n{}\n", title, text);
  }

  [[nodiscard]] std::string amounts(const Json& size) const {
    std::string text = memory_text(size.at("memory-mb"));
    for (const auto& [name, amount] : size.items()) {
      if (name != "memory-mb" && !plan_.at("countsOnlyMemory") &&
          (name == "vcores" || amount != 0)) {
        text += fmt::format(", {} {}", amount.get<std::int64_t>(), printable(name));
      }
    }
    return text;
  }

  [[nodiscard]] std::string bound(const Json& queue, const char* name) const {
    const auto side = [&](const Json& bounds) {
      return bounds.is_null() ? "none" : amounts(bounds.at(name));
    };
    const std::string before = side(queue.at("before"));
    const std::string after = side(queue.at("after"));
    return before == after ? before : before + " -> " + after;
  }

  [[nodiscard]] std::string queues() const {
    std::vector<Cells> rows{{"QUEUE", "GUARANTEE", "MAXIMUM"}};
    const Json& all = plan_.at("queues");
    for (const Json& queue : all) {
      if (lists_all_ || all.size() <= kMostPlanRows || queue.at("changed")) {
        const std::string label = text_of(queue, "partition");
        rows.push_back({text_of(queue, "path") + (label.empty() ? "" : " in " + label),
                        bound(queue, "guarantee"), bound(queue, "maximum")});
      }
    }
    const std::size_t same = all.size() + 1 - rows.size();
    return (rows.size() > 1 ? table_text(rows) : "") +
           (same > 0 ? fmt::format("{} would stay as now.\n", counted(same, "queue")) : "");
  }

  static std::string anyway(const Json& row) { return row.at("anyway") ? "(as it would now)" : ""; }

  [[nodiscard]] Cells start(const Json& row) const {
    return {text_of(row, "application"),
            text_of(row, "queue"),
            text_of(row, "user"),
            row.at("master") ? "its master" : counted(row.at("containers"), "container"),
            keep_tail(text_of(row, "name"), 40),
            anyway(row)};
  }

  [[nodiscard]] Cells victim(const Json& row) const {
    const std::string claimant = text_of(row, "forQueue");
    return {text_of(row, "container"), text_of(row, "queue"),
            amounts(row.at("size")) + (row.at("master") ? ", the master" : ""),
            claimant.empty() ? "with its master" : "for " + claimant, anyway(row)};
  }

  [[nodiscard]] Cells stranded(const Json& row) const {
    return {text_of(row, row.at("application").is_null() ? "queue" : "application"),
            text_of(row, "text")};
  }

  [[nodiscard]] std::string section(const char* title, const char* if_none, const char* name,
                                    Cells (PlanWriter::*cells)(const Json&) const) const {
    const Json& list = plan_.at(name);
    if (list.empty()) {
      return fmt::format("\n{}\n", if_none);
    }
    std::vector<Cells> rows;
    for (std::size_t row = 0; row < list.size() && (lists_all_ || row < kMostPlanRows); ++row) {
      rows.push_back((this->*cells)(list[row]));
    }
    const std::size_t more = list.size() - rows.size();
    return fmt::format("\n{}\n{}{}", title, table_text(rows, {.indent = "  "}),
                       more > 0 ? fmt::format("  and {} more: see --all\n", more) : "");
  }

  const Json& plan_;
  bool lists_all_;
};

}  // namespace

Result<PlanText> plan_text(const std::string& json, bool lists_all) {
  try {
    const auto plan = PlanWriter::Json::parse(json);
    return PlanText{PlanWriter(plan, lists_all).write(), !plan.at("errors").empty()};
  } catch (const PlanWriter::Json::exception& error) {
    return fail("The manager's answer is not a plan: {}", error.what());
  }
}

}  // namespace heddle::cli
