#include <map>
#include <set>

#include "config/fair/edits.h"
#include "view/queue_facts.h"
#include "web/ui/question.h"

namespace heddle::web::ui {
namespace {

// A tree with more queues starts with only the root unfolded.
constexpr std::size_t kMostUnfoldedQueues = 200;

void add_usage(const Question& question, const Usage& usage, Json& json) {
  json["used"] = question.amounts(usage.used);
  json["pending"] = question.amounts(usage.pending);
  json["reserved"] = question.amounts(usage.reserved);
  json["containers"] = usage.containers;
  json["pendingContainers"] = usage.pending_containers;
}

Json setting_json(std::string value, const Origin& origin) {
  Json json;
  json["value"] = std::move(value);
  json["key"] = origin.key;
  json["file"] = origin.file;
  json["line"] = origin.line;
  return json;
}

// Null unless the queue is protected. "from" is the queue that has the setting.
Json protection_json(const QueuePlan& plan, std::size_t index) {
  const Sourced<bool>& own = plan.queues[index].preemption.is_protected;
  if (!own.value) {
    return nullptr;
  }
  Json json = setting_json("true", own.origin);
  for (const std::size_t ancestor : plan.lineage(index)) {
    if (plan.queues[ancestor].preemption.is_protected == own) {
      json["from"] = plan.queues[ancestor].path;
    }
  }
  return json;
}

Json queue_summary(const Question& question, std::size_t index, const std::string& label) {
  const QueuePlan& plan = question.snapshot->plan();
  const QueueSpec& spec = plan.queues[index];
  const view::QueueRow& row = question.snapshot->queue(index);
  const auto found = row.partitions.find(label);
  const view::PartitionRow part =
      found == row.partitions.end() ? view::PartitionRow() : found->second;
  Json json;
  json["path"] = spec.path;
  json["name"] = spec.name;
  json["leaf"] = spec.is_leaf();
  json["children"] = spec.children.size();
  json["onDemand"] = spec.is_on_demand;
  json["state"] = view::is_draining(spec, row) ? "DRAINING" : spec.stopped ? "STOPPED" : "RUNNING";
  json["running"] = row.applications.running;
  json["accepted"] = row.applications.pending;
  json["guarantee"] = question.amounts(part.portion.guarantee);
  json["maximum"] = question.amounts(part.portion.maximum);
  json["borrowed"] = question.amounts(part.borrowed);
  json["protection"] = protection_json(plan, index);
  add_usage(question, part.usage, json);
  return json;
}

// The part of the tree that is on the screen, each queue before its children.
struct Outline {
  const Question& question;
  std::string label;
  std::set<std::string> toggled;  // folded or unfolded against the default
  Json rows = Json::array();

