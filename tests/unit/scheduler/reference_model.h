#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scheduler/scheduler.h"

namespace heddle::scheduler {

// The scheduler's state, kept in the obvious way: no sums, and no indexes.
struct ReferenceModel {
  struct Request {
    Resources size;
    std::string label;
    int wanted = 0;
    bool any_node = true;
    bool is_for_master = false;
    std::map<std::string, Wish> places;
    Instant racks_from;
    Instant anywhere_from;
    Instant unserved_since;
    ContainerRef grows;
  };

  struct App {
    ApplicationSpec spec;
    std::string queue;
    std::uint64_t arrival = 0;
    bool admitted = false;
    std::set<std::string> blacklist;
    std::map<AskKey, Request> requests;
  };

  struct Grant {
    AppRef application;  // none once disowned
    NodeRef node;
    Resources size;
    AskKey key;
    std::string asked_label;
    int order = 0;
    bool is_borrowed = false;
    bool is_master = false;
    bool collected = false;
    bool is_planned = false;  // only in a round of preemption: room that a claim will get
    std::map<std::string, Wish> used_places;
  };

  void update_asks(AppRef application, std::vector<AskRow> rows, const Resources& largest,
                   Instant now);
  void grant(ContainerRef container, Grant made, Instant now);
  Scheduler::Collection collect(AppRef application);
  void grow(ContainerRef container, AskKey key, const Resources& size);
  void disown(ContainerRef container);

  // An uncollected grant is lost, and wanted again.
  void lose(ContainerRef container, Instant now);
  void relabel(NodeRef node, const std::string& label);

  // A closed node is as large as what it holds.
  void trim_closed_nodes();

  void restart_delay(Request& request, Instant now) const;

  [[nodiscard]] QueueIndex leaf_of(AppRef application) const {
    return leaf_of(apps.at(application));
  }
  [[nodiscard]] QueueIndex leaf_of(const App& app) const;

  // Whether the leaf takes one more application of the user's. Empty where Hadoop's single
  // precision decides.
  [[nodiscard]] std::optional<bool> has_place_in(QueueIndex leaf, const std::string& user) const;

  [[nodiscard]] std::vector<ContainerRef> uncollected(AppRef application) const;
  [[nodiscard]] bool lends(const std::string& label) const;

  std::shared_ptr<const QueuePlan> plan;
  std::map<std::string, bool> is_exclusive;
  std::map<NodeRef, NodeSpec> nodes;
  std::set<NodeRef> closed_nodes;
  std::map<AppRef, App> apps;
  std::map<ContainerRef, Grant> grants;
  std::map<ReservationRef, ReservationChange> reservations;
  int grants_made = 0;
};

}  // namespace heddle::scheduler
