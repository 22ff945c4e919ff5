#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scheduler/scheduler.h"

namespace heddle::scheduler {

// The scheduler's rules, written to be obvious. It keeps no sums and no indexes: every question is
// answered by going through all containers, sorting all queues and trying all nodes.
class ReferenceModel {
 public:
  struct Request {
    Resources size;
    int wanted = 0;
    bool any_node = true;
    std::map<std::string, Wish> places;
    Wishes delays;
  };

  struct App {
    ApplicationSpec spec;
    std::string queue;
    int arrival = 0;
    bool admitted = false;
    std::set<std::string> blacklist;
    std::map<AskKey, Request> requests;
  };

  struct Grant {
    AppRef application;  // none once disowned
    NodeRef node;
    Resources size;
    AskKey key;
    int order = 0;
    bool collected = false;
    std::map<std::string, Wish> used_places;
  };

  // Who is served next, and the nodes that are equally right for it.
  struct Turn {
    AppRef application;
    AskKey key;
    std::set<NodeRef> nodes;
  };

  void update_asks(AppRef application, std::vector<AskRow> rows, Instant now);
  void remove_node(NodeRef node, Instant now);
  void grant(ContainerRef container, const Turn& turn, NodeRef node, Instant now);

  [[nodiscard]] std::optional<AppRef> next_to_admit(const std::string& leaf) const;
  [[nodiscard]] std::optional<Turn> next_turn(Instant now) const;

  [[nodiscard]] std::vector<ContainerRef> uncollected(AppRef application) const;
  [[nodiscard]] Resources free_on(NodeRef node) const;

  std::shared_ptr<const QueuePlan> plan;
  std::map<NodeRef, NodeSpec> nodes;
  std::map<AppRef, App> apps;
  std::map<ContainerRef, Grant> grants;

 private:
  [[nodiscard]] Resources total() const;
  [[nodiscard]] QueueLimits limits(QueueIndex queue) const;
  [[nodiscard]] Resources used(QueueIndex queue, const std::string& user = "") const;
  [[nodiscard]] Resources masters(const std::string& leaf, const std::string& user = "") const;
  [[nodiscard]] Resources room_on_path(QueueIndex queue) const;
  [[nodiscard]] std::vector<AppRef> in_order(const std::string& leaf) const;
  [[nodiscard]] std::optional<Turn> turn_in(QueueIndex queue, Instant now) const;
  [[nodiscard]] std::optional<Turn> turn_in_leaf(QueueIndex leaf, Instant now) const;
  [[nodiscard]] std::set<NodeRef> best_nodes(const App& app, const Request& request,
                                             Instant now) const;
  void restart_delay(Request& request, Instant now) const;

  int grants_made_ = 0;
};

}  // namespace heddle::scheduler
