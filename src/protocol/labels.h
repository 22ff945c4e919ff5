#pragma once

#include "model/label_edits.h"
#include "protocol/admin.pb.h"

// Changes of labels on the wire. Hadoop's label store holds the same messages.
namespace heddle::protocol {

// Names are trimmed.
AddLabels read(const proto::AddToClusterNodeLabelsRequest& request);
RemoveLabels read(const proto::RemoveFromClusterNodeLabelsRequest& request);
AssignLabels read(const proto::ReplaceLabelsOnNodeRequest& request);

// An empty label is written as none.
void write(const NodeId& node, const std::string& label, proto::NodeIdToLabels& out);
void write(const NodeLabel& label, proto::NodeLabel& out);

}  // namespace heddle::protocol
