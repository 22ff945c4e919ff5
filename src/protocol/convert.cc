#include "protocol/convert.h"

#include <algorithm>
#include <limits>

namespace heddle::protocol {
namespace {

Outcome<std::int64_t> checked_amount(std::int64_t value, std::string_view units,
                                     const ResourceType& type) {
  if (value < 0) {
    return refuse(FaultKind::kInvalidResourceRequest,
                  "Invalid resource request: {} is {}, and cannot be negative", type.name, value);
  }
  const auto amount = units == type.units ? value : convert_units(value, units, type.units);
  if (!amount || *amount > kMaxResourceAmount) {
    return refuse(FaultKind::kInvalidResourceRequest,
                  "Invalid resource request: {}{:.16} of {} is too large, or in unknown units",
                  value, units, type.name);
  }
  return *amount;
}

}  // namespace

ApplicationId read(const proto::ApplicationId& id) { return {id.cluster_timestamp(), id.id()}; }

AttemptId read(const proto::ApplicationAttemptId& id) {
  return {read(id.application_id()), id.attempt_id()};
}

ContainerId read(const proto::ContainerId& id) { return {read(id.app_attempt_id()), id.id()}; }

NodeId read(const proto::NodeId& id) { return {id.host(), id.port()}; }

void write(const ApplicationId& id, proto::ApplicationId& out) {
  out.set_id(id.number);
  out.set_cluster_timestamp(id.cluster_timestamp);
}

void write(const AttemptId& id, proto::ApplicationAttemptId& out) {
  write(id.application, *out.mutable_application_id());
  out.set_attempt_id(id.number);
}

void write(const ContainerId& id, proto::ContainerId& out) {
  write(id.attempt, *out.mutable_app_attempt_id());
  out.set_id(id.number);
}

void write(const NodeId& id, proto::NodeId& out) {
  out.set_host(id.host);
  out.set_port(id.port);
}

Outcome<Resources> read(const proto::Resource& resource, const ResourceTypes& types,
                        UnknownTypes unknown) {
  Resources resources;
  resources[kMemory] =
      HEDDLE_TRY(checked_amount(resource.memory(), types[kMemory].units, types[kMemory]));
  resources[kVcores] =
      HEDDLE_TRY(checked_amount(resource.virtual_cores(), types[kVcores].units, types[kVcores]));
  for (const auto& entry : resource.resource_value_map()) {
    const auto type = types.find(entry.key());
    if (type && *type > kVcores) {
      resources[*type] = HEDDLE_TRY(checked_amount(entry.value(), entry.units(), types[*type]));
    } else if (!type && entry.value() != 0 && unknown == UnknownTypes::kRefuse) {
      return refuse(FaultKind::kInvalidResourceRequest,
                    "Invalid resource request: the cluster has no resource type '{:.100}'; see "
                    "yarn.resource-types",
                    entry.key());
    }
  }
  return resources;
}

void write(const Resources& resources, const ResourceTypes& types, proto::Resource& out) {
  using Vcores = std::numeric_limits<std::int32_t>;
  out.set_memory(resources.memory_mb());
  out.set_virtual_cores(static_cast<std::int32_t>(
      std::clamp<std::int64_t>(resources.vcores(), Vcores::min(), Vcores::max())));
  out.clear_resource_value_map();
  for (std::size_t type = kVcores + 1; type < types.size(); ++type) {
    auto& entry = *out.add_resource_value_map();
    entry.set_key(types[type].name);
    entry.set_value(resources[type]);
    entry.set_units(types[type].units);
    entry.set_type(proto::COUNTABLE);
  }
}

void write(const ResourceType& type, proto::ResourceTypeInfo& out) {
  out.set_name(type.name);
  out.set_units(type.units);
  out.set_type(proto::COUNTABLE);
}

}  // namespace heddle::protocol
