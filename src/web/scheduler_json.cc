#include "web/scheduler_json.h"

#include <limits>

#include "web/cluster_json.h"

namespace heddle::web {
namespace {

// One queue, without its children.
class QueueJson {
 public:
  QueueJson(const view::Snapshot& snapshot, std::size_t index)
      : types_(snapshot.plan().resource_types),
        spec_(snapshot.plan().queues[index]),
        row_(snapshot.queue(index)),
        shares_(snapshot.shares(index)) {}

  [[nodiscard]] Json make() const {
    Json json = shares();
    add_settings(json);
    json["capacities"]["queueCapacitiesByPartition"].push_back(capacities());
    if (!spec_.parent) {
      json["type"] = "capacityScheduler";
      json["queueCapacityVectorInfo"] = capacity_vector();
    }
    add_usage(json);
    if (spec_.is_leaf()) {
      add_leaf(json);
    }
    return json;
  }

 private:
  [[nodiscard]] Json resource(const Resources& resources) const {
    return resource_json(resources, types_);
  }

  [[nodiscard]] Json shares() const {
    Json json;
    json["capacity"] = percent_of(shares_.capacity);
    json["usedCapacity"] = percent_of(shares_.used);
    json["maxCapacity"] = percent_of(shares_.maximum);
    json["absoluteCapacity"] = percent_of(shares_.absolute_capacity);
    json["absoluteUsedCapacity"] = percent_of(shares_.absolute_used);
    json["absoluteMaxCapacity"] = percent_of(shares_.absolute_maximum);
    json["weight"] = -1.0;
    json["normalizedWeight"] = 0.0;
    return json;
  }

  [[nodiscard]] Json capacity_vector() const {
    const std::string share = to_text(percent_of(shares_.capacity)) + "%";
    Json json;
    std::string written;
    for (std::size_t type = 0; type < types_.size(); ++type) {
      written += fmt::format("{}{}={}", type == 0 ? "[" : ",", types_[type].name, share);
      json["capacityVectorEntries"].push_back(
          {{"resourceName", types_[type].name}, {"resourceValue", share}});
    }
    json["configuredCapacityVector"] = written + "]";
    return json;
  }

  [[nodiscard]] Json capacities() const {
    Json json = shares();
    json["partitionName"] = "";
    json["queueCapacityVectorInfo"] = capacity_vector();
    json["maxAMLimitPercentage"] =
        spec_.is_leaf()
            ? percent_of(spec_.unlabelled.master_share.value.value_or(Ratio::whole(-1)).to_double())
            : 0.0;
    json["configuredMinResource"] = json["configuredMaxResource"] = resource({});
    json["effectiveMinResource"] = resource(row_.guarantee);
    json["effectiveMaxResource"] = resource(row_.maximum);
    return json;
  }

  void add_settings(Json& json) const {
    json["queueName"] = spec_.name;
    json["queuePath"] = spec_.path;
    json["queueType"] = spec_.is_leaf() ? "leaf" : "parent";
    json["state"] = spec_.stopped ? "STOPPED" : "RUNNING";
    json["orderingPolicyInfo"] = spec_.is_leaf() ? "fifo" : "utilization";
    json["maximumAllocation"] = resource(spec_.maximum_allocation.value);
    for (const auto& [type, acl] : {std::pair{"ADMINISTER_QUEUE", to_string(spec_.administer_acl)},
                                    std::pair{"APPLICATION_MAX_PRIORITY", std::string("*")},
                                    std::pair{"SUBMIT_APP", to_string(spec_.submit_acl)}}) {
      json["queueAcls"]["queueAcl"].push_back({{"accessType", type}, {"accessControlList", acl}});
    }

    json["mode"] = "percentage";
    json["creationMethod"] = "static";
    json["autoCreationEligibility"] = "off";
    json["queuePriority"] = 0;
    json["maxParallelApps"] = std::numeric_limits<std::int32_t>::max();
    json["nodeLabels"].push_back("*");
    for (const char* name :
         {"isAbsoluteResource", "hideReservationQueues", "autoCreateChildQueueEnabled"}) {
      json[name] = false;
    }
    for (const char* name :
         {"leafQueueTemplate", "autoQueueTemplateProperties", "autoQueueParentTemplateProperties",
          "autoQueueLeafTemplateProperties"}) {
      json[name] = Json::object();
    }
  }

