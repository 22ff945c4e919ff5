#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/problem.h"
#include "model/origin.h"
#include "model/ratio.h"
#include "model/resources.h"

// What is found in a site's files. Whoever shows it adds no judgement.
namespace heddle::check {

// A key, or an element of an allocation file, that has no effect.
struct StrayKey {
  Origin origin;
  std::string nearest;  // the real name, if this looks like a misspelling of one
  std::string cause;    // if one is known
};

enum class TrapKind {
  kOneDriver,
  kUnreachableMaximum,
  kLabelWithoutCapacity,
  kPreemptionOff,
  kUncountedVcores,
};

// Valid settings that seldom do what their author meant.
struct Trap {
  TrapKind kind{};
  std::string queue;  // empty if it is for the whole cluster
  Origin origin;      // of the key to look at
  std::string text;
};

// One queue in one partition: each setting, and then what it comes to.
struct QueueRow {
  std::string path;
  bool is_leaf = false;
  bool is_stopped = false;

  Sourced<std::string> capacity;  // in a Fair plan, minResources
  Ratio weight;                   // in a Fair plan
  Resources guarantee;            // in a Fair plan, the steady fair share
  Sourced<std::string> maximum;
  Resources ceiling;

  // For leaves. A setting that is empty sets no limit.
  Sourced<std::optional<Ratio>> user_limit_factor;
  Resources one_user;
  Sourced<std::optional<Ratio>> master_share;
  Resources masters;  // while nothing else runs
  Resources masters_of_one_user;
};

struct Partition {
  std::string label;
  Resources size;
  std::string assumption;        // how the size came about, unless all of it was given
  std::vector<QueueRow> queues;  // those with access, each before its children
};

struct QueueTree {
  bool is_fair = false;
  bool counts_only_memory = true;
  ResourceTypes types;
  std::vector<Partition> partitions;  // the default one first
};

struct Report {
  std::string folder;
  std::vector<config::Problem> errors;  // a daemon would not start
  std::vector<config::Problem> warnings;
  std::vector<StrayKey> misspelt;
  std::vector<StrayKey> unhonoured;
  std::vector<Trap> traps;
  std::optional<QueueTree> tree;  // none if the queues cannot be read
};

std::string_view name_of(TrapKind kind);  // "one-driver"

std::string to_json(const Report& report);

}  // namespace heddle::check
