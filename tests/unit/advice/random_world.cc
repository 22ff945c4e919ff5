#include <random>

#include "advice/world.h"

namespace heddle::advice {
namespace {

// The leaves are root.a, root.p.x and root.p.y.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  std::int64_t upto(std::int64_t most) { return 1 + static_cast<std::int64_t>(random_() % most); }
  bool one_in(std::int64_t count) { return upto(count) == 1; }

  std::string pick(const std::vector<std::string>& choices) {
    return choices[upto(std::ssize(choices)) - 1];
  }

  void perhaps(Keys& keys, const std::string& key, const std::vector<std::string>& values,
               std::int64_t odds = 3) {
    if (one_in(odds)) {
      keys[key] = pick(values);
    }
  }

  Keys capacity_limits() {
    Keys keys;
    const bool has_weights = one_in(3);
    const std::int64_t share = 10 * upto(9);
    keys["root.a.capacity"] = fmt::format("{}{}", share, has_weights ? "w" : "");
    keys["root.p.capacity"] = fmt::format("{}{}", 100 - share, has_weights ? "w" : "");
    keys["root.p.x.capacity"] = has_weights ? "1w" : "25";
    keys["root.p.y.capacity"] = has_weights ? "3w" : "75";
    for (const std::string queue : {"root.a.", "root.p.", "root.p.x.", "root.p.y."}) {
      perhaps(keys, queue + "maximum-capacity",
              {"20", "50%", "c:30%", "[memory=4096,vcores=4]", "6144 mb, 2 vcores",
               "vcores=25%, memory-mb=60%", "c:50%, c:20%"});
      perhaps(keys, queue + "max-parallel-apps", {"0", "1", "2", "2"}, 6);
      perhaps(keys, queue + "disable_preemption", {"true"}, 4);
      perhaps(keys, queue + "user-limit-factor", {"0.5", "2", "-1", "10"}, 2);
      perhaps(keys, queue + "minimum-user-limit-percent", {"25", "50"}, 4);
      perhaps(keys, queue + "ordering-policy", {queue == "root.p." ? "utilization" : "fair"}, 5);
    }
    perhaps(keys, "maximum-am-resource-percent", {"0.3", "0.6", "1"}, 2);
    perhaps(keys, "user.max-parallel-apps", {"2"}, 6);
    perhaps(keys, "yarn.resourcemanager.scheduler.monitor.enable", {"true"}, 2);
    perhaps(keys, "yarn.resourcemanager.monitor.capacity.preemption.observe_only", {"true"}, 8);
    return keys;
  }

  Keys fair_limits() {
    Keys keys;
    for (const std::string path : {"root.a", "root.p", "root.p.x", "root.p.y"}) {
      const std::string queue = "allocations.queue." + path + ".";
      keys[queue + "weight"] = std::to_string(upto(3));
      perhaps(keys, queue + "maxResources", {"30%", "4096 mb, 4 vcores", "25% cpu, 60% memory"});
      perhaps(keys, queue + "maxRunningApps", {"1", "2"}, 5);
      perhaps(keys, queue + "allowPreemptionFrom", {"false"}, 5);
      perhaps(keys, queue + "fairSharePreemptionTimeout", {"5", "20"}, 2);
    }
    perhaps(keys, "allocations.queueMaxAMShareDefault", {"0.1", "0.3"}, 2);
    perhaps(keys, "allocations.userMaxAppsDefault", {"2"}, 5);
    perhaps(keys, "yarn.scheduler.fair.preemption", {"true"}, 2);
    return keys;
  }

  cluster::AllocateRequest request() {
    const scheduler::AskRow anywhere{.key = {1, upto(2)},
                                     .size = Resources::of(upto(one_in(4) ? 8 : 3) * kGb, upto(2)),
                                     .count = static_cast<std::int32_t>(upto(8))};
    cluster::AllocateRequest wanted{.asks = {anywhere}};
    if (one_in(5)) {
      wanted.asks.assign(3, anywhere);
      wanted.asks[1].place = "/rack";
      wanted.asks[2].place = fmt::format("host{}", upto(4));
      wanted.asks[0].relax_locality = wanted.asks[1].relax_locality = one_in(3);
    } else if (one_in(6)) {
      wanted.blacklist_additions = {"host1", fmt::format("host{}", upto(3))};
    }
    return wanted;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace

std::unique_ptr<World> random_world(std::uint64_t seed) {
  Dice dice(seed);
  const bool is_fair = dice.one_in(4);
  Keys keys = is_fair ? dice.fair_limits() : dice.capacity_limits();
  if (is_fair) {
    keys["yarn.resourcemanager.scheduler.class"] = "FairScheduler";
  } else {
    keys.insert({{"root.queues", "a,p"}, {"root.p.queues", "x,y"}});
    keys["root.a.accessible-node-labels.gpu.capacity"] = "100";
    dice.perhaps(keys, "resource-calculator", {"DominantResourceCalculator"});
  }
  auto world = std::make_unique<World>(keys, std::map<std::string, bool>{{"gpu", dice.one_in(2)}});
  const std::int64_t nodes = dice.upto(4);
  for (std::int64_t node = 1; node <= nodes; ++node) {
    const bool is_labelled = !is_fair && dice.one_in(5);
    world->add_node(fmt::format("host{}", node), 2 + dice.upto(10), is_labelled ? "gpu" : "");
  }
  if (dice.one_in(6)) {
    world->set_health({"host1", 1}, false);
  }
  for (std::int64_t jobs = 1 + dice.upto(6); jobs > 0; --jobs) {
    const auto id = world->submit({.queue = dice.pick({"root.a", "root.p.x", "root.p.y"}),
                                   .user = dice.pick({"ann", "bob"}),
                                   .master_gb = dice.upto(2),
                                   .label = !is_fair && dice.one_in(6) ? "gpu" : ""});
    if (id) {
      world->ask(*id, dice.request());
    }
    world->wait(std::chrono::seconds(dice.upto(3) - 1));
  }
  if (!is_fair && dice.one_in(8)) {
    EXPECT_TRUE(world->refresh({{"root.p.accessible-node-labels", " "}}));
  }
  world->wait();
  return world;
}

Keys random_edits(std::uint64_t seed, bool is_fair) {
  Dice dice(~seed);
  Keys edits;
  for (const auto& [key, value] : is_fair ? dice.fair_limits() : dice.capacity_limits()) {
    const bool is_full = key.starts_with("yarn.") || key.starts_with("allocations.");
    edits[is_full ? key : config::global_key(key)] = value;
  }
  return edits;
}

}  // namespace heddle::advice
