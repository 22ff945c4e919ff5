#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "advice/live.h"
#include "advice/proposal.h"

// What `heddle plan` finds: the outcome of a refresh that is not made.
namespace heddle::advice {

struct Bounds {
  Resources guarantee;
  Resources maximum;

  bool operator==(const Bounds&) const = default;
};

// One queue in one partition. It has no bounds where it does not exist.
struct QueueChange {
  std::string path;
  std::string label;
  std::optional<Bounds> before;
  std::optional<Bounds> after;
};

struct Start {
  ApplicationId application;
  std::string name;
  std::string user;
  std::string queue;
  bool is_master = false;
  std::int64_t containers = 0;
  bool is_anyway = false;  // it would get as many without the change
};

struct Victim {
  cluster::ContainerInfo container;
  std::string queue;
  std::string for_queue;  // empty for one that goes down with its master
  bool is_master = false;
  bool is_anyway = false;
};

// Something that works now, and would not.
struct Stranded {
  std::string queue;
  std::optional<ApplicationId> application;
  std::string text;
};

struct Forecast {
  std::vector<config::Problem>
      errors;  // the refresh would be refused, and nothing else is filled in
  std::vector<config::Problem> warnings;
  std::vector<QueueChange> queues;
  std::vector<Start> starts;
  std::vector<Victim> victims;
  std::vector<Stranded> stranded;
  bool ran_out_of_time = false;
  bool counts_only_memory = true;
  ResourceTypes types;
};

using PrincipalOf = std::function<Principal(const std::string& user)>;

Forecast forecast(const Live& live, const Proposal& proposal, const PrincipalOf& principal_of);

// `changed` is the same cluster, just after the refresh.
std::vector<Stranded> find_stranded(const cluster::Cluster& live, const cluster::Cluster& changed,
                                    const PrincipalOf& principal_of);

std::string to_json(const Forecast& forecast);

}  // namespace heddle::advice
