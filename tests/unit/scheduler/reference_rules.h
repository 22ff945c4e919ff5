#pragma once

#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "scheduler/reference_arithmetic.h"
#include "scheduler/reference_model.h"

namespace heddle::scheduler {

// The scheduler's rules in one pool of a model, written to be obvious. Every question is answered
// by going through all containers, sorting all queues and trying all nodes.
class ReferenceRules {
 public:
  using App = ReferenceModel::App;
  using Request = ReferenceModel::Request;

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
  [[nodiscard]] bool has(NodeRef node) const;
  [[nodiscard]] bool stands_in_line(const App& app, const Request& request) const;
  [[nodiscard]] Usage usage(QueueIndex queue, const std::string& user = "") const;
  [[nodiscard]] const reference::Allowance& allowance(QueueIndex queue) const {
    return allowances_[queue];
  }

  // The guarantee, or in a Fair plan the share among the queues that have applications.
  [[nodiscard]] const Resources& fair_share(QueueIndex queue) const { return fair_shares_[queue]; }
  [[nodiscard]] std::optional<Resources> user_limit(const App& app) const;

  // Of the pool, as queues and users are compared.
  [[nodiscard]] double share(const Resources& part) const;
  [[nodiscard]] const Resources& total() const { return total_; }
  [[nodiscard]] bool fits(const Resources& size, const Resources& room) const {
    return reference::fits(size, room, counted_);
  }

 private:
  // The lowest goes first.
  using QueueOrder = std::tuple<int, int, double, double, QueueIndex>;
  using AppOrder = std::tuple<double, std::uint64_t>;

  [[nodiscard]] bool is_in(const App& app, QueueIndex queue, const std::string& user) const;
  [[nodiscard]] Resources room_under(QueueIndex queue) const;
  [[nodiscard]] std::set<std::string> askers(QueueIndex leaf) const;
  [[nodiscard]] reference::Fraction weight(QueueIndex leaf, const std::string& user) const;
  [[nodiscard]] Resources master_base(QueueIndex leaf) const;
  [[nodiscard]] Resources master_base(const App& app) const;
  [[nodiscard]] bool may_run_another(const App& app) const;
  [[nodiscard]] std::size_t bound_types(QueueIndex queue) const;
  [[nodiscard]] bool has_own_maximum(QueueIndex queue) const;
  [[nodiscard]] bool fits_under(QueueIndex queue, const Resources& size) const;
  [[nodiscard]] bool blocks(QueueIndex queue, const Entry& entry) const;
  [[nodiscard]] AppOrder order_of(AppRef application) const;
  [[nodiscard]] QueueOrder order_of(QueueIndex queue) const;
  [[nodiscard]] std::vector<Entry> leaf_line(QueueIndex leaf) const;
  [[nodiscard]] std::vector<Entry> parent_line(QueueIndex parent) const;

  const ReferenceModel& model_;
  const QueuePlan& plan_;
  std::optional<std::string> label_;
  std::size_t counted_;
  Resources total_;
  std::vector<reference::Allowance> allowances_;
  std::vector<Resources> fair_shares_;
};

}  // namespace heddle::scheduler
