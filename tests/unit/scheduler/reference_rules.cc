#include "scheduler/reference_rules.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace heddle::scheduler {

using reference::dominant_share;
using reference::Fraction;
using reference::times_rounded_up;

ReferenceRules::ReferenceRules(const ReferenceModel& model, std::optional<std::string> label)
    : model_(model),
      plan_(*model.plan),
      label_(std::move(label)),
      counted_(reference::counted_types(plan_)) {
  for (const auto& [ref, node] : model.nodes) {
    total_ += has(ref) ? node.size : Resources();
  }
  allowances_ = reference::allowances(plan_, label_.value_or(""), total_);
  std::vector<bool> is_active;
  for (QueueIndex queue = 0; queue < plan_.queues.size(); ++queue) {
    fair_shares_.push_back(allowances_[queue].guarantee);
    is_active.push_back(std::ranges::any_of(
        model_.apps, [&](const auto& entry) { return is_in(entry.second, queue, ""); }));
  }
  if (plan_.flavour == Flavour::kFair && label_ == "") {
    fair_shares_ = reference::shares_by_weight(plan_, allowances_, is_active);
  }
}

double ReferenceRules::share(const Resources& part) const {
  const bool by_memory =
      plan_.flavour == Flavour::kFair && plan_.queues[kRootQueue].ordering != Ordering::kDominant;
  return dominant_share(part, total_, by_memory ? 1 : counted_);
}

bool ReferenceRules::has(NodeRef node) const {
  const std::string& label = model_.nodes.at(node).label;
  return label_ ? label == *label_ : model_.lends(label);
}

std::size_t ReferenceRules::node_count() const {
  return std::ranges::count_if(model_.nodes, [this](const auto& node) { return has(node.first); });
}

bool ReferenceRules::is_in(const App& app, QueueIndex queue, const std::string& user) const {
  const std::string& path = plan_.queues[queue].path;
  return app.queue.starts_with(path) && (app.queue == path || app.queue[path.size()] == '.') &&
         (user.empty() || user == app.spec.user);
}

bool ReferenceRules::stands_in_line(const App& app, const Request& request) const {
  if (!app.admitted || request.wanted == 0) {
    return false;
  }
  const QueueSpec& leaf = plan_.queues[model_.leaf_of(app)];
  if (label_) {
    return request.label == *label_ && (request.grows || leaf.can_access(*label_));
  }
  return request.label.empty() && !request.grows && leaf.borrows && app.spec.borrows &&
         (!request.is_for_master || plan_.masters_borrow);
}

Usage ReferenceRules::usage(QueueIndex queue, const std::string& user) const {
  Usage sum;
  for (const auto& [ref, app] : model_.apps) {
    if (!is_in(app, queue, user)) {
      continue;
    }
    for (const auto& [container, held] : model_.grants) {
      if (held.application == ref && has(held.node) && held.is_borrowed == !label_) {
        sum.used += held.size;
      }
    }
    for (const auto& [key, request] : app.requests) {
      if (request.wanted > 0 && request.label == label_) {
        sum.pending += request.size * request.wanted;
      }
    }
    for (const auto& [held, reservation] : model_.reservations) {
      if (reservation.is_won && reservation.application == ref && label_ &&
          model_.nodes.contains(reservation.node) && has(reservation.node)) {
        sum.promised += reservation.size;
      }
    }
    if (app.admitted && app.spec.master_label == label_) {
      sum.masters += app.spec.master_size;
    }
  }
  return sum;
}

Resources ReferenceRules::room_under(QueueIndex queue) const {
  const Usage held = usage(queue);
  return allowances_[queue].maximum - held.used - held.promised;
}

Fraction ReferenceRules::weight(QueueIndex leaf, const std::string& user) const {
  const auto& weights = plan_.queues[leaf].user_weights;
  return weights.contains(user) ? Fraction(weights.at(user)) : 1;
}

std::set<std::string> ReferenceRules::askers(QueueIndex leaf) const {
  std::set<std::string> users;
  for (const auto& [ref, app] : model_.apps) {
    const auto stands = [&](const auto& entry) { return stands_in_line(app, entry.second); };
    if (is_in(app, leaf, "") && std::ranges::any_of(app.requests, stands)) {
      users.insert(app.spec.user);
    }
  }
  return users;
}

