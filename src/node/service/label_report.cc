#include "node/service/label_report.h"

#include <utility>

#include "base/log.h"
#include "model/labels.h"
#include "protocol/tracker.pb.h"

namespace heddle::node {

void LabelReport::set(std::string label) {
  if (label_ != label) {
    label_ = std::move(label);
    repeat();
  }
}

void LabelReport::write(Instant now, proto::NodeLabels& out) {
  if (label_ && !label_->empty()) {
    out.add_node_labels()->set_name(*label_);
  }
  sent_ = label_;
  due_ = now + interval_;
}

void LabelReport::answered(bool is_accepted, const std::string& diagnostics) {
  const std::optional<std::string> sent = std::exchange(sent_, {});
  if (!sent) {
    return;
  }
  const std::string cause = diagnostics.empty()
                                ? "its yarn.node-labels.configuration-type is not distributed"
                                : diagnostics;
  const std::string verdict =
      is_accepted ? fmt::format("The manager has put this node in {}", partition_name(*sent))
                  : fmt::format("The manager will not put this node in {}: {}",
                                partition_name(*sent), cause);
  if (std::exchange(last_verdict_, verdict) != verdict) {
    is_accepted ? log::info("{}", verdict) : log::warn("{}", verdict);
  }
}

}  // namespace heddle::node
