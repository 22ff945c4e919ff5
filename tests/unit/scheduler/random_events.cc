#include "scheduler/random_events.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>

#include "scheduler/reference_arithmetic.h"

namespace heddle::scheduler {
namespace {

constexpr Resources kLargestAsk = Resources::of(8192, 8);

}  // namespace

RandomEvents::RandomEvents(unsigned seed) : random_(seed), seed_(seed), scheduler(random_plan()) {
  model.plan = scheduler.shared_plan();
  if (seed % 3 == 0) {
    model.is_exclusive = {{"x", true}, {"y", false}, {"z", false}};
    scheduler.define_labels(model.is_exclusive);
  }
}

int RandomEvents::between(int least, int most) {
  return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
}

auto RandomEvents::any_key(const auto& map) {
  return std::next(map.begin(), between(0, static_cast<int>(map.size()) - 1))->first;
}

std::string RandomEvents::any_label() {
  return model.is_exclusive.empty() || chance(50) ? "" : any_key(model.is_exclusive);
}

QueueIndex RandomEvents::any_leaf() {
  const std::vector<QueueSpec>& queues = scheduler.plan().queues;
  const QueueIndex queue = between(1, static_cast<int>(queues.size()) - 1);
  return queues[queue].is_leaf() ? queue : any_leaf();
}

Resources RandomEvents::node_size() {
  const std::int64_t gigabytes = between(2, 12);
  return Resources::of(gigabytes * 1024, between(2, 12));
}

Resources RandomEvents::asked_size() {
  const std::int64_t memory = between(1, chance(50) ? 1024 : chance(95) ? 5000 : 8192);
  return Resources::of(memory, between(1, 3));
}

std::shared_ptr<const QueuePlan> RandomEvents::random_plan() {
  for (int more = parents_.empty() ? between(2, 8) : 0; more > 0; --more) {
    parents_.push_back(chance(50) ? 0 : between(0, static_cast<int>(parents_.size())));
  }
  PlanBuilder builder;
  QueuePlan& plan = builder.plan;
  for (const std::size_t parent : parents_) {
    builder.add(std::string(plan.queues[parent].path), fmt::format("q{}", plan.queues.size()), 0);
  }
  plan.calculator = seed_ % 2 == 1 ? Calculator::kDominant : Calculator::kMemoryOnly;
  plan.flavour = seed_ % 5 == 4 ? Flavour::kFair : Flavour::kCapacity;
  plan.minimum_allocation = Resources::of(has_many_shapes() ? 16 : 1024, 1);
  if (seed_ % 11 < 3) {
    plan.allocation_step = Resources::of(seed_ % 11 == 0 ? 600 : 512, seed_ % 11 == 1 ? 2 : 1);
  }
  plan.is_legacy_mode = plan.flavour == Flavour::kFair || !has_amounts() || chance(50);
  plan.maximum_applications.value = chance(20) ? between(4, 12) : 10'000;
  plan.locality_delay.before_racks = between(-1, 6);
  plan.locality_delay.before_anywhere = between(-1, 3);
  plan.masters_borrow = chance(50);
  plan.preemption = random_preemption(plan.flavour);
  if (chance(20)) {
    plan.parallel_per_user.value = between(2, 5);
    plan.parallel_by_user["u0"].value = between(1, 3);
  }
  for (QueueSpec& queue : plan.queues) {
    randomize(queue, plan.flavour);
    for (const char* label : {"", "x", "y", "z"}) {
      share_out(plan, queue, label);
    }
  }
  return builder.build();
}

Capacity RandomEvents::random_capacity(Quota::Form form, int percent) {
  if (form == Quota::Form::kShare) {
    return Capacity::share(Ratio::percent(percent));
  }
  if (form == Quota::Form::kWeight) {
    return Capacity::weight(Ratio::whole(between(1, 4)));
  }
  Capacity amounts = Capacity::uniform({.form = form});
  amounts.quotas[kMemory].amount = between(0, 4) * 4096L;
  amounts.quotas[kVcores].amount = between(0, 4) * 4L;
  return amounts;
}

Capacity RandomEvents::random_maximum(int least_percent) {
  Capacity maximum = Capacity::share(Ratio::whole());
  if (chance(40)) {
    maximum = Capacity::share(Ratio::percent(between(least_percent, 100)));
    const int form = between(0, 9);
    if (form == 0) {
      maximum.quotas[kMemory] = {.form = Quota::Form::kAmount, .amount = between(6000, 30000)};
    } else if (form == 1) {
      maximum.quotas[kVcores] = {.form = Quota::Form::kAmount, .amount = between(4, 30)};
    } else if (form == 2) {
      maximum.quotas[kMemory].form = maximum.quotas[kVcores].form = Quota::Form::kClusterShare;
    }
  }
  maximum.binds_vcores = chance(10);
  return maximum;
}

void RandomEvents::share_out(QueuePlan& plan, const QueueSpec& parent, const std::string& label) {
  constexpr std::array kForms{Quota::Form::kShare, Quota::Form::kShare, Quota::Form::kWeight,
                              Quota::Form::kAmount};
  const auto any_form = [&] { return kForms.at(between(0, has_amounts() ? 3 : 2)); };
  const Quota::Form common_form = any_form();
  int left = 100;
  for (const std::size_t child : parent.children) {
    QueueSpec& queue = plan.queues[child];
    PartitionSpec& spec = label.empty() ? queue.unlabelled : queue.labelled[label];
    const int share = child == parent.children.back() ? left : between(0, left * 2 / 3);
    left -= share;
    spec.capacity.value =
        plan.flavour == Flavour::kFair
            ? Capacity::share(Ratio::percent(share / 4))
            : random_capacity(plan.is_legacy_mode ? common_form : any_form(), share);
    spec.maximum.value = random_maximum(std::max(share, 20));
    spec.master_share.value = Ratio::percent(chance(70) ? 100 : between(0, 60));
  }
}

void RandomEvents::randomize(QueueSpec& queue, Flavour flavour) {
  constexpr std::array kOrderings{Ordering::kFair, Ordering::kDominant, Ordering::kPriority};
  queue.ordering = chance(50) ? Ordering::kDefault : kOrderings.at(between(0, 2));
  if (flavour == Flavour::kCapacity && !queue.is_leaf() && chance(40)) {
    queue.ordering = Ordering::kPriority;
  }
  queue.priority = between(0, 2);
  queue.stopped = chance(3);
  queue.scales_applications = flavour == Flavour::kCapacity && !has_amounts() && chance(30);
  queue.maximum_applications.value = chance(30) ? between(2, 20) : 10'000;
  queue.weight = Ratio::whole(between(0, 3));
  queue.weighs_by_size = chance(20);
  queue.borrows = chance(80);
  queue.preemption = {.is_protected = {chance(15)},
                      .is_protected_within = chance(20),
                      .minimum_timeout = Duration(between(0, 2000)),
                      .fair_share_timeout = Duration(between(0, 2000))};
  if (chance(15)) {
    queue.parallel_applications.value = between(1, 6);
  }
  if (chance(15)) {
    queue.accessible_labels.value = {{"y"}};
  }
  if (flavour == Flavour::kCapacity && chance(40)) {
    queue.user_limit_factor.value = Ratio::percent(between(50, 300));
  }
  if (flavour == Flavour::kCapacity && chance(40)) {
    queue.minimum_user_share.value = Ratio::percent(between(1, 60));
    queue.user_weights["u1"] = Ratio::percent(between(50, 200));
  }
}

PreemptionPlan RandomEvents::random_preemption(Flavour flavour) {
  PreemptionPlan plan{.enabled = chance(75), .observe_only = chance(10)};
  plan.interval = Duration(between(100, 1000));
  plan.wait_before_kill = Duration(between(0, 1000));
  plan.wait_before_balancing_kill = Duration(between(0, 1000));
  plan.share_per_round = Ratio::percent(between(10, 100));
  plan.shortfall_per_round = Ratio::percent(between(20, 100));
  plan.dead_band = Ratio::percent(between(0, 10));
  plan.balances = chance(40);
  plan.within_queues = chance(40);
  plan.priority_first = chance(50);
  plan.is_conservative = chance(30);
  plan.is_conservative_within = chance(50);
  plan.prefers_reserved_nodes = chance(50);
  plan.by_priority = flavour == Flavour::kCapacity && chance(60);
  plan.wait_before_priority_claim = Duration(between(0, 1000));
  plan.least_queue_use = Ratio::percent(between(0, 80));
  plan.queue_share_per_round = Ratio::percent(between(10, 100));
  if (flavour == Flavour::kFair) {
    plan.least_cluster_use = Ratio::percent(between(0, 80));
    plan.takes_masters = chance(70);
  }
  return plan;
}

void RandomEvents::next() {
  const int kind = between(0, 99);
  if (model.nodes.empty() || kind < 10) {
    node_event();
  } else if (model.apps.empty() || kind < 20) {
    add_application();
  } else if (kind < 30) {
    application_event(any_key(model.apps));
  } else if (kind < 55) {
    ask(any_key(model.apps));
  } else if (kind < 75) {
    collect(any_key(model.apps));
  } else if (kind < 96) {
    container_events();
  } else if (kind < 98) {
    label_event();
  } else {
    model.plan = random_plan();
    ASSERT_TRUE(scheduler.replan(model.plan));
  }
}

void RandomEvents::release(ContainerRef ref) {
  scheduler.release(ref);
  model.disown(ref);
  model.grants.erase(ref);
}

void RandomEvents::release_if(auto chosen) {
  for (const auto& [ref, grant] : std::map(model.grants)) {
    if (grant.collected && chosen(grant)) {
      release(ref);
    }
  }
}

void RandomEvents::node_event() {
  if (model.nodes.size() < 4 || (model.nodes.size() < 10 && chance(55))) {
    const NodeSpec spec{any_host(), any_rack(), node_size(), any_label()};
    model.nodes[scheduler.add_node(spec)] = spec;
    return;
  }
  const NodeRef node = any_key(model.nodes);
  if (model.closed_nodes.erase(node) > 0) {
    model.nodes[node].size = node_size();
    scheduler.open_node(node, model.nodes[node].size);
    return;
  }
  if (chance(25)) {
    model.closed_nodes.insert(node);
    scheduler.close_node(node);
    return;
  }
  if (chance(40)) {
    model.nodes[node].size = node_size();
    scheduler.change_node(node, model.nodes[node].size, model.nodes[node].label);
    return;
  }
  release_if([&](const auto& grant) { return grant.node == node; });
  for (const auto& [ref, grant] : std::map(model.grants)) {
    if (grant.node == node) {
      model.lose(ref, now);
    }
  }
  model.nodes.erase(node);
  scheduler.remove_node(node, now);
}

void RandomEvents::label_event() {
  const NodeRef node = any_key(model.nodes);
  if (const std::string label = any_label(); label != model.nodes[node].label) {
    model.relabel(node, label);
    scheduler.change_node(node, model.nodes[node].size, label);
  } else if (model.is_exclusive.erase(label) > 0) {
    scheduler.define_labels(model.is_exclusive);
    for (const auto& [ref, spec] : model.nodes) {
      if (spec.label == label) {
        model.relabel(ref, "");
      }
    }
  }
}

void RandomEvents::add_application() {
  const QueueIndex leaf = any_leaf();
  const Resources master =
      reference::container_size(*model.plan, leaf, "", asked_size(), kLargestAsk);
  const ApplicationSpec spec{.id = {1, static_cast<int>(++arrivals_)},
                             .user = fmt::format("u{}", between(0, 2)),
                             .priority = between(0, 2),
                             .master_size = master,
                             .master_label = any_label(),
                             .borrows = chance(80)};
  const Outcome<AppRef> added = scheduler.add_application(leaf, spec);
  const std::optional<bool> has_place =
      std::ssize(model.apps) < model.plan->maximum_applications.value
          ? model.has_place_in(leaf, spec.user)
          : false;
  ASSERT_EQ(added.has_value(), has_place.value_or(added.has_value()));
  if (added) {
    model.apps[*added] = {
        .spec = spec, .queue = model.plan->queues[leaf].path, .arrival = arrivals_};
  }
  refused += added ? 0 : 1;
}

void RandomEvents::move(AppRef ref) {
  ReferenceModel::App& app = model.apps[ref];
  const QueueIndex leaf = any_leaf();
  if (scheduler.move_application(ref, leaf)) {
    ASSERT_TRUE(leaf == model.leaf_of(app) || model.has_place_in(leaf, app.spec.user) != false);
    app.queue = model.plan->queues[leaf].path;
  }
}

void RandomEvents::application_event(AppRef ref) {
  ReferenceModel::App& app = model.apps[ref];
  if (chance(50)) {
    release_if([&](const auto& grant) { return grant.application == ref; });
    std::erase_if(model.grants, [&](const auto& row) { return row.second.application == ref; });
    model.apps.erase(ref);
    scheduler.remove_application(ref);
  } else if (chance(25)) {
    move(ref);
  } else if (chance(30)) {
    app.spec.priority = between(0, 2);
    scheduler.set_priority(ref, app.spec.priority);
  } else {
    const std::vector<std::string> added{chance(80) ? any_host() : any_rack()};
    const std::vector<std::string> removed{any_host(), any_host(), any_rack()};
    ASSERT_TRUE(scheduler.update_blacklist(ref, added, removed));
    app.blacklist.insert(added.front());
    for (const std::string& place : removed) {
      app.blacklist.erase(place);
    }
  }
}

void RandomEvents::ask(AppRef ref) {
  std::vector<AskRow> rows;
  for (int priority = 0; priority < (has_many_shapes() ? 40 : 4); ++priority) {
    if (chance(35)) {
      add_rows(ref, {priority}, rows);
    }
  }
  ASSERT_TRUE(scheduler.update_asks(ref, rows, kLargestAsk, now));
  model.update_asks(ref, rows, kLargestAsk, now);
}

void RandomEvents::add_rows(AppRef ref, AskKey key, std::vector<AskRow>& rows) {
  const ReferenceModel::Request& known = model.apps[ref].requests[key];
  const bool repeats = known.size != Resources() && chance(80);
  const std::string label = repeats ? known.label : any_label();
  const Resources size = repeats ? known.size : asked_size();
  // Strictness follows from the key, as AMRMClient demands.
  const bool strict = key.priority % 4 == 3;
  const bool is_for_master = key.priority == 0 && model.apps[ref].arrival % 4 == 0;
  rows.push_back({key, "*", size, between(0, 6), !strict, label, is_for_master});
  if (strict || chance(30)) {
    const std::string rack = any_rack();
    rows.push_back({key, any_host(), size, between(0, 3), true, label});
    rows.push_back({key, rack, size, between(0, 3), !strict || rack == "/r0", label});
  }
}

void RandomEvents::ask_again(const ReferenceModel::Grant& lost) {
  collect(lost.application);
  const ReferenceModel::Request& request = model.apps[lost.application].requests.at(lost.key);
  const std::vector<AskRow> rows{{lost.key, "*", request.size, request.wanted + 1, request.any_node,
                                  request.label, request.is_for_master}};
  ASSERT_TRUE(scheduler.update_asks(lost.application, rows, kLargestAsk, now));
  model.update_asks(lost.application, rows, kLargestAsk, now);
}

void RandomEvents::collect(AppRef ref) {
  const Scheduler::Collection expected = model.collect(ref);
  const Scheduler::Collection collected = scheduler.collect(ref);
  ASSERT_EQ(collected.granted, expected.granted);
  ASSERT_EQ(collected.grown, expected.grown);
}

void RandomEvents::container_events() {
  release_if([this](const auto& grant) { return chance(grant.application ? 10 : 50); });
  for (const auto& [ref, grant] : std::map(model.grants)) {
    if (grant.collected && grant.application && chance(2)) {
      scheduler.disown(ref);
      model.disown(ref);
    } else if (grant.collected && grant.application && chance(4)) {
      resize(ref);
    }
  }
}

void RandomEvents::resize(ContainerRef ref) {
  const Container& container = scheduler.containers()[ref];
  if (container.is_growing) {
    return;
  }
  const Resources step = Resources::of(1024, 0);
  if (container.size.memory_mb() > 1024 && chance(50)) {
    model.grants[ref].size -= step;
    scheduler.resize(ref, container.size - step);
  } else {
    model.grow(ref, growth_key(container), container.size + step);
    scheduler.resize(ref, container.size + step);
  }
}

}  // namespace heddle::scheduler
