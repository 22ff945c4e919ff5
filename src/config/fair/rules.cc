#include "config/fair/rules.h"

#include <map>

#include "base/text.h"
#include "config/fair/fields.h"
#include "model/placement.h"

namespace heddle::config::fair {
namespace {

using Kind = FairChoice::Kind;

std::vector<FairRule> implied_rules(Site& site) {
  const std::string key = "yarn.scheduler.fair.user-as-default-queue";
  const bool creates = site.boolean("yarn.scheduler.fair.allow-undeclared-pools", true);
  const bool goes_by_user = site.boolean(key, true);
  std::vector<FairRule> rules{{.choice = {Kind::kSpecified, creates}}};
  if (goes_by_user) {
    rules.push_back({.choice = {Kind::kUser, creates}});
  }
  if (!goes_by_user || !creates) {
    rules.push_back({.choice = {Kind::kDefault, true}});
  }
  return rules;
}

Result<FairChoice> parse_choice(const XmlElement& element) {
  static const std::map<std::string, Kind> kinds{
      {"specified", Kind::kSpecified},
      {"user", Kind::kUser},
      {"nesteduserqueue", Kind::kUser},
      {"primarygroup", Kind::kPrimaryGroup},
      {"secondarygroupexistingqueue", Kind::kSecondaryGroup},
      {"default", Kind::kDefault},
      {"reject", Kind::kReject},
  };
  const auto kind = kinds.find(to_lower(element.attribute("name")));
  if (kind == kinds.end()) {
    return fail(
        "\"{}\" is not specified, user, nestedUserQueue, primaryGroup, "
        "secondaryGroupExistingQueue, default or reject",
        element.attribute("name"));
  }
  FairChoice choice{.kind = kind->second};
  if (const std::string create = element.attribute("create"); !create.empty()) {
    choice.creates = HEDDLE_TRY(parse_boolean(create));
  }
  if (const std::string queue = element.attribute("queue"); !queue.empty()) {
    choice.queue = under_root(queue);
  }
  return choice;
}

bool is_rule(const XmlElement& element) { return to_lower(element.name()) == "rule"; }

Result<FairRule> parse_fair_rule(const XmlElement& element) {
  FairRule rule{.choice = HEDDLE_TRY(parse_choice(element)), .origin = element.origin};
  for (const XmlElement& nested : element.children) {
    if (is_rule(nested)) {
      rule.parent = HEDDLE_TRY(parse_choice(nested));
    }
  }
  const std::string name = element.attribute("name");
  const Kind kind = rule.choice.kind;
  if (!rule.parent) {
    if (to_lower(name) == "nesteduserqueue") {
      return fail("{} needs a rule within it, for the parent queue", name);
    }
  } else if (kind == Kind::kSpecified || kind == Kind::kDefault || kind == Kind::kReject) {
    return fail("{} takes no rule within it", name);
  } else if (rule.parent->kind == kind || rule.parent->kind == Kind::kReject) {
    return fail("the rule within {} can be neither reject nor of the same kind", name);
  }
  return rule;
}

bool always_decides(const FairChoice& choice) {
  return choice.kind == Kind::kReject || (choice.creates && choice.kind != Kind::kSpecified &&
                                          choice.kind != Kind::kSecondaryGroup);
}

bool is_terminal(const FairRule& rule) {
  return always_decides(rule.choice) && (!rule.parent || always_decides(*rule.parent));
}

// Hadoop refuses both of these. Neither leaves any doubt about where an application goes.
void warn_of_order(Site& site, const std::vector<FairRule>& rules) {
  for (std::size_t index = 1; index < rules.size(); ++index) {
    if (is_terminal(rules[index - 1]) && !rules[index - 1].parent) {
      site.warn({rules[index].origin, "this is never reached: the rule before it always decides"});
    }
  }
  if (!is_terminal(rules.back())) {
    site.warn({rules.back().origin, "an application that gets past this last rule is rejected"});
  }
}

}  // namespace

std::vector<FairRule> read_rules(Site& site, const XmlElement* policy) {
  std::vector<FairRule> implied = implied_rules(site);
  if (policy == nullptr) {
    return implied;
  }
  std::vector<FairRule> rules;
  for (const XmlElement& element : policy->children) {
    if (!is_rule(element)) {
      site.warn({element.origin, kUnhonouredElement});
    } else if (Result<FairRule> rule = parse_fair_rule(element)) {
      rules.push_back(*std::move(rule));
    } else {
      site.reject({element.origin, rule.error().message});
    }
  }
  if (rules.empty()) {
    return implied;
  }
  warn_of_order(site, rules);
  return rules;
}

}  // namespace heddle::config::fair
