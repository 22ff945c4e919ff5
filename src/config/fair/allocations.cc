#include "config/fair/allocations.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <chrono>

#include "base/text.h"
#include "config/queue_keys.h"
#include "config/queues.h"
#include "model/on_demand.h"

namespace heddle::config::fair {
namespace {

// Hadoop looks this often for queues on demand that have emptied.
constexpr Duration kIdleLifetime = std::chrono::seconds(10);

template <class T, class Field>
void assign(const Setting<T>& setting, Field& field) {
  if (setting) {
    field = setting->value;
  }
}

void assign_limit(const Setting<std::int64_t>& setting, ParallelLimit& limit) {
  if (setting) {
    limit = {setting->value, setting->origin};
  }
}

void assign_threshold(const Setting<Ratio>& setting, QueuePreemption& preemption) {
  if (setting) {
    preemption.fair_share_threshold = std::clamp(setting->value, Ratio(), Ratio::whole());
  }
}

// What each queue has if it does not say. Only the root starts from its preemption.
QueueSpec read_queue_defaults(Site& site, Fields& file, const ResourceTypes& types) {
  QueueSpec usual{.user_limit_factor = {std::nullopt}, .maximum_applications = {kJavaInt.most}};
  usual.weighs_by_size = site.boolean("yarn.scheduler.fair.sizebasedweight", false);

  PartitionSpec& limits = usual.unlabelled;
  limits.capacity = {Capacity::uniform({.form = Quota::Form::kAmount}), {.key = "minResources"}};
  limits.maximum = {Capacity::uniform(kWholeCluster), {.key = "maxResources"}};
  limits.maximum.value.text = "100%";
  limits.maximum = file.limit("queueMaxResourcesDefault", types).value_or(limits.maximum);
  limits.master_share = {Ratio::percent(50), {.key = "maxAMShare"}};
  limits.master_share = file.master_share("queueMaxAMShareDefault").value_or(limits.master_share);
  assign_limit(file.count("queueMaxAppsDefault"), usual.parallel_applications);

  const auto policy = file.policy({"defaultQueueSchedulingPolicy", "defaultQueueSchedulingMode"});
  usual.ordering = policy ? policy->value : Ordering::kFair;
  if (policy && policy->value == Ordering::kDefault) {
    site.warn({policy->origin, "fifo is for leaves, so parents stay fair. Hadoop 3 refuses this"});
  }

  assign(file.seconds("defaultMinSharePreemptionTimeout"), usual.preemption.minimum_timeout);
  assign(file.seconds("fairSharePreemptionTimeout"), usual.preemption.fair_share_timeout);
  assign(file.seconds("defaultFairSharePreemptionTimeout"), usual.preemption.fair_share_timeout);
  assign_threshold(file.number("defaultFairSharePreemptionThreshold"), usual.preemption);
  return usual;
}

void read_user_limits(Site& site, Fields& file, QueuePlan& plan) {
  assign_limit(file.count("userMaxAppsDefault"), plan.parallel_per_user);
  for (const XmlElement* user : file.all({"user"})) {
    Fields fields(site, {user});
    if (const auto most = fields.count("maxRunningApps")) {
      assign_limit(most, plan.parallel_by_user[user->attribute("name")]);
    }
    fields.warn_of_the_rest();
  }
}

void read_queue_preemption(Fields& fields, QueuePreemption& preemption) {
  assign(fields.seconds("minSharePreemptionTimeout"), preemption.minimum_timeout);
  assign(fields.seconds("fairSharePreemptionTimeout"), preemption.fair_share_timeout);
  assign_threshold(fields.number("fairSharePreemptionThreshold"), preemption);
  // A child cannot give up what its parent protects.
  if (const auto allows = fields.boolean("allowPreemptionFrom"); allows && !allows->value) {
    preemption.is_protected = {true, allows->origin};
  }
}

// True if that changed it.
bool raise_to_minimum(PartitionSpec& limits) {
  const auto before = limits.maximum.value.quotas;
  for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
    if (Quota& most = limits.maximum.value.quotas[type]; most.form == Quota::Form::kAmount) {
      most.amount = std::max(most.amount, limits.capacity.value.quotas[type].amount);
    }
  }
  return limits.maximum.value.quotas != before;
}

class AllocationReader {
 public:
  AllocationReader(Site& site, QueuePlan& plan, QueueSpec usual)
      : site_(site), plan_(plan), usual_(std::move(usual)) {}

  void read_root(const Elements& outermost) {
    Elements declarations;
    Elements children;
    for (const XmlElement* queue : outermost) {
      (to_lower(queue->attribute("name")) == "root" ? declarations : children).push_back(queue);
    }
    if (!declarations.empty() && !children.empty()) {
      site_.reject(
          {children.front()->origin, "a file that declares root has all queues within it"});
    }
    QueueSpec root = blank_child(usual_);
    root.name = root.path = "root";
    root.submit_acl = root.administer_acl = Acl::parse("*");
    plan_.queues.push_back(std::move(root));
    read(0, declarations, children);
  }

 private:
  [[nodiscard]] QueueSpec blank_child(const QueueSpec& parent) const {
    QueueSpec child = usual_;
    child.maximum_allocation = parent.maximum_allocation;
    child.preemption = parent.preemption;
    return child;
  }

