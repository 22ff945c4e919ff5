#include <array>
#include <cmath>
#include <map>

#include "web/ui/question.h"

namespace heddle::web::ui {
namespace {

using view::NodeRow;

double part_of(double amount, std::int64_t whole) {
  return whole > 0 ? amount / static_cast<double>(whole) : 0;
}

template <std::size_t kType>
SortKey granted(const Question& /*question*/, const NodeRow& node) {
  return {part_of(static_cast<double>(node.used[kType]), node.capacity[kType]), {}};
}

SortKey machine_memory(const Question& question, const NodeRow& node) {
  const view::Vitals vitals = question.snapshot->vitals(node);
  return {part_of(vitals.machine.physical_mb, vitals.machine_size.memory_mb()), {}};
}

SortKey machine_cpu(const Question& question, const NodeRow& node) {
  const view::Vitals vitals = question.snapshot->vitals(node);
  return {part_of(vitals.machine.cores, vitals.machine_size.vcores()), {}};
}

// The first kHeatColumns are fractions, which the heat map can show.
constexpr std::size_t kHeatColumns = 4;
constexpr std::array<Column<NodeRow>, 8> kNodeColumns{{
    {"memory", granted<kMemory>},
    {"vcores", granted<kVcores>},
    {"machineMemory", machine_memory},
    {"machineCpu", machine_cpu},
    {"rack", [](const Question&, const NodeRow& node) { return SortKey(0, node.rack); }},
    {"label", [](const Question&, const NodeRow& node) { return SortKey(0, node.label); }},
    {"state",
     [](const Question&, const NodeRow& node) { return SortKey(0, to_string(node.state)); }},
    {"containers",
     [](const Question&, const NodeRow& node) {
       return SortKey(static_cast<double>(node.containers), "");
     }},
}};

struct NodeSelection {
  std::vector<const NodeRow*> rows;
  std::map<NodeState, std::size_t> counts;  // whatever state was asked for
};

NodeSelection select_nodes(const Question& question) {
  const Search search(question);
  const std::optional<std::string> label = question.request.query.first("label");
  const std::string state = question.parameter("state");
  const std::optional<NodeState> wanted = parse_node_state(state);
  NodeSelection selection;
  for (const NodeRow& node : question.snapshot->nodes()) {
    if ((label && node.label != *label) ||
        (!search.empty() &&
         !search.matches(fmt::format("{}:{} {} {} {}", node.id.host, node.id.port, node.rack,
                                     node.label, node.health_report)))) {
      continue;
    }
    ++selection.counts[node.state];
    if (state.empty() || node.state == wanted) {
      selection.rows.push_back(&node);
    }
  }
  return selection;
}

Json node_summary(const Question& question, const NodeRow& node) {
  Json json;
  json["id"] = to_string(node.id);
  json["state"] = to_string(node.state);
  json["rack"] = node.rack;
  json["label"] = node.label;
  json["health"] = node.health_report;
  json["containers"] = node.containers;
  json["used"] = question.amounts(node.used);
  json["size"] = question.amounts(node.capacity);
  json["machineMemory"] = machine_memory(question, node).first;
  json["machineCpu"] = machine_cpu(question, node).first;
  return json;
}

// From 'a' for idle to 'u' for full, in steps of 5%. Only nothing at all is idle.
char heat_cell(const Question& question, const NodeRow& node, const Column<NodeRow>& metric) {
  constexpr double kSteps = 20;
  switch (node.state) {
    case NodeState::kRunning: {
      const double part = metric.key(question, node).first;
      const double step = part > 0 ? std::clamp(std::round(part * kSteps), 1., kSteps) : 0;
      return static_cast<char>('a' + static_cast<int>(step));
    }
    case NodeState::kUnhealthy: return '!';
    case NodeState::kDecommissioning: return '~';
    default: return '-';
  }
}

}  // namespace

Answer list_nodes(const Question& question) {
  const NodeSelection selection = select_nodes(question);
  Json json{{"total", selection.rows.size()}};
  Json& states = json["states"] = Json::object();
  for (const auto& [state, count] : selection.counts) {
    states[std::string(to_string(state))] = count;
  }
  Json& list = json["rows"] = Json::array();
  for (const NodeRow* node : HEDDLE_TRY(sorted_window(question, selection.rows, kNodeColumns))) {
    list.push_back(node_summary(question, *node));
  }
  return json;
}

// One letter for each node, in the order of their ids.
Answer show_heat(const Question& question) {
  const auto* end = kNodeColumns.begin() + kHeatColumns;
  const auto* metric = std::ranges::find(kNodeColumns.begin(), end, question.parameter("metric"),
                                         &Column<NodeRow>::name);
  if (metric == end) {
    return refuse(Status::kBadRequest,
                  "metric must be memory, vcores, machineMemory or machineCpu");
  }
  std::string cells;
  for (const NodeRow* node : select_nodes(question).rows) {
    cells += heat_cell(question, *node, *metric);
  }
  return wrapped("cells", std::move(cells));
}

Answer show_node(const Question& question) {
  const auto id = parse_node_id(question.id());
  const NodeRow* node = id ? question.snapshot->nodes().find(*id) : nullptr;
  if (node == nullptr) {
    return refuse(Status::kNotFound, fmt::format("The manager knows no node {}", question.id()));
  }
  const view::Vitals vitals = question.snapshot->vitals(*node);
  Json json = node_summary(question, *node);
  json["version"] = node->version;
  json["address"] = node->http_address();
  json["healthChecked"] = epoch_ms(vitals.health_checked);
  json["machine"] = question.amounts(vitals.machine_size);
  json["live"] = containers_json(question);
  return json;
}

}  // namespace heddle::web::ui
