#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scheduler/reference_model.h"

namespace heddle::scheduler {

// The scheduler's rules in one pool of a model, written to be obvious. Every question is answered
// by going through all containers, sorting all queues and trying all nodes.
class ReferenceRules {
 public:
  struct Entry {
    AppRef application;
    AskKey key;
    Resources size;
  };

  // Who is served next, and the nodes that are equally right for it.
  struct Turn {
    Entry entry;
    std::set<NodeRef> nodes;
  };

  // With no label, it is the lending pool.
  ReferenceRules(const ReferenceModel& model, std::optional<std::string> label);

  [[nodiscard]] std::optional<Turn> next_turn(Instant now) const;

  // The requests that no limit holds back, in their order.
  [[nodiscard]] std::vector<Entry> line(QueueIndex queue = kRootQueue) const;

  [[nodiscard]] bool admits(AppRef application) const;
  [[nodiscard]] bool is_under_maximums(const Entry& entry) const;
  [[nodiscard]] bool is_over_limit(const ReferenceModel::App& app) const;
  [[nodiscard]] bool would_take(const Entry& entry, NodeRef node) const;
  [[nodiscard]] std::set<NodeRef> best_nodes(const Entry& entry, Instant now) const;
  [[nodiscard]] Resources free_on(NodeRef node) const;
  [[nodiscard]] std::size_t node_count() const;

  // Whether the queue holds at least its guarantee, or its fair share.
  [[nodiscard]] bool has_its_share(QueueIndex queue) const;

 private:
  using App = ReferenceModel::App;
  using Request = ReferenceModel::Request;

  [[nodiscard]] bool has(NodeRef node) const;
  [[nodiscard]] bool is_in(const App& app, QueueIndex queue, const std::string& user) const;
  [[nodiscard]] bool stands_in_line(const App& app, const Request& request) const;
  [[nodiscard]] Usage usage(QueueIndex queue, const std::string& user = "") const;
  [[nodiscard]] Resources room_under(QueueIndex queue) const;
  [[nodiscard]] Askers askers(QueueIndex leaf) const;
  [[nodiscard]] Ratio weight(QueueIndex leaf, const std::string& user) const;
  [[nodiscard]] Resources fair_share(QueueIndex queue) const;
  [[nodiscard]] Resources master_base(QueueIndex leaf) const;
  [[nodiscard]] bool may_run_another(const App& app) const;
  [[nodiscard]] bool fits_under(QueueIndex queue, const Resources& size) const;
  [[nodiscard]] bool blocks(QueueIndex queue, const Entry& entry) const;
  [[nodiscard]] AppRank rank(AppRef application) const;
  [[nodiscard]] std::vector<Entry> leaf_line(QueueIndex leaf) const;
  [[nodiscard]] std::vector<Entry> parent_line(QueueIndex parent) const;

  const ReferenceModel& model_;
  const QueuePlan& plan_;
  std::optional<std::string> label_;
  QueueNames names_;
  Measure measure_;
  Resources total_;
  std::vector<QueueLimits> limits_;
};

}  // namespace heddle::scheduler
