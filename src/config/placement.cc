#include "config/placement.h"

#include "base/text.h"
#include "config/json_rules.h"
#include "config/queue_keys.h"
#include "model/placement.h"

namespace heddle::config {
namespace {

// "u:USER:QUEUE" and "g:GROUP:QUEUE", and then "APPLICATION:QUEUE".
std::vector<MappingRule> read_mappings(Site& site) {
  using Subject = MappingRule::Subject;
  std::vector<MappingRule> rules;
  const auto add = [&](const std::string& key, Subject subject, const std::string& matches,
                       const std::string& target) {
    rules.push_back({.subject = subject,
                     .matches = matches,
                     .target = target,
                     .fallback = MappingRule::Fallback::kDefault,
                     .origin = site.origin(key)});
  };
  const std::string key = global_key("queue-mappings");
  for (const std::string& mapping : site.list(key)) {
    const std::vector<std::string> parts = split_list(mapping, ':');
    const std::string kind = parts.size() == 3 ? to_lower(parts[0]) : "";
    if (kind == "u") {
      add(key, parts[1] == "%user" ? Subject::kAnyone : Subject::kUser, parts[1], parts[2]);
    } else if (kind == "g") {
      add(key, Subject::kGroup, parts[1], parts[2]);
    } else {
      site.reject(key, fmt::format("\"{}\" is neither u:USER:QUEUE nor g:GROUP:QUEUE", mapping));
    }
  }
  const std::string names_key = "yarn.scheduler.queue-placement-rules.app-name";
  for (const std::string& mapping : site.list(names_key)) {
    if (const std::vector<std::string> parts = split_list(mapping, ':'); parts.size() == 2) {
      add(names_key, Subject::kApplication, parts[0], parts[1]);
    } else {
      site.reject(names_key, fmt::format("\"{}\" is not APPLICATION:QUEUE", mapping));
    }
  }
  return rules;
}

// Both of Hadoop's own names stand for all of its rules. Any other is a Java class.
void reject_rule_classes(Site& site) {
  const std::string key = "yarn.scheduler.queue-placement-rules";
  for (const std::string& name : site.list(key)) {
    if (to_lower(name) != "user-group" && to_lower(name) != "app-name") {
      site.reject(key, fmt::format("\"{}\" is neither user-group nor app-name", name));
    }
  }
}

}  // namespace

PlacementPlan read_placement(Site& site, const QueuePlan& plan) {
  reject_rule_classes(site);
  PlacementPlan placement{.overrides =
                              site.boolean(global_key("queue-mappings-override.enable"), false)};
  const std::string format_key = global_key("mapping-rule-format");
  const std::string format = site.text(format_key, "legacy");
  if (to_lower(format) == "legacy") {
    placement.mappings = read_mappings(site);
  } else if (to_lower(format) == "json") {
    placement.mappings = read_json_rules(site);
  } else {
    site.reject(format_key, fmt::format("\"{}\" is neither legacy nor json", format));
  }

  const QueueNames names(plan);
  for (const MappingRule& rule : placement.mappings) {
    if (rule.action != MappingRule::Action::kPlace) {
      continue;
    }
    if (const Result<> checked = check_target(plan, names, rule.target); !checked) {
      site.reject({rule.origin, fmt::format("nothing can be placed in {}: {}", rule.target,
                                            checked.error().message)});
    }
  }
  return placement;
}

}  // namespace heddle::config
