#include "protocol/labels.h"

#include "base/text.h"
#include "protocol/convert.h"

namespace heddle::protocol {

AddLabels read(const proto::AddToClusterNodeLabelsRequest& request) {
  AddLabels edit;
  for (const proto::NodeLabel& label : request.node_labels()) {
    edit.labels.push_back({std::string(trim(label.name())), label.is_exclusive()});
  }
  // Hadoop 2.6 and 2.7 wrote only names.
  if (edit.labels.empty()) {
    for (const std::string& name : request.deprecated_node_labels()) {
      edit.labels.push_back({.name = std::string(trim(name))});
    }
  }
  return edit;
}

RemoveLabels read(const proto::RemoveFromClusterNodeLabelsRequest& request) {
  RemoveLabels edit;
  for (const std::string& name : request.node_labels()) {
    edit.names.emplace(trim(name));
  }
  return edit;
}

AssignLabels read(const proto::ReplaceLabelsOnNodeRequest& request) {
  AssignLabels edit;
  for (const proto::NodeIdToLabels& entry : request.node_to_labels()) {
    std::set<std::string> names;
    for (const std::string& name : entry.node_labels()) {
      names.emplace(trim(name));
    }
    names.erase("");
    edit.nodes[read(entry.node_id())] = std::move(names);
  }
  return edit;
}

void write(const NodeId& node, const std::string& label, proto::NodeIdToLabels& out) {
  write(node, *out.mutable_node_id());
  if (!label.empty()) {
    out.add_node_labels(label);
  }
}

void write(const NodeLabel& label, proto::NodeLabel& out) {
  out.set_name(label.name);
  out.set_is_exclusive(label.is_exclusive);
}

}  // namespace heddle::protocol