// What the limit on all of a leaf's masters is a share of.
Resources ReferenceRules::master_base(QueueIndex leaf) const {
  Resources room = total_;
  for (const QueueIndex queue : plan_.lineage(leaf)) {
    room = min_each(room, room_under(queue));
  }
  const Resources reach = reference::stepped_down(plan_, usage(leaf).used + room);
  const Resources& own = fair_share(leaf);
  if (plan_.flavour == Flavour::kCapacity) {
    return label_ == "" && fits(own, reach) ? reach : own;
  }
  const bool shares_vcores = plan_.queues[kRootQueue].ordering == Ordering::kDominant;
  return Resources::of(
      own.memory_mb() > 0 ? own.memory_mb() : std::max(reach.memory_mb(), 0L),
      shares_vcores && own.vcores() > 0 ? own.vcores() : std::max(reach.vcores(), 0L));
}

// And on its user's.
Resources ReferenceRules::master_base(const App& app) const {
  const QueueIndex leaf = model_.leaf_of(app);
  const QueueSpec& spec = plan_.queues[leaf];
  if (!spec.user_limit_factor.value) {
    return allowances_[leaf].guarantee;
  }
  const Fraction even(1, std::max<std::size_t>(askers(leaf).size(), 1));
  const Fraction own =
      std::max(even, Fraction(spec.minimum_user_share.value)) * weight(leaf, app.spec.user);
  return times_rounded_up(allowances_[leaf].guarantee,
                          std::min<Fraction>(own, 1) * Fraction(*spec.user_limit_factor.value));
}

bool ReferenceRules::may_run_another(const App& app) const {
  const auto is_below = [this](const ParallelLimit& limit, QueueIndex queue,
                               const std::string& user) {
    const auto runs = [&](const auto& entry) {
      return entry.second.admitted && is_in(entry.second, queue, user);
    };
    return !limit.value || std::ranges::count_if(model_.apps, runs) < *limit.value;
  };
  for (const QueueIndex queue : plan_.lineage(model_.leaf_of(app))) {
    if (!is_below(plan_.queues[queue].parallel_applications, queue, "")) {
      return false;
    }
  }
  const std::string& user = app.spec.user;
  const auto& own = plan_.parallel_by_user;
  return is_below(own.contains(user) ? own.at(user) : plan_.parallel_per_user, kRootQueue, user);
}

bool ReferenceRules::admits(AppRef application) const {
  const App& app = model_.apps.at(application);
  const QueueIndex leaf = model_.leaf_of(app);
  const std::optional<Ratio>& share = plan_.queues[leaf].in(*label_).master_share.value;
  const auto has_room = [&](const Resources& base, const std::string& user) {
    const Resources limit = reference::stepped_up(plan_, times_rounded_up(base, Fraction(*share)));
    return fits(app.spec.master_size, limit - usage(leaf, user).masters);
  };
  if (!may_run_another(app)) {
    return false;
  }
  if (!share || usage(leaf).masters == Resources()) {
    return true;
  }
  return has_room(master_base(leaf), "") &&
         (plan_.flavour == Flavour::kFair || has_room(master_base(app), app.spec.user));
}

std::optional<Resources> ReferenceRules::user_limit(const App& app) const {
  const QueueIndex leaf = model_.leaf_of(app);
  const QueueSpec& spec = plan_.queues[leaf];
  const Resources& guarantee = allowances_[leaf].guarantee;
  const Resources& one_more = plan_.minimum_allocation;
  std::optional<Resources> limit;
  if (spec.user_limit_factor.value && guarantee != Resources()) {
    limit = reference::stepped_up(
        plan_, reference::times_rounded_down(max_each(guarantee, one_more),
                                             Fraction(*spec.user_limit_factor.value)));
  }
  if (spec.minimum_user_share.value < Ratio::whole() || !spec.user_weights.empty()) {
    Resources held = one_more;
    Fraction weights;
    for (const std::string& user : askers(leaf)) {
      held += usage(leaf, user).used;
      weights = weights + weight(leaf, user);
    }
    const Resources even =
        askers(leaf).empty() ? held : times_rounded_up(held, Fraction(1) / weights);
    const Resources least = times_rounded_up(max_each(guarantee, usage(leaf).used + one_more),
                                             Fraction(spec.minimum_user_share.value));
    limit = min_each(max_each(even, least), limit.value_or(allowances_[leaf].maximum));
  }
  if (!limit || !label_) {
    return std::nullopt;
  }
  return reference::stepped_up(
      plan_, times_rounded_up(reference::stepped_up(plan_, *limit), weight(leaf, app.spec.user)));
}

