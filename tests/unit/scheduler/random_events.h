#pragma once

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "model/plans.h"
#include "scheduler/reference_model.h"
#include "scheduler/scheduler.h"

namespace heddle::scheduler {

// Gives a scheduler and a model the same random plans, nodes, applications and requests.
class RandomEvents {
 public:
  explicit RandomEvents(unsigned seed);

  void next();

  // A master replaces a container that it has lost.
  void ask_again(const ReferenceModel::Grant& lost);
  void collect(AppRef ref);
  void release(ContainerRef ref);

  int between(int least, int most);
  bool chance(int percent) { return between(1, 100) <= percent; }

 private:
  std::mt19937 random_;
  unsigned seed_;
  std::vector<std::size_t> parents_;  // the tree's shape, which a refresh keeps
  std::uint64_t arrivals_ = 0;

 public:
  Scheduler scheduler;
  ReferenceModel model;
  Instant now;
  int refused = 0;  // applications

 private:
  auto any_key(const auto& map);
  [[nodiscard]] bool has_many_shapes() const { return seed_ % 7 == 0; }
  [[nodiscard]] bool has_amounts() const { return seed_ % 8 >= 5; }
  std::string any_host() { return fmt::format("h{}", between(0, 7)); }
  std::string any_rack() { return fmt::format("/r{}", between(0, 2)); }
  std::string any_label();
  QueueIndex any_leaf();
  Resources node_size();
  Resources asked_size();

  std::shared_ptr<const QueuePlan> random_plan();
  void share_out(QueuePlan& plan, const QueueSpec& parent, const std::string& label);
  Capacity random_capacity(Quota::Form form, int percent);
  Capacity random_maximum(int least_percent);
  void randomize(QueueSpec& queue, Flavour flavour);
  PreemptionPlan random_preemption(Flavour flavour);

  void node_event();
  void label_event();
  void add_application();
  void move(AppRef ref);
  void application_event(AppRef ref);
  void ask(AppRef ref);
  void add_rows(AppRef ref, AskKey key, std::vector<AskRow>& rows);
  void container_events();
  void resize(ContainerRef ref);
  void release_if(auto chosen);
};

}  // namespace heddle::scheduler
