#pragma once

#include "view/snapshot.h"

namespace heddle::view {

// root.a (half) with the leaves etl and adhoc, and root.b (half) with another adhoc.
inline std::shared_ptr<QueuePlan> sample_plan() {
  const Sourced<Capacity> half{Capacity::share(Ratio::percent(50))};
  const Sourced<Capacity> all{Capacity::share(Ratio::whole())};
  return std::make_shared<QueuePlan>(QueuePlan{
      .queues = {
          {.name = "root", .path = "root", .children = {1, 2}, .unlabelled = {.capacity = all}},
          {.name = "a",
           .path = "root.a",
           .parent = 0,
           .children = {3, 4},
           .unlabelled = {.capacity = half, .maximum = half},
           .administer_acl = Acl::parse("boss ops")},
          {.name = "b",
           .path = "root.b",
           .parent = 0,
           .children = {5},
           .unlabelled = {.capacity = half}},
          {.name = "etl", .path = "root.a.etl", .parent = 1, .unlabelled = {.capacity = half}},
          {.name = "adhoc", .path = "root.a.adhoc", .parent = 1, .unlabelled = {.capacity = half}},
          {.name = "adhoc", .path = "root.b.adhoc", .parent = 2, .unlabelled = {.capacity = all}},
      }});
}

// One running application of ann's, and two that have ended.
inline Builder sample_builder() {
  Builder builder(sample_plan());
  builder.put_application({.id = {7, 1},
                           .user = "ann",
                           .name = "load",
                           .type = "SPARK",
                           .queue = "root.a.etl",
                           .tags = {"nightly", "big"},
                           .view_acl = Acl::parse("friend"),
                           .state = ApplicationState::kRunning,
                           .diagnostics = "private",
                           .started = from_epoch_ms(100)});
  builder.put_application({.id = {7, 2},
                           .user = "bob",
                           .name = "query",
                           .type = "YARN",
                           .queue = "root.a.adhoc",
                           .state = ApplicationState::kFinished,
                           .final_status = FinalStatus::kSucceeded,
                           .started = from_epoch_ms(200),
                           .finished = from_epoch_ms(500)});
  builder.put_application({.id = {7, 3},
                           .user = "ann",
                           .name = "two words",
                           .type = "YARN",
                           .queue = "root.b.adhoc",
                           .tags = {"big"},
                           .state = ApplicationState::kKilled,
                           .final_status = FinalStatus::kKilled,
                           .started = from_epoch_ms(300),
                           .finished = from_epoch_ms(400)});
  return builder;
}

}  // namespace heddle::view
