#include "model/label_edits.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/text.h"

namespace heddle {
namespace {

std::string quote_label(std::string_view name) {
  return fmt::format("\"{}\"", printable(keep_tail(name, kMaxLabelBytes)));
}

std::string name_assignee(const NodeId& node) {
  return node.port == LabelMap::kWholeHost ? node.host : to_string(node);
}

Outcome<> check_label_known(const std::string& name, const LabelMap& labels) {
  if (!labels.is_exclusive.contains(name)) {
    return refuse(FaultKind::kRefused, "The cluster has no label {}", quote_label(name));
  }
  return {};
}

Outcome<> check_edit(const AddLabels& edit, const LabelMap& labels) {
  std::map<std::string, bool> known = labels.is_exclusive;
  for (const auto& [name, is_exclusive] : edit.labels) {
    HEDDLE_TRY(check_label_name(name));
    const auto [entry, is_new] = known.try_emplace(name, is_exclusive);
    if (entry->second != is_exclusive) {
      return refuse(FaultKind::kRefused,
                    "Exclusivity cannot be modified for the existing label {}; remove it and add "
                    "it again",
                    name);
    }
    if (is_new && known.size() > kMaxLabels) {
      return refuse(FaultKind::kRefused, "A cluster may have at most {} labels", kMaxLabels);
    }
  }
  return {};
}

Outcome<> check_edit(const RemoveLabels& edit, const LabelMap& labels) {
  for (const std::string& name : edit.names) {
    HEDDLE_TRY(check_label_known(name, labels));
  }
  return {};
}

Outcome<> check_edit(const AssignLabels& edit, const LabelMap& labels) {
  for (const auto& [node, names] : edit.nodes) {
    if (names.size() > 1) {
      return refuse(FaultKind::kRefused, "{} labels are given for {}, and a node can have only one",
                    names.size(), name_assignee(node));
    }
    for (const std::string& name : names) {
      HEDDLE_TRY(check_label_known(name, labels));
    }
  }
  return {};
}

void make_edit(const AddLabels& edit, LabelMap& labels) {
  for (const auto& [name, is_exclusive] : edit.labels) {
    labels.is_exclusive[name] = is_exclusive;
  }
}

void make_edit(const RemoveLabels& edit, LabelMap& labels) {
  for (const std::string& name : edit.names) {
    labels.is_exclusive.erase(name);
  }
  for (auto& [node, label] : labels.assignments) {
    if (edit.names.contains(label)) {
      label.clear();
    }
  }
}

// A host comes before its ports in the map's order.
void make_edit(const AssignLabels& edit, LabelMap& labels) {
  auto& assignments = labels.assignments;
  for (const auto& [node, names] : edit.nodes) {
    if (node.port == LabelMap::kWholeHost) {
      auto entry = assignments.lower_bound(node);
      while (entry != assignments.end() && entry->first.host == node.host) {
        entry = assignments.erase(entry);
      }
    }
    assignments[node] = names.empty() ? "" : *names.begin();
  }
}

// An entry without a label only matters as an exception to its host's.
void drop_idle_entries(LabelMap& labels) {
  std::erase_if(labels.assignments, [&labels](const auto& entry) {
    return entry.second.empty() &&
           labels.label_of({entry.first.host, LabelMap::kWholeHost}).empty();
  });
}

std::string describe_edit(const AddLabels& edit) {
  return "add " + absl::StrJoin(edit.labels, ",", [](std::string* out, const NodeLabel& label) {
           *out += label.name + (label.is_exclusive ? "" : "(exclusive=false)");
         });
}

std::string describe_edit(const RemoveLabels& edit) {
  return "remove " + absl::StrJoin(edit.names, ",");
}

std::string describe_edit(const AssignLabels& edit) {
  return "assign " + absl::StrJoin(edit.nodes, " ", [](std::string* out, const auto& entry) {
           *out += name_assignee(entry.first) + "=" + absl::StrJoin(entry.second, ",");
         });
}

}  // namespace

Outcome<> check_label_name(std::string_view name) {
  const auto is_allowed = [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '-' || letter == '_';
  };
  if (name.empty() || name.size() > kMaxLabelBytes || !absl::ascii_isalnum(name.front()) ||
      !std::ranges::all_of(name, is_allowed)) {
    return refuse(FaultKind::kRefused,
                  "{} is not a label's name: that has 1 to {} letters, digits, - and _, and starts "
                  "with a letter or a digit",
                  quote_label(name), kMaxLabelBytes);
  }
  return {};
}

Outcome<LabelMap> edit_labels(LabelMap labels, const LabelEdit& edit) {
  HEDDLE_TRY(std::visit([&](const auto& kind) { return check_edit(kind, labels); }, edit));
  const std::size_t limit = std::max(labels.assignments.size(), kMaxLabelAssignments);
  replay_edit(edit, labels);
  if (labels.assignments.size() > limit) {
    return refuse(FaultKind::kRefused, "At most {} hosts and nodes may have a label",
                  kMaxLabelAssignments);
  }
  return labels;
}

void replay_edit(const LabelEdit& edit, LabelMap& labels) {
  std::visit([&](const auto& kind) { make_edit(kind, labels); }, edit);
  drop_idle_entries(labels);
}

std::string to_string(const LabelEdit& edit) {
  return std::visit([](const auto& kind) { return describe_edit(kind); }, edit);
}

}  // namespace heddle
