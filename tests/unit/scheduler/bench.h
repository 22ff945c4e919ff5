#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

#include "model/plans.h"
#include "scheduler/scheduler.h"

namespace heddle::scheduler {

// A scheduler that decides, preempts and is audited after every step. Sizes are in GB.
class Bench {
 public:
  static constexpr Resources kLargest = Resources::of(65536, 64);

  explicit Bench(const PlanBuilder& plan) : scheduler(plan.build()) {}

  void add_nodes(int count, std::int64_t gb, std::int64_t vcores = 8,
                 const std::string& label = "") {
    for (; count > 0; --count) {
      const std::string host = fmt::format("h{}", nodes.size());
      nodes.push_back(scheduler.add_node({host, "/rack", Resources::of(gb * 1024, vcores), label}));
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
  void ask(AppRef app, int count, int gb, const std::string& label = "") {
    send(app,
         {{.key = {gb}, .size = Resources::of(gb * 1024L, 1), .count = count, .label = label}});
  }

  // Submits an application that asks for these, and collects what it gets.
  AppRef run(const std::string& queue, int count, int gb = 1, const std::string& user = "user") {
    const AppRef app = submit(queue, user);
    ask(app, count, gb);
    collect(app);
    return app;
  }

  const std::vector<ContainerRef>& collect(AppRef app) {
    for (const ContainerRef grant : scheduler.collect(app).granted) {
      running[app].push_back(grant);
    }
    return running[app];
  }

  // The oldest end first.
  void finish(AppRef app, int count = 1) {
    collect(app);
    for (; count > 0; --count) {
      scheduler.release(running[app].at(0));
      running[app].erase(running[app].begin());
    }
    wait({});
  }

  void replan(const PlanBuilder& plan) {
    EXPECT_TRUE(scheduler.replan(plan.build()));
    wait({});
  }

  // Preempted containers end at once.
  void wait(Duration time) {
    now += time;
    EXPECT_EQ(scheduler.decide(now, 10'000, decisions), Progress::kIdle);
    for (const Preemption& due : scheduler.preempt(now).value_or(Preemptions()).due) {
      const AppRef owner = scheduler.containers()[due.container].application;
      preempted[owner].push_back(due.container);
      std::erase(running[owner], due.container);
      scheduler.release(due.container);
    }
    EXPECT_EQ(scheduler.decide(now, 10'000, decisions), Progress::kIdle);
    EXPECT_THAT(scheduler.audit(), testing::IsEmpty());
  }

  void pass_seconds(int seconds) {
    for (; seconds > 0; --seconds) {
      wait(std::chrono::seconds(1));
    }
  }

  [[nodiscard]] std::int64_t held(AppRef app) const {
    return scheduler.applications()[app].usage.containers;
  }

  [[nodiscard]] std::int64_t reserved(AppRef app) const {
    return scheduler.applications()[app].usage.reserved_containers;
  }

  std::vector<std::string> hosts_of(AppRef app) {
    std::vector<std::string> hosts;
    for (const ContainerRef grant : collect(app)) {
      hosts.push_back(scheduler.nodes().all()[scheduler.containers()[grant].node].spec.host);
    }
    return hosts;
  }

  [[nodiscard]] std::string why(AppRef app) const {
    return describe(scheduler.explain(app, now).value(), ResourceTypes());
  }

  Scheduler scheduler;
  Decisions decisions;
  std::vector<NodeRef> nodes;
  std::map<AppRef, std::vector<ContainerRef>> running;
  std::map<AppRef, std::vector<ContainerRef>> preempted;
  Instant now;

 private:
  int submitted_ = 0;
};

}  // namespace heddle::scheduler