  void add(std::size_t index, int depth) {
    const QueuePlan& plan = question.snapshot->plan();
    const QueueSpec& spec = plan.queues[index];
    if (!question.snapshot->queue(index).partitions.contains(label)) {
      return;
    }
    const bool starts_open = depth == 0 || plan.queues.size() <= kMostUnfoldedQueues;
    const bool is_open = starts_open != toggled.contains(spec.path);
    Json& row = rows.emplace_back(queue_summary(question, index, label));
    row["depth"] = depth;
    row["open"] = is_open;
    if (is_open) {
      for (const std::size_t child : spec.children) {
        add(child, depth + 1);
      }
    }
  }
};

std::string factor_text(const std::optional<Ratio>& factor) {
  return factor ? to_string(*factor) : "-1";
}

Json capacity_settings(const QueueSpec& spec, const PartitionSpec& part) {
  Json json;
  json["capacity"] = setting_json(part.capacity.value.text, part.capacity.origin);
  json["maximum"] = setting_json(part.maximum.value.text, part.maximum.origin);
  if (spec.is_leaf()) {
    json["masters"] = setting_json(factor_text(part.master_share.value), part.master_share.origin);
    json["userLimitFactor"] =
        setting_json(factor_text(spec.user_limit_factor.value), spec.user_limit_factor.origin);
    json["minimumUserShare"] = setting_json(to_percent_string(spec.minimum_user_share.value),
                                            spec.minimum_user_share.origin);
  }
  return json;
}

// The keys are those by which a plan knows the elements of an allocation file.
Json fair_settings(const QueueSpec& spec, const PartitionSpec& part) {
  const auto element = [&spec](std::string_view name, std::string value, Origin origin) {
    origin.key = config::fair::queue_element_key(spec.path, name);
    return setting_json(std::move(value), origin);
  };
  Json json;
  json["weight"] = element("weight", to_string(spec.weight), {});
  json["weight"]["file"] = nullptr;  // it is not known
  json["minimum"] = element("minResources", part.capacity.value.text, part.capacity.origin);
  json["maximum"] = element("maxResources", part.maximum.value.text, part.maximum.origin);
  if (spec.is_leaf()) {
    json["masters"] =
        element("maxAMShare", factor_text(part.master_share.value), part.master_share.origin);
  }
  return json;
}

Json users_json(const Question& question, const view::QueueRow& row, const std::string& label) {
  Json users = Json::array();
  for (const view::UserRow& user : row.users) {
    Json& json = users.emplace_back();
    json["name"] = user.name;
    json["active"] = user.active_applications;
    json["held"] = user.pending_applications;
    json["limit"] = label.empty() ? question.amounts(user.limit) : Json();
    const auto usage = user.usage.find(label);
    add_usage(question, usage == user.usage.end() ? Usage() : usage->second, json);
  }
  return users;
}

// What the pages on queues say of the partition and of the plan.
Json queue_context(const Question& question, const view::QueueRow& row) {
  const QueuePlan& plan = question.snapshot->plan();
  Json json;
  json["size"] = question.amounts(question.snapshot->size_of(question.parameter("partition")));
  json["preempts"] = plan.preemption.enabled;
  json["fair"] = plan.flavour == Flavour::kFair;
  for (const auto& [label, part] : row.partitions) {
    json["partitions"].push_back(label);
  }
  return json;
}

}  // namespace

Answer show_overview(const Question& question) {
  const view::Snapshot& snapshot = *question.snapshot;
  const view::QueueRow& root = snapshot.queue(view::Snapshot::kRoot);
  const view::NodeCounts& nodes = snapshot.cluster().nodes;
  Json json;
  json["started"] = epoch_ms(snapshot.cluster().started);
  json["size"] = question.amounts(snapshot.total());
  add_usage(question, root.total_usage(), json);
  json["running"] = root.applications.running;
  json["accepted"] = root.applications.pending;
  json["activeNodes"] = nodes.active;
  json["unhealthyNodes"] = nodes.unhealthy;
  json["drainingNodes"] = nodes.decommissioning;
  json["lostNodes"] = nodes.lost;
  return json;
}

Answer list_labels(const Question& question) {
  const view::Snapshot& snapshot = *question.snapshot;
  std::map<std::string_view, std::size_t> node_counts;
  for (const view::NodeRow& node : snapshot.nodes()) {
    if (node.state == NodeState::kRunning) {
      ++node_counts[node.label];
    }
  }
  Json json;
  for (const auto& [label, size] : snapshot.cluster().partitions) {
    const view::PartitionRow& root = snapshot.queue(view::Snapshot::kRoot).partitions.at(label);
    Json& row = json["rows"].emplace_back();
    row["label"] = label;
    row["exclusive"] = !snapshot.cluster().lenders.contains(label);
    row["nodes"] = node_counts[label];
    row["size"] = question.amounts(size);
    row["borrowed"] = question.amounts(root.borrowed);
    add_usage(question, root.usage, row);
  }
  return json;
}

Answer list_queues(const Question& question) {
  const std::vector<std::string> toggled = question.request.query.all("toggled");
  Outline outline{question, question.parameter("partition"), {toggled.begin(), toggled.end()}};
  outline.add(view::Snapshot::kRoot, 0);
  Json json = queue_context(question, question.snapshot->queue(view::Snapshot::kRoot));
  json["rows"] = std::move(outline.rows);
  return json;
}

Answer show_queue(const Question& question) {
  const auto index = question.snapshot->find_queue(question.id());
  if (!index) {
    return refuse(Status::kNotFound, fmt::format("The manager knows no queue {}", question.id()));
  }
  const std::string label = question.parameter("partition");
  const QueueSpec& spec = question.snapshot->plan().queues[*index];
  const view::QueueRow& row = question.snapshot->queue(*index);
  Json json = queue_context(question, row);
  json["queue"] = queue_summary(question, *index, label);
  const bool is_fair = question.snapshot->plan().flavour == Flavour::kFair;
  json["settings"] = (is_fair ? fair_settings : capacity_settings)(spec, spec.in(label));
  json["users"] = users_json(question, row, label);
  json["labels"] = view::accessible_labels(spec);
  json["largestContainer"] = question.amounts(spec.maximum_allocation.value);
  if (const auto part = row.partitions.find(label);
      spec.is_leaf() && part != row.partitions.end()) {
    json["masters"]["used"] = question.amounts(part->second.usage.masters);
    json["masters"]["limit"] = question.amounts(part->second.master_limit);
  }
  return json;
}

}  // namespace heddle::web::ui
