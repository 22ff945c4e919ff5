#include "advice/proposal.h"
#include "base/check.h"
#include "config/forms.h"
#include "config/json_rules.h"
#include "config/queue_keys.h"
#include "config/queues.h"
#include "fuzz/target.h"
#include "model/placement.h"
#include "sim/sls.h"

namespace heddle::fuzz {
namespace {

using config::global_key;

// root.a, and root.users, which makes queues on demand.
config::Site site_with(const config::Site::Pairs& changes) {
  config::Site::Pairs pairs{{global_key("root.queues"), "a,users"},
                            {global_key("root.a.capacity"), "1w"},
                            {global_key("root.users.capacity"), "3w"},
                            {global_key("root.users.auto-queue-creation-v2.enabled"), "true"}};
  pairs.insert(pairs.end(), changes.begin(), changes.end());
  return config::Site::of(pairs);
}

bool run_capacity(std::string_view input) {
  ResourceTypes types;
  HEDDLE_CHECK(types.add({"gpu", ""}).has_value());
  const auto capacity = config::parse_capacity(input, types);
  const auto maximum = config::parse_maximum(input, types);
  const auto list = config::parse_resource_list(input, types, Quota::Form::kClusterShare, {});
  for (const Result<Capacity>& read : {capacity, maximum, list}) {
    for (const Quota& quota : read.value_or(Capacity()).quotas) {
      HEDDLE_CHECK(quota.amount >= 0 && quota.ratio >= Ratio());
    }
  }
  if (const auto weight = capacity ? capacity->ratio_as(Quota::Form::kWeight) : std::nullopt) {
    HEDDLE_CHECK(config::parse_capacity(Capacity::weight(*weight).text, types).value().quotas ==
                 capacity->quotas);
  }
  return capacity || maximum || list;
}

Seeds capacity_seeds() {
  return {"12.5",
          "25%",
          "2.5w",
          "-1",
          "c:50%, c:30%",
          "[memory=8Gi,vcores=25%,gpu=1w]",
          "8192 mb, 4 vcores",
          "30% cpu, 50% memory",
          "vcores=4, memory-mb=50%"};
}

// Rules that were taken must cope with any applicant.
bool places(config::Site& site) {
  const std::optional<QueuePlan> plan = config::read_queue_plan(site);
  HEDDLE_CHECK(plan.has_value() == site.problems().empty());
  if (!plan) {
    return false;
  }
  const QueueNames names(*plan);
  for (const Principal& who : {Principal{"ann", {"staff", "a"}}, Principal{"a.b", {}}}) {
    std::ignore = choose_queue(*plan, names, {who, "default", "job"});
  }
  return true;
}

bool run_mappings(std::string_view input) {
  config::Site by_user = site_with({{global_key("queue-mappings"), std::string(input)}});
  config::Site by_name =
      site_with({{"yarn.scheduler.queue-placement-rules.app-name", std::string(input)}});
  return places(by_user) || places(by_name);
}

Seeds mapping_seeds() {
  return {"u:ann:a,g:staff:root.users.%user", "u:%user:root.users.%primary_group.%user",
          "u:%user:%secondary_group", "job:a,%application:root.users.%application"};
}

config::Site site_of_rules(const std::string& json) {
  return site_with(
      {{global_key("mapping-rule-format"), "json"}, {global_key("mapping-rule-json"), json}});
}

bool run_json_rules(std::string_view input) {
  config::Site site = site_of_rules(std::string(input));
  if (!places(site)) {
    return false;
  }
  // A site would replace the variables that escapes had hidden.
  if (const std::string written = config::to_json(config::read_json_rules(site));
      !written.contains("${")) {
    config::Site again = site_of_rules(written);
    HEDDLE_CHECK(config::to_json(config::read_json_rules(again)) == written);
  }
  return true;
}

Seeds json_rule_seeds() {
  return {config::to_json({{.subject = MappingRule::Subject::kGroup,
                            .matches = "staff",
                            .target = "root.users.%user"}}),
          R"({"rules":[{"type":"user","matches":"*","policy":"setDefaultQueue","value":"root.a"},)"
          R"({"type":"application","matches":"job","policy":"primaryGroupUser","create":false,)"
          R"("parentQueue":"root.users","fallbackResult":"placeDefault"},)"
          R"({"type":"user","matches":"ann","policy":"reject"}]})"};
}

bool run_proposal(std::string_view input) {
  const auto proposal = advice::parse_proposal(input);
  if (proposal) {
    const auto again = advice::parse_proposal(to_json(*proposal)).value();
    HEDDLE_CHECK(to_json(advice::parse_proposal(to_json(again)).value()) == to_json(again));
  }
  return proposal.has_value();
}

Seeds proposal_seeds() {
  const config::XmlElement queue{.origin = {"queue", "fair.xml", 2}, .attributes = {{"name", "a"}}};
  return {advice::to_json({.edits = {{"key", "value"}}}),
          advice::to_json({.properties = {{{{"key", "site.xml", 3}, "value", true}}},
                           .allocations = {{.document = {.children = {queue}}}}})};
}

Result<sim::Workload> workload_of(std::string_view text) {
  const Resources size = Resources::of(1024, 1);
  return sim::read_workload({scratch_file("sls.json", text)}, {}, {size, size, size});
}

std::string jobs_as_sls(const sim::Workload& workload) {
  std::string text;
  for (const sim::Job& job : workload.jobs) {
    text += sim::to_sls(job, {});
  }
  return text;
}

bool run_sls(std::string_view input) {
  // Twenty bytes may rightly ask for a million nodes, which is too slow to do often.
  if (input.contains("num.nodes")) {
    return false;
  }
  const auto workload = workload_of(input);
  if (workload) {
    const auto again = workload_of(jobs_as_sls(*workload));
    HEDDLE_CHECK(again && again->jobs.size() == workload->jobs.size());
  }
  return workload.has_value();
}

Seeds sls_seeds() {
  const sim::Task task{.count = 3,
                       .duration = Duration(500),
                       .size = Resources::of(512, 1),
                       .host = "a",
                       .rack = "/r"};
  sim::Job job{.name = "job", .queue = "a", .user = "ann", .master = task.size};
  job.tasks = {task};
  sim::Job stream = job;
  stream.kind = sim::Job::Kind::kStream;
  stream.span = Duration(2000);
  const sim::Machine machine{.host = "a", .rack = "/r", .size = task.size, .label = "gpu"};
  return {sim::to_sls(job, {}), sim::to_sls(stream, {}),
          sim::to_sls({machine}, {{"gpu", false}}, {})};
}

}  // namespace

std::vector<Target> config_targets() {
  return {{"capacity", run_capacity, capacity_seeds},
          {"mappings", run_mappings, mapping_seeds},
          {"json_rules", run_json_rules, json_rule_seeds},
          {"proposal", run_proposal, proposal_seeds},
          {"sls", run_sls, sls_seeds}};
}

}  // namespace heddle::fuzz
