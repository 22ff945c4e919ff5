#include "config/siblings.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "config/capacity.h"
#include "model/division.h"

namespace heddle::config {
namespace {

constexpr Ratio kSumTolerance{500'000};  // 0.05%, as in Hadoop

// A parent and its children, in one partition.
class Family {
 public:
  Family(Site& site, const QueuePlan& plan, const QueueSpec& parent, std::string label)
      : site_(site), plan_(plan), parent_(parent), label_(std::move(label)) {}

  void check() {
    // A value that could not be read must not make the others look wrong.
    if (is_faulty(parent_) || std::ranges::any_of(parent_.children, [this](std::size_t child) {
          return is_faulty(plan_.queues[child]);
        })) {
      return;
    }
    for (const std::size_t child : parent_.children) {
      check_own_maximum(plan_.queues[child].in(label_));
    }
    const bool is_managed =
        site_.boolean(queue_key(parent_, "auto-create-child-queue.enabled"), false);
    if (plan_.is_legacy_mode && !is_managed) {
      check_legacy_rules();
    }
  }

 private:
  using Form = Quota::Form;

  [[nodiscard]] const Capacity& capacity(const QueueSpec& queue) const {
    return queue.in(label_).capacity.value;
  }

  [[nodiscard]] const Quota& quota(const QueueSpec& queue) const {
    return capacity(queue).quotas[kMemory];
  }

  [[nodiscard]] bool is_faulty(const QueueSpec& queue) const {
    const Origin& origin = queue.in(label_).capacity.origin;
    return !origin.file.empty() &&
           std::ranges::count(site_.problems(), origin, &Problem::origin) > 0;
  }

  // As Hadoop compares them: more of a resource that counts, and less of none.
  [[nodiscard]] bool exceeds(const Resources& left, const Resources& right) const {
    return plan_.calculator == Calculator::kMemoryOnly
               ? left.memory_mb() > right.memory_mb()
               : left != right && max_each(left, right) == left;
  }

  void check_own_maximum(const PartitionSpec& partition) {
    const auto& [maximum, origin] = partition.maximum;
    if (maximum.text.starts_with('[') && !maximum.text.contains('%') &&
        maximum.quotas[kMemory].form == Form::kAmount &&
        exceeds(amounts_of(partition.capacity.value), amounts_of(maximum))) {
      site_.reject({origin, fmt::format("{} is less than the queue's capacity, {}", maximum.text,
                                        partition.capacity.value.text)});
    }
  }

  void check_legacy_rules() {
    std::set<Form> forms;
    for (const std::size_t child : parent_.children) {
      if (const Quota& own = quota(plan_.queues[child]); own != Quota()) {
        forms.insert(own.form);
      }
    }
    const bool is_absolute = quota(parent_).form == Form::kAmount;
    if (forms.size() > 1) {
      refuse(fmt::format("the children of {} mix percentages, weights or amounts", who()),
             kLegacyHint);
    } else if (!label_.empty() && parent_.parent && !parent_.labelled.contains(label_)) {
      site_.warn(queue_key(parent_, "queues"),
                 fmt::format("{} has no capacity, so its children get none", who()));
    } else if (!forms.empty() && parent_.parent && forms.contains(Form::kAmount) != is_absolute) {
      refuse(fmt::format("{} and its children must all have amounts, or none of them", who()),
             kLegacyHint);
    } else if (is_absolute) {
      check_amounts();
    } else if (forms.empty() || forms.contains(Form::kShare)) {
      check_percentages();
    }
  }

  void check_amounts() {
    Resources sum;
    for (const std::size_t child : parent_.children) {
      sum += amounts_of(capacity(plan_.queues[child]));
    }
    const Resources own = amounts_of(capacity(parent_));
    if (own.memory_mb() > 0 && exceeds(sum, own)) {
      refuse(fmt::format("the capacities of the children of {} add up to {}, more than its {}",
                         who(), plan_.resource_types.describe(sum),
                         plan_.resource_types.describe(own)));
    }
  }

  // Children add up to 100%, or to nothing under a parent that has nothing.
  void check_percentages() {
    Ratio sum;
    for (const std::size_t child : parent_.children) {
      sum.billionths += quota(plan_.queues[child]).ratio.billionths;
    }
    const Quota& own = quota(parent_);
    const bool zero_is_allowed =
        site_.boolean(queue_key(parent_, "allow-zero-capacity-sum"), false) ||
        own.form == Form::kWeight;
    if (Ratio{std::abs(sum.billionths - Ratio::kScale)} <= kSumTolerance) {
      if (own.ratio == Ratio{} && !zero_is_allowed) {
        refuse(fmt::format("{} has no capacity, so its children can have none", who()));
      }
    } else if (sum > kSumTolerance || (!zero_is_allowed && own.ratio > kSumTolerance)) {
      refuse(fmt::format("the capacities of the children of {} add up to {}, not 100%", who(),
                         to_percent_string(sum)));
    }
  }

  [[nodiscard]] std::string who() const {
    return label_.empty() ? parent_.path : fmt::format("{} for the label {}", parent_.path, label_);
  }

  [[nodiscard]] std::string list_capacities() const {
    constexpr std::size_t kMostListed = 12;
    std::string text;
    for (std::size_t count = 0; const std::size_t child : parent_.children) {
      if (++count > kMostListed) {
        return text + ", ...";
      }
      const QueueSpec& queue = plan_.queues[child];
      text += fmt::format("{}{} {}", count > 1 ? ", " : "", queue.name, capacity(queue).text);
    }
    return text;
  }

  void refuse(const std::string& cause, std::string_view remedy = "") {
    const Origin listed = site_.origin(queue_key(parent_, "queues"));
    const Origin& first = plan_.queues[parent_.children.front()].in(label_).capacity.origin;
    site_.reject({listed.file.empty() ? first : listed,
                  fmt::format("{} ({}){}{}", cause, list_capacities(),
                              remedy.empty() ? "" : "; to allow that, ", remedy)});
  }

  Site& site_;
  const QueuePlan& plan_;
  const QueueSpec& parent_;
  std::string label_;
};

void add_labels_with_capacity(const QueueSpec& queue, std::set<std::string>& labels) {
  for (const auto& [label, partition] : queue.labelled) {
    if (!partition.capacity.origin.file.empty()) {
      labels.insert(label);
    }
  }
}

}  // namespace

void check_siblings(Site& site, const QueuePlan& plan) {
  for (const QueueSpec& parent : plan.queues) {
    if (parent.children.empty()) {
      continue;
    }
    std::set<std::string> labels{""};
    add_labels_with_capacity(parent, labels);
    for (const std::size_t child : parent.children) {
      add_labels_with_capacity(plan.queues[child], labels);
    }
    for (const std::string& label : labels) {
      Family(site, plan, parent, label).check();
    }
  }
}

}  // namespace heddle::config
