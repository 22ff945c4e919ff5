#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "config/site.h"
#include "node/system/site_script.h"
#include "node/system/threads.h"

namespace heddle::node {

// The label that a script's output names, or the empty one.
std::string label_in_output(std::string_view output);

// Finds out which label this node should report, from its files or from the site's script, and asks
// again from time to time. After it is made, it is for the owner thread only.
class OwnLabel {
 public:
  // Gets nothing if the node has no provider, or the provider failed.
  using Listener = std::function<void(std::optional<std::string>)>;

  // Bad settings become problems of `site`. The threads must stop before this is destroyed.
  OwnLabel(config::Site& site, Threads& threads);

  // The listener is called after each look, and so at least once.
  void start(Listener listener);

 private:
  void read_script_settings(config::Site& site);
  void look();
  void found(const Result<std::string>& label);

  Threads& threads_;
  Listener listener_;
  std::optional<Duration> interval_;

  std::optional<config::Site> files_;  // for the provider "config"
  std::optional<SiteScript> script_;   // for the provider "script"
};

}  // namespace heddle::node