  void read(std::size_t index, const Elements& declarations, Elements children = {}) {
    Fields fields(site_, declarations);
    std::ranges::copy(fields.all({"queue", "pool"}), std::back_inserter(children));
    const bool is_parent = index == 0 || !children.empty() ||
                           std::ranges::any_of(declarations, [](const XmlElement* declaration) {
                             return to_lower(declaration->attribute("type")) == "parent";
                           });
    QueueSpec& queue = plan_.queues[index];
    queue.is_empty_parent = is_parent;  // until it gets a child
    read_resources(fields, queue);
    read_conduct(fields, queue);
    complete(queue);
    const auto child_maximum = fields.limit("maxChildResources", plan_.resource_types);
    if (is_parent) {
      queue.nursery = add_nurseries(queue, child_maximum);
    }
    fields.warn_of_the_rest();
    read_children(index, children);
  }

  void read_children(std::size_t parent, const Elements& children) {
    std::vector<std::string> names;
    absl::flat_hash_map<std::string, Elements> declarations;
    for (const XmlElement* child : children) {
      const std::string name = child->attribute("name");
      if (declarations[name].empty()) {
        names.push_back(name);
      }
      declarations[name].push_back(child);
    }
    for (const std::string& name : names) {
      QueueSpec& above = plan_.queues[parent];
      if (const Result<> fits = check_child(above, name); !fits) {
        site_.reject({declarations[name].front()->origin, fits.error().message});
        continue;
      }
      QueueSpec child = blank_child(above);
      child.name = name;
      child.path = above.path + "." + name;
      child.parent = parent;
      above.is_empty_parent = false;
      above.children.push_back(plan_.queues.size());
      plan_.queues.push_back(std::move(child));
      read(plan_.queues.size() - 1, declarations[name]);
    }
  }

  [[nodiscard]] Result<> check_child(const QueueSpec& parent, const std::string& name) const {
    if (!is_queue_name(name)) {
      return fail(
          "\"{}\" cannot be a queue's name, which has 1 to {} bytes, and no dot or line "
          "break",
          name, kMaxQueueNameBytes);
    }
    if (plan_.queues.size() >= kMaxQueues || split_path(parent.path).size() >= kMaxQueueDepth) {
      return fail("there may be {} queues, on {} levels", kMaxQueues, kMaxQueueDepth);
    }
    return {};
  }

  void read_resources(Fields& fields, QueueSpec& queue) const {
    const ResourceTypes& types = plan_.resource_types;
    PartitionSpec& limits = queue.unlabelled;
    limits.capacity = fields.amounts("minResources", types, 0).value_or(limits.capacity);
    limits.maximum = fields.limit("maxResources", types).value_or(limits.maximum);
    if (raise_to_minimum(limits)) {
      site_.warn({limits.maximum.origin,
                  fmt::format("for {}, this is raised to its minResources", queue.path)});
    }
    if (const auto weight = fields.number("weight")) {
      queue.weight = std::max(weight->value, Ratio());
    }
    if (const auto most = fields.amounts("maxContainerAllocation", types, kMaxResourceAmount)) {
      Resources amounts;
      std::ranges::transform(most->value.quotas, amounts.amounts.begin(), &Quota::amount);
      queue.maximum_allocation = {min_each(amounts, usual_.maximum_allocation.value), most->origin};
    }
  }

  void read_conduct(Fields& fields, QueueSpec& queue) const {
    assign_limit(fields.count("maxRunningApps"), queue.parallel_applications);
    assign(fields.acl("aclSubmitApps"), queue.submit_acl);
    assign(fields.acl("aclAdministerApps"), queue.administer_acl);
    read_queue_preemption(fields, queue.preemption);
    if (const auto share = fields.master_share("maxAMShare")) {
      queue.unlabelled.master_share = *share;
      if (!queue.is_leaf()) {
        site_.reject(
            {share->origin, fmt::format("{} is a parent; this is for leaves", queue.path)});
      }
    }
    if (const auto policy = fields.policy({"schedulingPolicy", "schedulingMode"})) {
      queue.ordering = policy->value;
      if (!queue.is_leaf() && policy->value == Ordering::kDefault) {
        site_.reject(
            {policy->origin, fmt::format("{} is a parent; fifo is for leaves", queue.path)});
      }
    }
  }

  // What follows from the rest.
  static void complete(QueueSpec& queue) {
    if (!queue.is_leaf() && queue.ordering == Ordering::kDefault) {
      queue.ordering = Ordering::kFair;
    }
    queue.preemption.is_protected_within =
        !queue.preemption.fair_share_timeout || queue.ordering == Ordering::kDefault;
    queue.other_labels = queue.unlabelled;
  }

  // One for the parent's children, and one for all that are further down.
  std::size_t add_nurseries(const QueueSpec& parent, const Setting<Capacity>& child_maximum) {
    const std::size_t deeper = plan_.nurseries.size();
    const auto add = [&](const Sourced<Capacity>& maximum) {
      QueueSpec leaf = blank_child(parent);
      leaf.unlabelled.maximum = maximum;
      QueueSpec branch = leaf;
      leaf.idle_lifetime = kIdleLifetime;
      branch.is_empty_parent = true;
      branch.nursery = deeper;
      complete(leaf);
      complete(branch);
      plan_.nurseries.push_back({.leaves = {{"", leaf}}, .parents = {{"", branch}}});
    };
    add(usual_.unlabelled.maximum);
    if (child_maximum) {
      add(*child_maximum);
    }
    return plan_.nurseries.size() - 1;
  }

  Site& site_;
  QueuePlan& plan_;
  QueueSpec usual_;
};

}  // namespace

void read_allocations(Site& site, Fields& file, const Sourced<Resources>& largest,
                      QueuePlan& plan) {
  QueueSpec usual = read_queue_defaults(site, file, plan.resource_types);
  usual.maximum_allocation = largest;
  AllocationReader(site, plan, std::move(usual)).read_root(file.all({"queue", "pool"}));
  read_user_limits(site, file, plan);
}

}  // namespace heddle::config::fair
