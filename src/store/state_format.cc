#include "store/state_format.h"

#include <utility>

#include "base/text.h"
#include "protocol/convert.h"
#include "store/launch_details.h"
#include "store/memos.h"
#include "store/state.pb.h"

namespace heddle::store {
namespace {

using Amounts = google::protobuf::RepeatedPtrField<proto::ResourceInformation>;

constexpr std::string_view kErasKey = "cluster/eras";
constexpr std::string_view kApplicationKind = "application/";
constexpr std::string_view kLaunchKind = "launch/";
constexpr std::string_view kNodeKind = "node/";
constexpr std::string_view kMemoKind = "memo/";

std::vector<std::string> texts_of(const auto& repeated) {
  return {repeated.begin(), repeated.end()};
}

void put_texts(const std::vector<std::string>& texts, auto* out) {
  out->Assign(texts.begin(), texts.end());
}

template <class T>
std::optional<T> given(bool is_given, T value) {
  return is_given ? std::optional(std::move(value)) : std::nullopt;
}

template <class State>
Result<State> read_enum(std::int32_t number, State first, State last) {
  if (number < std::to_underlying(first) || number > std::to_underlying(last)) {
    return fail("{} is no state", number);
  }
  return static_cast<State>(number);
}

// Sums, which may be past the limit on one size.
void put_sums(const Resources& sums, const ResourceTypes& types, Amounts& out) {
  for (std::size_t type = 0; type < types.size(); ++type) {
    if (sums[type] != 0) {
      proto::ResourceInformation& amount = *out.Add();
      amount.set_key(types[type].name);
      amount.set_value(sums[type]);
    }
  }
}

Resources get_sums(const Amounts& amounts, const ResourceTypes& types) {
  Resources sums;
  for (const proto::ResourceInformation& amount : amounts) {
    if (const auto type = types.find(amount.key())) {
      sums[*type] = amount.value();
    }
  }
  return sums;
}

Result<Resources> get_size(const proto::Resource& size, const ResourceTypes& types) {
  const Outcome<Resources> read = protocol::read(size, types, protocol::UnknownTypes::kIgnore);
  return read ? Result<Resources>(*read) : fail("{}", read.error().message);
}

void put(const cluster::NodeAddress& address, stored::Address& out) {
  protocol::write(address.id, *out.mutable_id());
  out.set_http_port(address.http_port);
  out.set_rack(address.rack);
}

cluster::NodeAddress get(const stored::Address& address) {
  const NodeId id = protocol::read(address.id());
  return {.id = id,
          .http_port = address.http_port(),
          .rack = address.rack(),
          .rpc_address = to_string(id),
          .http_address = to_string(NodeId{id.host, address.http_port()})};
}

void put(const Acl& acl, stored::Acl& out) {
  out.set_everyone(acl.everyone);
  put_texts(acl.users, out.mutable_users());
  put_texts(acl.groups, out.mutable_groups());
}

Acl get(const stored::Acl& acl) {
  return {acl.everyone(), texts_of(acl.users()), texts_of(acl.groups())};
}

void put(const cluster::Submission& submission, stored::Submission& out) {
  protocol::write(submission.id, *out.mutable_id());
  out.set_name(submission.name);
  out.set_type(submission.type);
  out.set_queue(submission.queue);
  put_texts(submission.tags, out.mutable_tags());
  if (submission.priority) {
    out.set_priority(*submission.priority);
  }
  if (submission.label) {
    out.set_label(*submission.label);
  }
  out.set_attempts(submission.attempts);
  if (submission.failure_window) {
    out.set_failure_window(submission.failure_window->count());
  }
  out.set_keeps_containers(submission.keeps_containers);
  put(submission.view_acl, *out.mutable_view_acl());
  put(submission.modify_acl, *out.mutable_modify_acl());
  out.set_keeps_all_files(submission.keeps.all);
  out.set_keeps_failed_files(submission.keeps.failed);
  out.set_keeps_master_files(submission.keeps.master);
}

cluster::Submission get(const stored::Submission& in) {
  return {.id = protocol::read(in.id()),
          .name = in.name(),
          .type = in.type(),
          .queue = in.queue(),
          .tags = texts_of(in.tags()),
          .priority = given(in.has_priority(), in.priority()),
          .label = given(in.has_label(), in.label()),
          .attempts = in.attempts(),
          .failure_window = given(in.has_failure_window(), Duration(in.failure_window())),
          .keeps_containers = in.keeps_containers(),
          .view_acl = get(in.view_acl()),
          .modify_acl = get(in.modify_acl()),
          .keeps = {in.keeps_all_files(), in.keeps_failed_files(), in.keeps_master_files()}};
}

void put(const cluster::Attempt& attempt, stored::Attempt& out) {
  out.set_number(attempt.id.number);
  out.set_state(std::to_underlying(attempt.state));
  out.set_started(epoch_ms(attempt.started));
  out.set_finished(epoch_ms(attempt.finished));
  out.set_diagnostics(attempt.diagnostics);
  if (attempt.master) {
    out.set_master_number(attempt.master->number);
    put(*attempt.master->node, *out.mutable_master_node());
  }
  out.set_host(attempt.registration.host);
  out.set_rpc_port(attempt.registration.rpc_port);
  out.set_tracking_url(attempt.registration.tracking_url);
  out.set_counts_as_failure(attempt.counts_as_failure);
}

Result<cluster::Attempt> get(const stored::Attempt& in, const ApplicationId& application) {
  cluster::Attempt attempt{
      .id = {application, in.number()},
      .state = HEDDLE_TRY(read_enum(in.state(), AttemptState::kScheduled, AttemptState::kKilled)),
      .started = from_epoch_ms(in.started()),
      .finished = from_epoch_ms(in.finished()),
      .diagnostics = in.diagnostics(),
      .registration = {in.host(), in.rpc_port(), in.tracking_url()},
      .counts_as_failure = in.counts_as_failure()};
  if (in.has_master_node()) {
    attempt.master = {in.master_number(),
                      std::make_shared<const cluster::NodeAddress>(get(in.master_node()))};
  }
  return attempt;
}

void put(const cluster::KeptFiles& kept, stored::KeptFiles& out) {
  put_texts(kept.notes(), out.mutable_notes());
  out.set_has_more_notes(kept.has_more_notes());
  for (const NodeId& node : kept.nodes()) {
    protocol::write(node, *out.add_nodes());
  }
  out.set_may_be_anywhere(kept.may_be_anywhere());
}

cluster::KeptFiles get(const stored::KeptFiles& in) {
  absl::btree_set<NodeId> nodes;
  for (const proto::NodeId& node : in.nodes()) {
    nodes.insert(protocol::read(node));
  }
  return {texts_of(in.notes()), in.has_more_notes(), std::move(nodes), in.may_be_anywhere()};
}

stored::Application to_message(const cluster::StoredApplication& application,
                               const ResourceTypes& types) {
  stored::Application out;
  put(application.submission, *out.mutable_submission());
  out.set_user(application.user);
  out.set_is_unmanaged(application.is_unmanaged);
  out.set_state(std::to_underlying(application.state));
  out.set_final_status(std::to_underlying(application.final_status));
  out.set_diagnostics(application.diagnostics);
  out.set_submitted(epoch_ms(application.submitted));
  out.set_launched(epoch_ms(application.launched));
  out.set_finished(epoch_ms(application.finished));
  if (application.expires) {
    out.set_expires(epoch_ms(*application.expires));
  }
  put_sums(application.resource_seconds, types, *out.mutable_resource_seconds());
  stored::Losses& losses = *out.mutable_preempted();
  put_sums(application.preempted.size, types, *losses.mutable_size());
  losses.set_containers(application.preempted.containers);
  losses.set_masters(application.preempted.masters);
  put_sums(application.preempted.resource_seconds, types, *losses.mutable_resource_seconds());
  put(application.kept, *out.mutable_kept());
  out.set_logs(std::to_underlying(application.logs));
  if (application.master_label) {
    out.set_master_label(*application.master_label);
  }
  for (const cluster::Attempt& attempt : application.attempts) {
    put(attempt, *out.add_attempts());
  }
  return out;
}

Result<cluster::StoredApplication> from_message(const stored::Application& in,
                                                const ResourceTypes& types) {
  const stored::Losses& losses = in.preempted();
  cluster::StoredApplication application{
      .submission = get(in.submission()),
      .user = in.user(),
      .is_unmanaged = in.is_unmanaged(),
      .state =
          HEDDLE_TRY(read_enum(in.state(), ApplicationState::kAccepted, ApplicationState::kKilled)),
      .final_status =
          HEDDLE_TRY(read_enum(in.final_status(), FinalStatus::kUndefined, FinalStatus::kEnded)),
      .diagnostics = in.diagnostics(),
      .submitted = from_epoch_ms(in.submitted()),
      .launched = from_epoch_ms(in.launched()),
      .finished = from_epoch_ms(in.finished()),
      .expires = given(in.has_expires(), from_epoch_ms(in.expires())),
      .resource_seconds = get_sums(in.resource_seconds(), types),
      .preempted = {get_sums(losses.size(), types), losses.containers(), losses.masters(),
                    get_sums(losses.resource_seconds(), types)},
      .kept = get(in.kept()),
      .logs =
          HEDDLE_TRY(read_enum(in.logs(), LogStatus::kDisabled, LogStatus::kRunningWithFailure)),
      .master_label = given(in.has_master_label(), in.master_label())};
  for (const stored::Attempt& attempt : in.attempts()) {
    application.attempts.push_back(HEDDLE_TRY(get(attempt, application.submission.id)));
  }
  return application;
}

// A master's rows differ only in their places.
stored::Launch to_message(const cluster::StoredLaunch& launch, const ResourceTypes& types) {
  stored::Launch out;
  if (!launch.master_rows.empty()) {
    protocol::write(launch.master_rows.front().size, types, *out.mutable_master_size());
    out.set_master_label(launch.master_rows.front().label.value_or(""));
  }
  for (const scheduler::AskRow& row : launch.master_rows) {
    stored::Launch::Place& place = *out.add_master_places();
    place.set_name(row.place);
    place.set_relax_locality(row.relax_locality);
  }
  const auto& [master, log_aggregation, keep] = *launch.details;
  *out.mutable_master() = master;
  if (log_aggregation) {
    *out.mutable_log_aggregation() = *log_aggregation;
  }
  put_texts(keep.tags, out.mutable_keep_tags());
  if (keep.command) {
    out.set_keep_command(keep.command->count());
  }
  return out;
}

Result<cluster::StoredLaunch> from_message(const stored::Launch& in, const ResourceTypes& types) {
  cluster::StoredLaunch launch;
  const Resources size = HEDDLE_TRY(get_size(in.master_size(), types));
  for (const stored::Launch::Place& place : in.master_places()) {
    launch.master_rows.push_back({.place = place.name(),
                                  .size = size,
                                  .count = 1,
                                  .relax_locality = place.relax_locality(),
                                  .label = in.master_label(),
                                  .is_for_master = true});
  }
  launch.details = std::make_shared<const cluster::LaunchDetails>(cluster::LaunchDetails{
      .master = in.master(),
      .log_aggregation = given(in.has_log_aggregation(), in.log_aggregation()),
      .keep = {texts_of(in.keep_tags()),
               given(in.has_keep_command(), Duration(in.keep_command()))}});
  return launch;
}

stored::Node to_message(const cluster::StoredNode& node, const ResourceTypes& types) {
  stored::Node out;
  put(node.address, *out.mutable_address());
  put_texts(node.addresses, out.mutable_addresses());
  if (node.given_size) {
    protocol::write(*node.given_size, types, *out.mutable_given_size());
  }
  if (node.overcommit_end) {
    out.set_overcommit_end(epoch_ms(*node.overcommit_end));
  }
  if (node.drain) {
    out.set_drain_since(epoch_ms(node.drain->since));
    out.set_drain_timeout(node.drain->timeout.count());
  }
  return out;
}

Result<cluster::StoredNode> from_message(const stored::Node& in, const ResourceTypes& types) {
  const cluster::StoredNode::Drain drain{from_epoch_ms(in.drain_since()),
                                         Duration(in.drain_timeout())};
  const Resources size = HEDDLE_TRY(get_size(in.given_size(), types));
  return cluster::StoredNode{
      .address = get(in.address()),
      .addresses = texts_of(in.addresses()),
      .given_size = given(in.has_given_size(), size),
      .overcommit_end = given(in.has_overcommit_end(), from_epoch_ms(in.overcommit_end())),
      .drain = given(in.has_drain_since(), drain)};
}

stored::Eras to_message(const cluster::Eras& eras) {
  stored::Eras out;
  out.set_epoch(eras.epoch);
  for (const cluster::Era& era : eras.recent) {
    stored::Eras::Era& written = *out.add_recent();
    written.set_timestamp(era.timestamp);
    for (const auto& [first, last] : era.forgotten) {
      written.add_forgotten(first);
      written.add_forgotten(last);
    }
  }
  return out;
}

Result<cluster::Eras> from_message(const stored::Eras& in, const ResourceTypes& /*types*/) {
  cluster::Eras eras{.epoch = in.epoch()};
  for (const stored::Eras::Era& era : in.recent()) {
    cluster::Era& read = eras.recent.emplace_back(cluster::Era{.timestamp = era.timestamp()});
    for (int index = 0; index + 1 < era.forgotten_size(); index += 2) {
      read.forgotten[era.forgotten(index)] = era.forgotten(index + 1);
    }
  }
  return eras;
}

template <class Id, class Value>
void add_changes(std::string_view kind, const std::map<Id, std::optional<Value>>& changes,
                 const ResourceTypes& types, Batch& batch) {
  for (const auto& [id, value] : changes) {
    std::optional<Record>& record = batch[std::string(kind) + to_string(id)];
    record.reset();
    if (value) {
      record = {kFormat, to_message(*value, types).SerializeAsString()};
    }
  }
}

template <class Message>
auto parse_as(const Record& record, const ResourceTypes& types)
    -> decltype(from_message(Message(), types)) {
  Message message;
  if (!message.ParseFromString(record.bytes)) {
    return fail("it cannot be parsed");
  }
  return from_message(message, types);
}

Result<> read_record(std::string_view key, const Record& record, const ResourceTypes& types,
                     cluster::StoredState& state) {
  const auto id = parse_application_id(key.substr(key.find('/') + 1));
  if (key == kErasKey) {
    state.eras = HEDDLE_TRY(parse_as<stored::Eras>(record, types));
  } else if (key.starts_with(kApplicationKind) && id) {
    state.applications[*id] = HEDDLE_TRY(parse_as<stored::Application>(record, types));
  } else if (key.starts_with(kLaunchKind) && id) {
    state.launches[*id] = HEDDLE_TRY(parse_as<stored::Launch>(record, types));
  } else if (key.starts_with(kNodeKind)) {
    const cluster::StoredNode node = HEDDLE_TRY(parse_as<stored::Node>(record, types));
    state.nodes[node.address.id] = node;
  } else if (!key.starts_with(kMemoKind)) {
    return fail("this Heddle knows no such kind");
  }
  return {};
}

Result<> check_whole(const cluster::StoredState& state) {
  if (state.eras.recent.empty() && !state.applications.empty()) {
    return fail("the record {} is missing", kErasKey);
  }
  for (const auto& [id, application] : state.applications) {
    if (application.is_live() && !state.launches.contains(id)) {
      return fail("the record {}{} is missing", kLaunchKind, to_string(id));
    }
  }
  return {};
}

}  // namespace

void add_to_batch(const cluster::Write& write, const ResourceTypes& types, Batch& batch) {
  if (write.eras) {
    batch[std::string(kErasKey)] = {kFormat, to_message(*write.eras).SerializeAsString()};
  }
  add_changes(kApplicationKind, write.applications, types, batch);
  add_changes(kLaunchKind, write.launches, types, batch);
  add_changes(kNodeKind, write.nodes, types, batch);
  for (const auto& [name, bytes] : write.memos) {
    batch[std::string(kMemoKind) + name] = {kFormat, bytes};
  }
}

Result<std::map<std::string, std::string>> read_memos(const Records& records) {
  std::map<std::string, std::string> memos;
  for (const auto& [key, record] : records) {
    if (record.format > kFormat) {
      return fail(
          "the record {} has format {}, from a later Heddle; this one reads up to format {}",
          printable(key), record.format, kFormat);
    }
    if (key.starts_with(kMemoKind)) {
      memos.emplace(key.substr(kMemoKind.size()), record.bytes);
    }
  }
  return memos;
}

Result<cluster::StoredState> read_state(const Records& records, const ResourceTypes& types) {
  cluster::StoredState state{.memos = HEDDLE_TRY(read_memos(records))};
  for (const auto& [key, record] : records) {
    if (const Result<> read = read_record(key, record, types, state); !read) {
      return fail("the record {} is damaged: {}", printable(key), read.error().message);
    }
  }
  HEDDLE_TRY(check_whole(state));
  return state;
}

Batch forget_work(const Records& records) {
  Batch batch;
  for (const auto& [key, record] : records) {
    const auto is_it = [&key](const char* memo) { return key == std::string(kMemoKind) + memo; };
    if (!is_it(kQueueEditsMemo) && !is_it(kLabelsMemo) && !is_it(kFirstLabelsMemo)) {
      batch[key].reset();
    }
  }
  return batch;
}

}  // namespace heddle::store