bool ReferenceRules::is_over_limit(const App& app) const {
  const std::optional<Resources> limit = user_limit(app);
  return limit && share(usage(model_.leaf_of(app), app.spec.user).used) > share(*limit);
}

std::size_t ReferenceRules::bound_types(QueueIndex queue) const {
  return plan_.queues[queue].in(*label_).maximum.value.binds_vcores ? kVcores + 1 : counted_;
}

// One that is all of its parent's, or of the partition, says nothing. Borrowing has none.
bool ReferenceRules::has_own_maximum(QueueIndex queue) const {
  const std::optional<QueueIndex>& parent = plan_.queues[queue].parent;
  return label_ &&
         (bound_types(queue) > counted_ ||
          !fits(parent ? allowances_[*parent].maximum : total_, allowances_[queue].maximum));
}

bool ReferenceRules::fits_under(QueueIndex queue, const Resources& size) const {
  return !has_own_maximum(queue) || reference::fits(size, room_under(queue), bound_types(queue));
}

bool ReferenceRules::is_under_maximums(const Entry& entry) const {
  const App& app = model_.apps.at(entry.application);
  for (const QueueIndex queue : plan_.lineage(model_.leaf_of(app))) {
    if (has_own_maximum(queue) &&
        !reference::fits(entry.size, allowances_[queue].maximum - usage(queue).used,
                         bound_types(queue))) {
      return false;
    }
  }
  return stands_in_line(app, app.requests.at(entry.key));
}

bool ReferenceRules::blocks(QueueIndex queue, const Entry& entry) const {
  return label_ && plan_.flavour == Flavour::kCapacity &&
         (has_own_maximum(queue) || plan_.queues[queue].is_leaf()) &&
         reference::fits(entry.size, allowances_[queue].maximum, bound_types(queue)) &&
         !reference::fits(entry.size, room_under(queue), bound_types(queue));
}

ReferenceRules::AppOrder ReferenceRules::order_of(AppRef application) const {
  const App& app = model_.apps.at(application);
  const QueueSpec& leaf = plan_.queues[model_.leaf_of(app)];
  if (leaf.ordering != Ordering::kFair && leaf.ordering != Ordering::kDominant) {
    return {-app.spec.priority, app.arrival};
  }
  Resources held;
  for (const auto& [ref, grant] : model_.grants) {
    held += grant.application == application ? grant.size : Resources();
  }
  Resources demand = held;
  for (const auto& [key, request] : app.requests) {
    demand += request.size * request.wanted;
  }
  Resources cluster;
  for (const auto& [ref, node] : model_.nodes) {
    cluster += node.size;
  }
  const double size = leaf.ordering == Ordering::kFair ? static_cast<double>(held.memory_mb())
                                                       : dominant_share(held, cluster, counted_);
  const double weight = leaf.weighs_by_size ? std::log2(2 + demand.memory_mb()) : 1;
  return {size / weight, app.arrival};
}

ReferenceRules::QueueOrder ReferenceRules::order_of(QueueIndex queue) const {
  const QueueSpec& spec = plan_.queues[queue];
  const Ordering policy = plan_.queues[*spec.parent].ordering;
  const Usage held = usage(queue);
  const double guarantee = dominant_share(allowances_[queue].guarantee, total_, counted_);
  if (plan_.flavour == Flavour::kCapacity) {
    const double used = dominant_share(held.used, total_, counted_);
    const int priority = policy == Ordering::kPriority ? spec.priority : 0;
    if (guarantee == 0) {
      return {2, -priority, used, 0, queue};
    }
    return {used < guarantee ? 0 : 1, -priority, used / guarantee, -guarantee, queue};
  }
  const auto size_of = [&](const Resources& amounts) {
    return policy == Ordering::kDominant ? dominant_share(amounts, total_, counted_)
                                         : static_cast<double>(amounts.memory_mb());
  };
  const double used = size_of(held.used);
  const double needed = size_of(min_each(allowances_[queue].minimum, held.used + held.pending));
  if (used < needed) {
    return {0, 0, used / needed, -guarantee, queue};
  }
  const double weight = spec.weight.to_double();
  return {weight > 0 ? 1 : 2, 0, weight > 0 ? used / weight : used, -guarantee, queue};
}

