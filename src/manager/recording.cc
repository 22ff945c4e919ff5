#include "manager/recording.h"

#include <chrono>
#include <iterator>

#include "manager/acts.h"
#include "manager/ask_owner.h"
#include "protocol/heddle.pb.h"
#include "protocol/methods.h"
#include "sim/sls.h"

namespace heddle::manager {
namespace {

constexpr Duration kRecordingPatience = std::chrono::seconds(30);
constexpr std::size_t kMostUnfetchedEvents = 2'000'000;
constexpr std::int64_t kMostOpenTasks = 5'000'000;
constexpr std::size_t kMostBytesInAPart = 4 << 20;

std::vector<sim::Machine> machines_of(const cluster::Cluster& cluster) {
  std::vector<NodeId> ids = cluster.present_nodes(NodeState::kRunning);
  std::ranges::sort(ids);
  std::vector<sim::Machine> machines;
  machines.reserve(ids.size());
  for (const NodeId& id : ids) {
    const cluster::NodeStatus& node = cluster.find(id)->status;
    machines.push_back({id.host, node.address->rack, node.capacity, node.label});
  }
  return machines;
}

}  // namespace

void Recording::note(std::vector<cluster::TraceEvent> events, Instant now) {
  if (events.empty()) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (is_on_ &&
      (now > last_fetched_ + kRecordingPatience || events_.size() > kMostUnfetchedEvents)) {
    end_tracing();
    events_ = {};
  }
  if (is_on_) {
    std::ranges::move(events, std::back_inserter(events_));
  }
}

// With the lock held.
void Recording::end_tracing() {
  is_on_ = false;
  owner_.post([](cluster::Cluster& cluster) { cluster.set_tracing(false); });
}

Outcome<Recording::Part> Recording::begin() {
  {
    const std::scoped_lock lock(mutex_);
    if (is_on_ && steady_now() < last_fetched_ + kRecordingPatience) {
      return refuse(FaultKind::kRefused, "Another recording is under way");
    }
    is_on_ = true;
    last_fetched_ = steady_now();
    events_ = {};
  }
  const auto [start, machines, labels] = ask_owner(owner_, [](cluster::Cluster& cluster) {
    cluster.set_tracing(true);
    return std::tuple(cluster.now().timestamp, machines_of(cluster), cluster.labels().is_exclusive);
  });
  // A caller from before a restart must not pass for this one.
  id_ = std::max(id_ + 1, epoch_ms(start));
  recorder_.emplace(start);
  unsent_ = to_sls(machines, labels, types_);
  sent_ = 0;
  return next_part();
}

Outcome<std::vector<cluster::TraceEvent>> Recording::take_events(std::int64_t id) {
  const std::scoped_lock lock(mutex_);
  if (id != id_ || !is_on_) {
    return refuse(
        FaultKind::kRefused,
        "The manager has ended the recording: it restarted, or it was not fetched in time");
  }
  if (recorder_->size() > kMostOpenTasks) {
    end_tracing();
    recorder_.reset();
    return refuse(FaultKind::kRefused,
                  "A recording may hold {} containers of unfinished applications", kMostOpenTasks);
  }
  last_fetched_ = steady_now();
  return std::exchange(events_, {});
}

Outcome<Recording::Part> Recording::fetch(std::int64_t id, bool finishes) {
  if (id == id_ && sent_ < unsent_.size()) {
    return next_part();
  }
  for (const cluster::TraceEvent& event : HEDDLE_TRY(take_events(id))) {
    recorder_->note(event);
  }
  if (finishes) {
    recorder_->finish(wall_now());
    const std::scoped_lock lock(mutex_);
    end_tracing();
  }
  unsent_ = {};
  sent_ = 0;
  for (const sim::Job& job : recorder_->take_jobs()) {
    unsent_ += to_sls(job, types_);
  }
  return next_part();
}

Recording::Part Recording::next_part() {
  std::string text = unsent_.substr(sent_, kMostBytesInAPart);
  sent_ += text.size();
  return {id_, std::move(text), sent_ < unsent_.size()};
}

void add_record_call(rpc::Service& service, const Context& context, Recording& recording) {
  service.add(protocol::kRecord, [&context, &recording](const rpc::Caller& caller,
                                                        const proto::RecordRequest& request,
                                                        rpc::Reply reply) {
    if (turn_down(check_administrator(context, actor_of(caller)), reply)) {
      return;
    }
    Outcome<Recording::Part> part =
        request.has_id() ? recording.fetch(request.id(), request.finish()) : recording.begin();
    if (!request.has_id()) {
      access::audit_outcome(admin_act(actor_of(caller), "recordWorkload"), part);
    }
    if (!turn_down(part, reply)) {
      proto::RecordResponse response;
      response.set_id(part->id);
      response.set_text(std::move(part->text));
      response.set_has_more(part->has_more);
      reply.send(response);
    }
  });
}

}  // namespace heddle::manager
