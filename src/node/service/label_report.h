#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace heddle::proto {
class NodeLabels;
}

namespace heddle::node {

// When to tell the manager this node's own label: on registering, when it changes, and again after
// each `interval`, since the manager may have refused it or lost it.
class LabelReport {
 public:
  explicit LabelReport(Duration interval) : interval_(interval) {}

  void set(std::string label);

  // The next call is to carry it.
  void repeat() { due_ = {}; }

  [[nodiscard]] bool is_due(Instant now) const { return label_ && now >= due_; }
  void write(Instant now, proto::NodeLabels& out);

  // Takes any answer of the manager, and logs its verdict on a label that the call carried.
  void answered(bool is_accepted, const std::string& diagnostics);

 private:
  Duration interval_;
  std::optional<std::string> label_;
  Instant due_;
  std::optional<std::string> sent_;
  std::string last_verdict_;
};

}  // namespace heddle::node
