#pragma once

#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <set>
#include <string>

#include "advice/change.h"
#include "advice/live.h"
#include "config/sites.h"

namespace heddle::advice {

inline constexpr std::int64_t kGb = 1024;

// Settings by key. The elements of a Fair file are among them, under the names that edits use.
using Keys = std::map<std::string, std::string>;

// A cluster with real files, whose masters call every second. It shares no code with a Trial, and
// so can judge one.
class World {
 public:
  explicit World(const Keys& keys, const std::map<std::string, bool>& labels = {});
  ~World();

  void add_node(const std::string& host, std::int64_t gb, const std::string& label = "",
                const std::string& rack = "/rack");
  void set_health(const NodeId& node, bool is_healthy);

  struct Job {
    std::string queue = "a";
    std::string user = "ann";
    std::int64_t master_gb = 1;
    std::string label;
  };

  // Empty if it was refused.
  std::optional<ApplicationId> submit(const Job& job);

  // False if its master does not run, or is refused.
  bool ask(const ApplicationId& id, cluster::AllocateRequest request);
  bool ask(const ApplicationId& id, std::int32_t count, std::int64_t gb = 1);

  // Writes the files, and reads them as a refresh does. False if they are refused.
  bool refresh(const Keys& changes);
  bool apply(const Changes& changes);
  void wait(Duration time = {});

  [[nodiscard]] Live live() const { return {cluster_, site_, configured_}; }
  [[nodiscard]] const cluster::Cluster& cluster() const { return cluster_; }
  [[nodiscard]] std::int64_t pending(const ApplicationId& id) const;

  std::set<ContainerId> stopped;
  std::map<ApplicationId, std::int64_t> granted;  // masters too

 private:
  [[nodiscard]] config::Site write_site() const;
  void settle();

  std::filesystem::path folder_;
  Keys keys_;
  config::Site site_;
  std::shared_ptr<const QueuePlan> configured_;
  Moment now_{Instant(std::chrono::hours(1)), from_epoch_ms(1'700'000'000'000)};
  cluster::Cluster cluster_;
  std::map<NodeId, cluster::NodeRef> nodes_;
  std::map<AttemptId, std::int32_t> masters_;  // with their last response ids
};

// A small cluster in which work waits for every kind of reason. Equal seeds give equal worlds.
std::unique_ptr<World> random_world(std::uint64_t seed);

// Some changes to the queues of that world, which may not be valid.
Keys random_edits(std::uint64_t seed, bool is_fair);

}  // namespace heddle::advice
