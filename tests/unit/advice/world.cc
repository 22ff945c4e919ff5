#include "advice/world.h"

#include <fstream>

#include "config/xml_writer.h"

namespace heddle::advice {
namespace {

using namespace std::chrono_literals;

std::filesystem::path scratch_folder() {
  std::string name = std::filesystem::temp_directory_path() / "heddle-world-XXXXXX";
  return ::mkdtemp(name.data());
}

Keys with_full_names(const Keys& keys) {
  Keys full;
  for (const auto& [key, value] : keys) {
    const bool is_full = key.starts_with("yarn.") || key.starts_with("allocations.");
    full[is_full ? key : config::global_key(key)] = value;
  }
  return full;
}

// A queue may be declared again and again, so each element gets declarations of its own.
std::string element_xml(const std::string& key, const std::string& value) {
  std::vector<std::string> parts = split_path(key);
  std::string xml = fmt::format("<{0}>{1}</{0}>", parts.back(), value);
  for (std::size_t part = parts.size() - 2; part > 1; --part) {
    xml = fmt::format("<{0} name='{1}'>{2}</{0}>", parts[1], parts[part], xml);
  }
  return xml + "\n";
}

std::shared_ptr<const QueuePlan> first_plan(config::Site& site) {
  auto plan = config::read_queue_plan(site);
  EXPECT_THAT(config::problems_of(site), testing::IsEmpty());
  return std::make_shared<const QueuePlan>(std::move(plan).value());
}

}  // namespace

World::World(const Keys& keys, const std::map<std::string, bool>& labels)
    : folder_(scratch_folder()),
      keys_(with_full_names(keys)),
      site_(write_site()),
      configured_(first_plan(site_)),
      cluster_(cluster::Settings{.startup_wait = 1h, .labels_enabled = true}.without_expiry(),
               configured_, now_) {
  cluster_.set_labels({.is_exclusive = labels});
}

World::~World() { std::filesystem::remove_all(folder_); }

config::Site World::write_site() const {
  config::Site::Pairs properties;
  std::string elements;
  for (const auto& [key, value] : keys_) {
    if (key.starts_with("allocations.")) {
      elements += element_xml(key, value);
    } else {
      properties.emplace_back(key, value);
    }
  }
  std::ofstream(folder_ / "capacity-scheduler.xml") << config::to_xml(properties);
  std::ofstream(folder_ / "fair-scheduler.xml") << "<allocations>\n"
                                                << elements << "</allocations>";
  return config::Site::load(folder_, {});
}

void World::add_node(const std::string& host, std::int64_t gb, const std::string& label,
                     const std::string& rack) {
  const NodeId id{host, static_cast<std::int32_t>(nodes_.size() + 1)};
  nodes_[id] = cluster_.register_node(
      {.id = id, .rack = rack, .capacity = Resources::of(gb * kGb, 8), .label = label});
  settle();
}

void World::set_health(const NodeId& node, bool is_healthy) {
  cluster_.report_node(nodes_.at(node),
                       {.health = {.is_healthy = is_healthy, .report = "a bad disk"}});
}

std::optional<ApplicationId> World::submit(const Job& job) {
  const ApplicationId id = cluster_.new_application_id();
  const Outcome<> accepted =
      cluster_.submit({.id = id,
                       .queue = job.queue,
                       .label = job.label,
                       .master_rows = {{.size = Resources::of(job.master_gb * kGb, 1)}}},
                      {.principal = {.name = job.user}});
  settle();
  return accepted && cluster_.find(id)->seat ? std::optional(id) : std::nullopt;
}

bool World::ask(const ApplicationId& id, cluster::AllocateRequest request) {
  const auto master = masters_.find(cluster_.find(id)->attempt().id);
  if (master == masters_.end()) {
    return false;
  }
  request.response_id = master->second;
  const auto reply = cluster_.allocate(master->first, std::move(request));
  if (reply) {
    master->second = (*reply)->response_id;
    granted[id] += std::ssize((*reply)->granted);
  }
  return reply.has_value();
}

bool World::ask(const ApplicationId& id, std::int32_t count, std::int64_t gb) {
  const bool is_heard =
      ask(id, {.asks = {{.key = {1, gb}, .size = Resources::of(gb * kGb, 1), .count = count}}});
  settle();
  return is_heard;
}

bool World::refresh(const Keys& changes) {
  for (const auto& [key, value] : with_full_names(changes)) {
    keys_[key] = value;
  }
  config::Site site = write_site();
  const std::vector<std::string> busy = cluster_.busy_leaves();
  auto read = config::read_queue_plan(site, configured_.get(), {busy.begin(), busy.end()});
  if (!read) {
    return false;
  }
  site_ = std::move(site);
  configured_ = std::make_shared<const QueuePlan>(*std::move(read));
  return cluster_.replan(configured_).has_value();
}

bool World::apply(const Changes& changes) {
  Keys edits;
  for (const Change& change : changes) {
    if (const auto* edit = std::get_if<SetKey>(&change)) {
      edits[edit->key] = edit->value;
    }
  }
  bool is_done = edits.empty() || refresh(edits);
  const cluster::Requester admin{.is_administrator = true};
  for (const Change& change : changes) {
    if (const auto* nodes = std::get_if<AddNodes>(&change)) {
      for (std::int32_t port = 1001; port < 1001 + nodes->count; ++port) {
        const NodeId id{nodes->host.empty() ? fmt::format("fresh{}", port) : nodes->host, port};
        nodes_[id] = cluster_.register_node({.id = id,
                                             .rack = nodes->rack.empty() ? "/fresh" : nodes->rack,
                                             .capacity = nodes->size,
                                             .label = nodes->label});
      }
    } else if (const auto* resize = std::get_if<ResizeNode>(&change)) {
      NodeSize size;
      std::ranges::copy(resize->size.amounts, size.amounts.begin());
      is_done = cluster_.resize_nodes({{resize->node, size}}) && is_done;
    } else if (const auto* heal = std::get_if<HealNode>(&change)) {
      set_health(heal->node, true);
    } else if (const auto* rise = std::get_if<SetPriority>(&change)) {
      is_done = cluster_.set_priority(rise->application, rise->priority, admin) && is_done;
    } else if (const auto* end = std::get_if<EndApplication>(&change)) {
      is_done = cluster_.kill(end->application, admin, "") && is_done;
    }
  }
  return is_done;
}

void World::settle() {
  for (bool is_busy = true; is_busy;) {
    is_busy = cluster_.advance() == scheduler::Progress::kMore;
    const cluster::Effects effects = cluster_.take_effects();
    for (const cluster::MasterLaunch& launch : effects.launches) {
      ++granted[launch.attempt.application];
      if (cluster_.register_master(launch.attempt, {})) {
        masters_[launch.attempt] = 0;
      }
    }
    for (const auto& [node, order] : effects.orders) {
      const auto* stop = std::get_if<cluster::StopContainer>(&order);
      if (stop != nullptr && stopped.insert(stop->id).second) {
        const auto id = std::ranges::find(nodes_, node, [](const auto& one) { return one.second; });
        cluster_.report_node(
            node, {.health = cluster_.find(id->first)->status.health, .ended = {{.id = stop->id}}});
        is_busy = true;
      }
    }
  }
}

void World::wait(Duration time) {
  for (const Instant end = now_.instant + time;; now_ = {now_.instant + 1s, now_.timestamp + 1s}) {
    cluster_.set_time(now_);
    settle();
    for (const auto& [attempt, response_id] : std::map(masters_)) {
      ask(attempt.application, cluster::AllocateRequest());
    }
    settle();
    if (now_.instant >= end) {
      return;
    }
  }
}

std::int64_t World::pending(const ApplicationId& id) const {
  const scheduler::AppRef seat = cluster_.find(id)->seat;
  return seat ? cluster_.scheduler().applications()[seat].usage.pending_containers : 0;
}

}  // namespace heddle::advice