  void add_usage(Json& json) const {
    const Usage& usage = row_.usage;
    json["numApplications"] = row_.applications.pending + row_.applications.running;
    json["allocatedContainers"] = usage.containers;
    json["reservedContainers"] = usage.reserved_containers;
    json["pendingContainers"] = usage.pending_containers;
    json["resourcesUsed"] = resource(usage.used);
    json["minEffectiveCapacity"] = resource(row_.guarantee);
    json["maxEffectiveCapacity"] = resource(row_.maximum);

    Json amounts;
    amounts["used"] = resource(usage.used);
    amounts["reserved"] = resource(usage.reserved);
    amounts["pending"] = resource(usage.pending);
    if (spec_.is_leaf()) {
      amounts["amUsed"] = json["usedAMResource"] = resource(usage.masters);
      amounts["amLimit"] = json["AMResourceLimit"] = resource(row_.master_limit);
    }
    json["resources"] = usage_by_partition(std::move(amounts));
  }

  void add_leaf(Json& json) const {
    std::int64_t active = 0;
    std::int64_t pending = 0;
    json["users"] = Json::object();
    for (const view::UserRow& row : row_.users) {
      json["users"]["user"].push_back(user(row));
      active += row.active_applications;
      pending += row.pending_applications;
    }
    json["type"] = "capacitySchedulerLeafQueueInfo";
    json["numActiveApplications"] = active;
    json["numPendingApplications"] = pending;
    json["numContainers"] = row_.usage.containers;
    json["maxApplications"] = json["maxApplicationsPerUser"] = spec_.maximum_applications.value;
    json["userLimit"] = 100.0;
    json["userLimitFactor"] = spec_.user_limit_factor.value.value_or(Ratio::whole(-1)).to_double();
    json["configuredMaxAMResourceLimit"] =
        spec_.unlabelled.master_share.value.value_or(Ratio::whole(-1)).to_double();
    json["defaultPriority"] = spec_.default_priority;
    json["preemptionDisabled"] = json["intraQueuePreemptionDisabled"] = true;
    json["isAutoCreatedLeafQueue"] = false;
    json["maxApplicationLifetime"] = json["defaultApplicationLifetime"] = -1;
  }

  [[nodiscard]] Json user(const view::UserRow& row) const {
    Json json;
    json["username"] = row.name;
    json["resourcesUsed"] = resource(row.used);
    json["AMResourceUsed"] = resource(row.masters);
    json["userResourceLimit"] = resource(row.limit);
    json["resources"] =
        usage_by_partition({{"used", resource(row.used)}, {"amUsed", resource(row.masters)}});
    json["numActiveApplications"] = row.active_applications;
    json["numPendingApplications"] = row.pending_applications;
    json["userWeight"] = 1.0;
    json["isActive"] = row.is_asking;
    return json;
  }

  const ResourceTypes& types_;
  const QueueSpec& spec_;
  const view::QueueRow& row_;
  view::QueueShares shares_;
};

// Walks the tree depth first, one step for each call.
class QueueTreeWriter {
 public:
  explicit QueueTreeWriter(std::shared_ptr<const view::Snapshot> snapshot)
      : snapshot_(std::move(snapshot)) {}

  bool operator()(std::string& out) {
    if (open_.empty()) {
      out += R"({"scheduler":{"schedulerInfo":)";
      write_queue(view::Snapshot::kRoot, out);
    } else if (Parent& parent = open_.back(); parent.written < parent.spec->children.size()) {
      out += parent.written == 0 ? "" : ",";
      write_queue(parent.spec->children[parent.written++], out);
    } else {
      out += "]}}";
      open_.pop_back();
    }
    out += open_.empty() ? "}}" : "";
    return !open_.empty();
  }

 private:
  struct Parent {
    const QueueSpec* spec = nullptr;
    std::size_t written = 0;
  };

  void write_queue(std::size_t index, std::string& out) {
    out += to_text(QueueJson(*snapshot_, index).make());
    if (const QueueSpec& spec = snapshot_->plan().queues[index]; !spec.is_leaf()) {
      out.pop_back();  // the closing brace
      out += R"(,"queues":{"queue":[)";
      open_.push_back({&spec});
    }
  }

  std::shared_ptr<const view::Snapshot> snapshot_;
  std::vector<Parent> open_;
};

}  // namespace

Response scheduler_response(std::shared_ptr<const view::Snapshot> snapshot) {
  return {.more = QueueTreeWriter(std::move(snapshot))};
}

}  // namespace heddle::web
