#pragma once

#include "model/fault.h"
#include "model/ids.h"
#include "model/resources.h"
#include "protocol/records.pb.h"

// Between the model and the wire. write() fills a message in place, so that a reply is built
// without copies: write(id, *container.mutable_id()). The model's states have the numbers of their
// wire enums, so a static_cast converts those.
namespace heddle::protocol {

ApplicationId read(const proto::ApplicationId& id);
AttemptId read(const proto::ApplicationAttemptId& id);
ContainerId read(const proto::ContainerId& id);
NodeId read(const proto::NodeId& id);

void write(const ApplicationId& id, proto::ApplicationId& out);
void write(const AttemptId& id, proto::ApplicationAttemptId& out);
void write(const ContainerId& id, proto::ContainerId& out);
void write(const NodeId& id, proto::NodeId& out);

// What to do with some amount of a type that the cluster does not have.
enum class UnknownTypes {
  kRefuse,  // in a request, which could not be met
  kIgnore,  // in what a node offers
};

// Converts to the units of `types`. An amount that is negative or past kMaxResourceAmount is a
// kInvalidResourceRequest.
Outcome<Resources> read(const proto::Resource& resource, const ResourceTypes& types,
                        UnknownTypes unknown = UnknownTypes::kRefuse);

void write(const Resources& resources, const ResourceTypes& types, proto::Resource& out);
void write(const ResourceType& type, proto::ResourceTypeInfo& out);

}  // namespace heddle::protocol
