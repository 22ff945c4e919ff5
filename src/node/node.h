#pragma once

#include <functional>
#include <memory>

#include "base/result.h"
#include "config/site.h"
#include "model/ids.h"

namespace heddle::node {

// The NodeManager. It runs on threads of its own, which inherit the caller's signal mask.
class Node {
 public:
  // Called once, on one of the node's threads, if the manager tells the node to shut down. The
  // owner should then destroy the node, from another thread.
  using Dismissed = std::function<void(Error reason)>;

  // Reads and approves the site's settings, adopts or clears away what an earlier run left, and
  // opens the node's ports. It does not wait for the manager, with which it registers whenever it
  // can.
  static Result<std::unique_ptr<Node>> start(config::Site& site, Dismissed dismissed = {});

  // Reads the settings as start() does, and starts nothing. Bad ones become problems of `site`.
  static void vet(config::Site& site);

  // Ends the containers and unregisters, unless they have been handed over.
  ~Node();

  // Before it is destroyed, when another daemon will follow: leaves its work as it is for that one.
  // It does nothing if the settings say that none will, or if there is no work.
  void hand_over();

  // Reads again the settings that a running node can change. If they are bad, it logs that.
  void reload();

  [[nodiscard]] const NodeId& id() const;

 private:
  struct Parts;

  explicit Node(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle::node
