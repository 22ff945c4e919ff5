#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "scheduler/plans.h"
#include "scheduler/scheduler.h"

namespace heddle::scheduler {

// A scheduler that decides, and is audited, after every step. Sizes are in GB.
class Bench {
 public:
  static constexpr Resources kLargest = Resources::of(65536, 64);

  explicit Bench(const PlanBuilder& plan) : scheduler(plan.build()) {}

  void add_nodes(int count, std::int64_t gb, std::int64_t vcores = 8) {
    for (; count > 0; --count) {
      const std::string host = fmt::format("h{}", nodes.size());
      nodes.push_back(scheduler.add_node({host, "/rack", Resources::of(gb * 1024, vcores)}));
    }
    wait({});
  }

  AppRef submit(const std::string& queue = "default", const std::string& user = "user",
                std::int64_t master_gb = 1) {
    const ApplicationSpec spec{
        .id = {1, ++submitted_}, .user = user, .master_size = Resources::of(master_gb * 1024, 1)};
    const AppRef app =
        scheduler.add_application(*scheduler.queue_names().find(queue), spec).value();
    wait({});
    return app;
  }

  void send(AppRef app, const std::vector<AskRow>& rows) {
    EXPECT_TRUE(scheduler.update_asks(app, rows, kLargest, now));
    wait({});
  }

  // Each size has a priority of its own.
  void ask(AppRef app, int count, int gb) {
    send(app, {{{gb}, "*", Resources::of(gb * 1024L, 1), count}});
  }

  void replan(const PlanBuilder& plan) {
    EXPECT_TRUE(scheduler.replan(plan.build()));
    wait({});
  }

  void wait(Duration time) {
    now += time;
    EXPECT_EQ(scheduler.decide(now, 10'000, decisions), Progress::kIdle);
    EXPECT_THAT(scheduler.audit(), testing::IsEmpty());
  }

  [[nodiscard]] std::int64_t held(AppRef app) const {
    return scheduler.application(app).usage.containers;
  }

  std::vector<std::string> hosts_of(AppRef app) {
    std::vector<std::string> hosts;
    for (const ContainerRef grant : scheduler.collect(app)) {
      hosts.push_back(scheduler.nodes().all()[scheduler.container(grant).node].spec.host);
    }
    return hosts;
  }

  [[nodiscard]] std::string why(AppRef app) const {
    return describe(scheduler.explain(app, now).value().refusal, ResourceTypes());
  }

  Scheduler scheduler;
  Decisions decisions;
  std::vector<NodeRef> nodes;
  Instant now;

 private:
  int submitted_ = 0;
};

}  // namespace heddle::scheduler
