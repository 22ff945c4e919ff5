#include "sim/faults/scenario.h"

#include <algorithm>

#include "config/queue_keys.h"
#include "config/queues.h"
#include "sim/faults/fake_client.h"
#include "sim/faults/fake_master.h"

namespace heddle::sim::faults {
namespace {

using namespace std::chrono_literals;

// Faults end well before anything could expire, so whatever ends has some other reason.
constexpr Duration kStorm = 15s;
constexpr Duration kLongestOutage = 5s;
constexpr Duration kExpiry = 60s;
constexpr Duration kTimeToRecover = 8s;
constexpr Duration kTimeToFinish = 10min;
constexpr Host kNodes = 4;

std::shared_ptr<const QueuePlan> plan_with(int share_of_a, int maximum_of_b) {
  const std::string tuning = "yarn.resourcemanager.monitor.capacity.preemption.";
  config::Site site = config::Site::of(
      {{config::global_key("root.queues"), "a,b"},
       {config::global_key("root.a.capacity"), std::to_string(share_of_a)},
       {config::global_key("root.b.capacity"), std::to_string(100 - share_of_a)},
       {config::global_key("root.b.maximum-capacity"), std::to_string(maximum_of_b)},
       {config::global_key("user-limit-factor"), "-1"},
       {config::global_key("maximum-am-resource-percent"), "0.2"},
       {"yarn.cluster.max-application-priority", "5"},
       {"yarn.resourcemanager.scheduler.monitor.enable", "true"},
       {tuning + "monitoring_interval", "500"},
       {tuning + "max_wait_before_kill", "500"},
       {tuning + "natural_termination_factor", "1"}});
  return std::make_shared<const QueuePlan>(config::read_queue_plan(site).value());
}

std::shared_ptr<const QueuePlan> any_plan(World& world) {
  static const std::array plans{plan_with(50, 100), plan_with(20, 100), plan_with(80, 100),
                                plan_with(60, 60)};
  return plans[world.below(plans.size())];
}

class Scenario {
 public:
  Scenario(std::uint64_t seed, Plant plant, World::Narrator narrator)
      : cast_(seed, plant, std::move(narrator)), world_(cast_.world) {
    cast_.settings = {.master_expiry = kExpiry,
                      .node_expiry = kExpiry,
                      .container_expiry = kExpiry,
                      .startup_wait = 3s,
                      .labels_enabled = true,
                      .has_rival = true,
                      .finished_applications = world_.one_in(4) ? 1U : 1000U};
    cast_.plan = any_plan(world_);
    for (Host host = 0; host < kManagers; ++host) {
      cast_.managers.push_back(std::make_unique<FakeManager>(cast_, host));
    }
    for (Host host = kFirstNodeHost; host < kFirstNodeHost + kNodes; ++host) {
      cast_.nodes.push_back(std::make_unique<FakeNode>(cast_, host));
    }
    cast_.labels.is_exclusive["gpu"] = world_.one_in(2);
    move_label();
    for (std::int64_t jobs = 2 + world_.below(5); jobs > 0; --jobs) {
      clients_.push_back(std::make_unique<FakeClient>(cast_, world_.up_to(kStorm - 5s)));
    }
    for (std::int64_t faults = world_.below(10); faults > 0; --faults) {
      world_.after(world_.up_to(kStorm), [this] { strike(); });
    }
  }

  Verdict run() && {
    run_until(kStorm);
    world_.calm_down();
    run_until(kStorm + kLongestOutage + kTimeToRecover, [this] { return is_over(); });
    check_nothing_is_forgotten();
    // Masters that wait for the labelled node may have filled it before it got its label.
    for (Duration end = kExpiry; end <= kTimeToFinish && !is_over(); end += kExpiry) {
      run_until(end, [this] { return is_over(); });
      if (!is_over()) {
        move_label();
      }
    }
    Referee& referee = cast_.referee;
    referee.require(leader() != nullptr, "work is stuck: no manager leads");
    if (const cluster::Cluster* cluster = leader()) {
      referee.check_promises(*cluster);
      referee.check_outcomes(*cluster);
      referee.require(is_over(), "work is stuck: a call, a container or an application is left");
    }
    return referee.verdict();
  }

 private:
  void run_until(Duration end, const std::function<bool()>& is_done = [] { return false; }) {
    while (world_.age() < end && cast_.referee.verdict().violation.empty() && !is_done()) {
      for (const Duration pause = std::min(world_.age() + 500ms, end); world_.age() < pause;) {
        world_.step();
      }
    }
  }

  [[nodiscard]] const cluster::Cluster* leader() const {
    const cluster::Cluster* first = cast_.managers[0]->cluster_if_leading();
    return first != nullptr ? first : cast_.managers[1]->cluster_if_leading();
  }

  [[nodiscard]] bool is_over() const {
    const cluster::Cluster* cluster = leader();
    return cluster != nullptr && cluster->scheduler().applications().size() == 0 &&
           cluster->scheduler().containers().size() == 0 &&
           std::ranges::all_of(clients_, &FakeClient::is_done) &&
           std::ranges::all_of(cast_.nodes, &FakeNode::is_empty);
  }

  // By now every node has had time to report.
  void check_nothing_is_forgotten() {
    const cluster::Cluster* cluster = leader();
    for (const auto& node : cast_.nodes) {
      for (const ContainerId& id : node->running()) {
        cast_.referee.require(
            cast_.referee.is_excused(id) || (cluster != nullptr && cluster->container(id)),
            "forgotten: {}", to_string(id));
      }
    }
  }

  void strike() {
    FakeManager& manager = *cast_.managers[world_.below(kManagers)];
    FakeNode& node = *cast_.nodes[world_.below(kNodes)];
    const Duration length = world_.up_to(kLongestOutage);
    switch (world_.below(12)) {
      case 0:
      case 1: manager.crash(length); break;
      case 2: manager.freeze(length); break;
      case 3: manager.take_over(); break;
      case 4:
      case 5: node.crash(length); break;
      case 6: node.reboot(length); break;
      case 7: world_.split(length); break;
      case 8: cast_.store.failing_until = world_.now() + length; break;
      case 9: refresh(); break;
      case 10: move_label(); break;
      default: crash_a_master();
    }
  }

  void refresh() {
    cast_.referee.count("refreshes");
    cast_.plan = any_plan(world_);
    for (const auto& manager : cast_.managers) {
      manager->post(
          [plan = cast_.plan](auto& cluster) { HEDDLE_CHECK(cluster.replan(plan).has_value()); });
    }
  }

  void move_label() {
    cast_.referee.count("label changes");
    cast_.labels.assignments = {{cast_.nodes[world_.below(kNodes)]->id(), "gpu"}};
    for (const auto& manager : cast_.managers) {
      manager->post([labels = cast_.labels](auto& cluster) { cluster.set_labels(labels); });
    }
  }

  void crash_a_master() {
    for (const auto& [container, master] : cast_.masters) {
      if (master->is_alive()) {
        master->crash();
        return;
      }
    }
  }

  Cast cast_;
  World& world_;
  std::vector<std::unique_ptr<FakeClient>> clients_;
};

}  // namespace

Cast::Cast(std::uint64_t seed, Plant planted, World::Narrator narrator)
    : world(seed, std::move(narrator)), plant(planted) {}

Cast::~Cast() = default;

Verdict run_seed(std::uint64_t seed, Plant plant, World::Narrator narrator) {
  return Scenario(seed, plant, std::move(narrator)).run();
}

}  // namespace heddle::sim::faults
