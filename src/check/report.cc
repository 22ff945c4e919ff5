#include "check/report.h"

#include <functional>

#include "check/json.h"

namespace heddle::check {
namespace {

Json stray_json(const StrayKey& key) {
  return located(key.origin,
                 {{"nearest", text_or_null(key.nearest)}, {"message", text_or_null(key.cause)}});
}

Json trap_json(const Trap& trap) {
  return located(
      trap.origin,
      {{"kind", name_of(trap.kind)}, {"queue", text_or_null(trap.queue)}, {"message", trap.text}});
}

Json row_json(const QueueTree& tree, const QueueRow& row) {
  const auto limit = [&](const Origin& origin, const Json& configured, const Resources& effective) {
    return located(
        origin, {{"configured", configured}, {"effective", amounts_json(tree.types, effective)}});
  };
  const auto factor = [&](const Sourced<std::optional<Ratio>>& set, const Resources& effective) {
    return limit(set.origin, set.value ? set.value->to_double() : -1, effective);
  };
  Json json{
      {"path", row.path},
      {"leaf", row.is_leaf},
      {"stopped", row.is_stopped},
      {"capacity", limit(row.capacity.origin, text_or_null(row.capacity.value), row.guarantee)},
      {"maximum", limit(row.maximum.origin, row.maximum.value, row.ceiling)}};
  if (tree.is_fair) {
    json["weight"] = row.weight.to_double();
  }
  if (row.is_leaf) {
    json["userLimit"] = factor(row.user_limit_factor, row.one_user);
    json["masters"] = factor(row.master_share, row.masters);
    json["masters"]["effectiveForOneUser"] = amounts_json(tree.types, row.masters_of_one_user);
  }
  return json;
}

Json partition_json(const QueueTree& tree, const Partition& partition) {
  return {{"label", partition.label},
          {"size", amounts_json(tree.types, partition.size)},
          {"assumption", text_or_null(partition.assumption)},
          {"queues", array_of(partition.queues, std::bind_front(row_json, std::cref(tree)))}};
}

}  // namespace

std::string_view name_of(TrapKind kind) {
  switch (kind) {
    case TrapKind::kOneDriver: return "one-driver";
    case TrapKind::kUnreachableMaximum: return "unreachable-maximum";
    case TrapKind::kLabelWithoutCapacity: return "label-without-capacity";
    case TrapKind::kPreemptionOff: return "preemption-off";
    case TrapKind::kUncountedVcores: return "uncounted-vcores";
  }
  std::unreachable();
}

std::string to_json(const Report& report) {
  Json json{{"folder", report.folder},
            {"errors", array_of(report.errors, problem_json)},
            {"warnings", array_of(report.warnings, problem_json)},
            {"misspelt", array_of(report.misspelt, stray_json)},
            {"notHonoured", array_of(report.unhonoured, stray_json)},
            {"traps", array_of(report.traps, trap_json)},
            {"partitions", nullptr}};
  if (const auto& tree = report.tree) {
    json["partitions"] =
        array_of(tree->partitions, std::bind_front(partition_json, std::cref(*tree)));
  }
  return indented(json);
}

}  // namespace heddle::check
