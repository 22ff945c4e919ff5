#pragma once

#include <cstddef>
#include <string>

#include "cluster/cluster.h"
#include "protocol/client.pb.h"
#include "view/filter.h"
#include "view/snapshot.h"
#include "web/tracking.h"

// From the view's rows to the reports of the client protocol.
namespace heddle::manager {

// What a report needs beside its row.
struct ReportContext {
  const ResourceTypes& types;
  const web::PublicAddresses& addresses;
  Timestamp now;
};

// One who may not view the application learns only that it exists, and its state.
void write_application(const view::ApplicationRow& row, bool may_view, view::Fullness shares,
                       const ReportContext& context, proto::ApplicationReport& out);
void write_application(const view::Snapshot& snapshot, const view::ApplicationRow& row,
                       const view::Viewer& viewer, const ReportContext& context,
                       proto::ApplicationReport& out);

void write_attempt(const view::ApplicationRow& application, const view::AttemptRow& row,
                   const ReportContext& context, proto::ApplicationAttemptReport& out);
void write_container(const cluster::ContainerInfo& container, const std::string& user,
                     const ResourceTypes& types, proto::ContainerReport& out);
void write_node(const view::NodeRow& row, const ResourceTypes& types, proto::NodeReport& out);
void write_vitals(const view::Vitals& vitals, proto::NodeReport& out);
void write_metrics(const view::NodeCounts& nodes, proto::YarnClusterMetrics& out);

// With its descendants, `levels` deep.
void write_queue(const view::Snapshot& snapshot, std::size_t queue, std::size_t levels,
                 proto::QueueInfo& out);

}  // namespace heddle::manager
