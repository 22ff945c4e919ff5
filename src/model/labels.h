#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/ids.h"

namespace heddle {

// How the partition of the nodes without a label is shown. Its label is the empty string.
inline constexpr std::string_view kDefaultPartitionName = "<DEFAULT_PARTITION>";

inline std::string partition_name(const std::string& label) {
  return label.empty() ? std::string(kDefaultPartitionName) : label;
}

// The cluster's node labels, and the nodes that administrators have given them to.
struct LabelMap {
  static constexpr std::int32_t kWholeHost = 0;

  std::map<std::string, bool> is_exclusive;

  // The port kWholeHost stands for each node of a host that has no entry of its own.
  std::map<NodeId, std::string> assignments;

  [[nodiscard]] std::string label_of(const NodeId& node) const {
    auto found = assignments.find(node);
    if (found == assignments.end()) {
      found = assignments.find({node.host, kWholeHost});
    }
    return found == assignments.end() ? "" : found->second;
  }

  bool operator==(const LabelMap&) const = default;
};

}  // namespace heddle
