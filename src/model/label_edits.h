#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/fault.h"
#include "model/labels.h"

// The three changes that an administrator can make to the labels.
namespace heddle {

inline constexpr std::size_t kMaxLabelBytes = 255;
inline constexpr std::size_t kMaxLabels = 1000;
inline constexpr std::size_t kMaxLabelAssignments = 200'000;

struct NodeLabel {
  std::string name;
  bool is_exclusive = true;
};

struct AddLabels {
  std::vector<NodeLabel> labels;
};

struct RemoveLabels {
  std::set<std::string> names;
};

// An entry for a whole host replaces those of its ports, but for the ones in the same edit.
struct AssignLabels {
  std::map<NodeId, std::set<std::string>> nodes;
};

using LabelEdit = std::variant<AddLabels, RemoveLabels, AssignLabels>;

Outcome<> check_label_name(std::string_view name);

// The labels after the edit, unless it breaks a rule or a limit.
Outcome<LabelMap> edit_labels(LabelMap labels, const LabelEdit& edit);

// Makes an edit that was checked when it was stored. Making a series of them a second time changes
// nothing, so a log may be replayed over a mirror that already holds it.
void replay_edit(const LabelEdit& edit, LabelMap& labels);

// "add a(exclusive=false),b", "remove a", "assign host1=a host2:8041=".
std::string to_string(const LabelEdit& edit);

}  // namespace heddle
