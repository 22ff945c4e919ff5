#include "cli/label_arguments.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "base/text.h"
#include "protocol/convert.h"
#include "protocol/labels.h"

namespace heddle::cli {
namespace {

Result<NodeLabel> parse_label_to_add(std::string_view text) {
  const std::size_t open = std::min(text.find('('), text.size());
  std::string property = to_lower(text.substr(open));
  std::erase(property, ' ');
  const bool is_shared = property == "(exclusive=false)";
  if (!is_shared && !property.empty() && property != "(exclusive=true)") {
    return fail("'{}' is not of the form label, label(exclusive=true) or label(exclusive=false)",
                text);
  }
  return NodeLabel{std::string(trim(text.substr(0, open))), !is_shared};
}

Result<NodeId> parse_host_or_node(std::string_view text) {
  if (!text.empty() && !text.contains(':')) {
    return NodeId{std::string(text), LabelMap::kWholeHost};
  }
  if (const std::optional<NodeId> node = parse_node_id(text)) {
    return *node;
  }
  return fail("'{}' is not a host or host:port", text);
}

}  // namespace

Result<proto::AddToClusterNodeLabelsRequest> parse_labels_to_add(std::string_view text) {
  proto::AddToClusterNodeLabelsRequest request;
  for (const std::string& label : split_list(text)) {
    protocol::write(HEDDLE_TRY(parse_label_to_add(label)), *request.add_node_labels());
  }
  if (request.node_labels().empty()) {
    return fail("No cluster node-labels are specified");
  }
  return request;
}

Result<proto::RemoveFromClusterNodeLabelsRequest> parse_labels_to_remove(std::string_view text) {
  proto::RemoveFromClusterNodeLabelsRequest request;
  for (const std::string& label : split_list(text)) {
    request.add_node_labels(label);
  }
  if (request.node_labels().empty()) {
    return fail("No cluster node-labels are specified");
  }
  return request;
}

Result<proto::ReplaceLabelsOnNodeRequest> parse_node_labels(std::string_view text) {
  std::string words(text);
  std::ranges::replace_if(
      words, [](unsigned char letter) { return std::isspace(letter) != 0; }, ' ');
  proto::ReplaceLabelsOnNodeRequest request;
  for (const std::string& word : split_list(words, ' ')) {
    if (word.starts_with('#')) {
      continue;
    }
    const std::size_t host_end = std::min(word.find_first_of("=,"), word.size());
    proto::NodeIdToLabels& entry = *request.add_node_to_labels();
    protocol::write(HEDDLE_TRY(parse_host_or_node(word.substr(0, host_end))),
                    *entry.mutable_node_id());
    for (const std::string& label : split_list(word.substr(std::min(host_end + 1, word.size())))) {
      entry.add_node_labels(label);
    }
  }
  if (request.node_to_labels().empty()) {
    return fail("No node-to-labels mappings are specified");
  }
  return request;
}

}  // namespace heddle::cli
