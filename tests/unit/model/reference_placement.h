#pragma once

#include <map>
#include <string>

#include "model/acl.h"
#include "model/placement_plan.h"

// The placement rules of docs/placement.md and docs/fair-scheduler.md, done a second time, on
// nothing but the text of paths.
namespace heddle::reference {

struct Queue {
  bool is_leaf = true;
  bool is_on_demand = false;
  int levels_made = 0;  // how far below it queues are made on demand
};

using Queues = std::map<std::string, Queue>;  // by path

struct Submission {
  Principal principal;
  std::string queue;
  std::string name;
};

inline constexpr const char* kRefused = "(refused)";
inline constexpr const char* kNowhere = "(nowhere)";

// Each gives a queue, or one of the two words above.
std::string place_by_mappings(const Queues& queues, const PlacementPlan& plan,
                              const Submission& submission);
std::string place_by_fair_rules(const Queues& queues, const PlacementPlan& plan,
                                const Submission& submission);

}  // namespace heddle::reference