std::vector<ReferenceRules::Entry> ReferenceRules::leaf_line(QueueIndex leaf) const {
  std::map<AppOrder, AppRef> in_order;
  for (const auto& [ref, app] : model_.apps) {
    if (is_in(app, leaf, "") && !is_over_limit(app)) {
      in_order[order_of(ref)] = ref;
    }
  }
  std::vector<Entry> entries;
  for (const auto& [place, ref] : in_order) {
    for (const auto& [key, request] : model_.apps.at(ref).requests) {
      if (!stands_in_line(model_.apps.at(ref), request)) {
        continue;
      }
      if (blocks(leaf, {ref, key, request.size})) {
        return entries;
      }
      entries.push_back({ref, key, request.size});
    }
  }
  return entries;
}

std::vector<ReferenceRules::Entry> ReferenceRules::parent_line(QueueIndex parent) const {
  std::map<QueueOrder, QueueIndex> children;
  for (const QueueIndex child : plan_.queues[parent].children) {
    children[order_of(child)] = child;
  }
  std::vector<Entry> entries;
  for (const auto& [place, child] : children) {
    const std::vector<Entry> own = line(child);
    entries.insert(entries.end(), own.begin(), own.end());
    if (std::ranges::any_of(own, [&](const Entry& entry) { return blocks(parent, entry); })) {
      break;
    }
  }
  return entries;
}

std::vector<ReferenceRules::Entry> ReferenceRules::line(QueueIndex queue) const {
  std::vector<Entry> entries =
      plan_.queues[queue].is_leaf() ? leaf_line(queue) : parent_line(queue);
  std::erase_if(entries, [&](const Entry& entry) { return !fits_under(queue, entry.size); });
  return entries;
}

std::optional<ReferenceRules::Turn> ReferenceRules::next_turn(Instant now) const {
  for (const Entry& entry : node_count() > 0 ? line() : std::vector<Entry>()) {
    if (std::set<NodeRef> nodes = best_nodes(entry, now); !nodes.empty()) {
      return Turn{entry, std::move(nodes)};
    }
  }
  return std::nullopt;
}

Resources ReferenceRules::free_on(NodeRef node) const {
  Resources free = model_.nodes.at(node).size;
  for (const auto& [ref, held] : model_.grants) {
    if (held.node == node) {
      free -= held.size;
    }
  }
  return free;
}

bool ReferenceRules::would_take(const Entry& entry, NodeRef node) const {
  const App& app = model_.apps.at(entry.application);
  const Request& request = app.requests.at(entry.key);
  const auto& [host, rack, size, label] = model_.nodes.at(node);
  if (!has(node) || model_.closed_nodes.contains(node)) {
    return false;
  }
  if (request.grows) {
    return model_.grants.at(request.grows).node == node;
  }
  return !app.blacklist.contains(host) && !app.blacklist.contains(rack) &&
         (request.any_node || request.places.contains(host) ||
          (request.places.contains(rack) && request.places.at(rack).any_node));
}

std::set<NodeRef> ReferenceRules::best_nodes(const Entry& entry, Instant now) const {
  const Request& request = model_.apps.at(entry.application).requests.at(entry.key);
  const bool names_hosts =
      !std::ranges::all_of(request.places, [](const auto& place) { return is_rack(place.first); });
  std::map<int, std::set<NodeRef>> by_distance;
  for (const auto& [ref, node] : model_.nodes) {
    Resources room = would_take(entry, ref) ? free_on(ref) : Resources();
    for (const auto& [held, reservation] : model_.reservations) {
      room -= reservation.node == ref ? reservation.size : Resources();
    }
    if (!would_take(entry, ref) || !fits(entry.size, room)) {
      continue;
    }
    if (request.places.contains(node.host)) {
      by_distance[0].insert(ref);
    } else if (request.places.contains(node.rack) && request.places.at(node.rack).any_node &&
               (!names_hosts || now >= request.racks_from)) {
      by_distance[1].insert(ref);
    } else if (request.any_node && (request.places.empty() || now >= request.anywhere_from)) {
      by_distance[2].insert(ref);
    }
  }
  return by_distance.empty() ? std::set<NodeRef>() : by_distance.begin()->second;
}

}  // namespace heddle::scheduler
