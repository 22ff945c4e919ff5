#include "model/placement.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "model/on_demand.h"

namespace heddle {
namespace {

using Choice = std::optional<std::string>;

constexpr std::string_view kNoQueueNamed = "default";
constexpr std::array<std::string_view, 6> kVariables{
    "%user", "%primary_group", "%secondary_group", "%application", "%specified", "%default"};

std::string without_dots(const std::string& name) {
  return absl::StrReplaceAll(name, {{".", "_dot_"}});
}

// The full path of a leaf that exists, or that may be made.
Result<std::string> usable_leaf(const QueuePlan& plan, const QueueNames& names,
                                const std::string& path, bool creates) {
  const Sprout sprout = HEDDLE_TRY(find_sprout(plan, names, path));
  if (sprout.names.empty() && !plan.queues[sprout.parent].is_leaf()) {
    return fail("{} is not a leaf queue", sprout.path);
  }
  if (!sprout.names.empty() && !creates) {
    return fail("there is no queue {}", sprout.path);
  }
  return sprout.path;
}

// Takes one application through the Capacity Scheduler's mappings.
class Mapper {
 public:
  Mapper(const QueuePlan& plan, const QueueNames& names, const Applicant& applicant)
      : plan_(plan), names_(names), applicant_(applicant) {
    const std::vector<std::string>& groups = applicant.principal.groups;
    variables_ = {{"%user", without_dots(applicant.principal.name)},
                  {"%primary_group", groups.empty() ? "" : without_dots(groups.front())},
                  {"%application", applicant.application_name},
                  {"%specified", applicant.queue == kNoQueueNamed ? "" : applicant.queue},
                  {"%default", "root.default"}};
  }

  Outcome<Choice> choose() {
    for (const MappingRule& rule : plan_.placement.mappings) {
      if (matches(rule)) {
        if (Choice chosen = HEDDLE_TRY(apply(rule))) {
          return chosen;
        }
      }
    }
    return applicant_.queue;
  }

 private:
  [[nodiscard]] bool matches(const MappingRule& rule) const {
    const Principal& principal = applicant_.principal;
    const std::string wanted = absl::StrReplaceAll(rule.matches, variables_);
    switch (rule.subject) {
      case MappingRule::Subject::kAnyone: return true;
      case MappingRule::Subject::kUser: return wanted == principal.name;
      case MappingRule::Subject::kGroup: return std::ranges::count(principal.groups, wanted) > 0;
      case MappingRule::Subject::kApplication: return wanted == applicant_.application_name;
    }
    return false;
  }

  // Empty to go on to the next rule.
  Outcome<Choice> apply(const MappingRule& rule) {
    if (rule.action == MappingRule::Action::kSetDefault) {
      variables_["%default"] = absl::StrReplaceAll(rule.target, variables_);
      return std::nullopt;
    }
    if (rule.action == MappingRule::Action::kReject) {
      return reject(rule, "it admits no such application");
    }
    Result<std::string> leaf = usable_leaf(plan_, names_, expand(rule.target), rule.creates);
    if (!leaf && rule.fallback == MappingRule::Fallback::kSkip) {
      return std::nullopt;
    }
    if (!leaf && rule.fallback == MappingRule::Fallback::kDefault) {
      leaf = usable_leaf(plan_, names_, expand("%default"), false);
    }
    if (!leaf) {
      return reject(rule, leaf.error().message);
    }
    return *std::move(leaf);
  }

  [[nodiscard]] std::unexpected<Fault> reject(const MappingRule& rule,
                                              const std::string& cause) const {
    return refuse(FaultKind::kRefused,
                  "The application of user {} was rejected by a mapping rule ({}): {}",
                  applicant_.principal.name, rule.origin.key, cause);
  }

  [[nodiscard]] std::string expand(const std::string& target) const {
    std::string path;
    for (const std::string& part : split_path(target)) {
      if (part == "%secondary_group") {
        path += secondary_group_under(path);
      } else {
        path += variables_.contains(part) ? variables_.at(part) : part;
      }
      path += '.';
    }
    path.pop_back();
    return path;
  }

  // The first of them that has a queue there.
  [[nodiscard]] std::string secondary_group_under(const std::string& prefix) const {
    const std::vector<std::string>& groups = applicant_.principal.groups;
    for (std::size_t index = 1; index < groups.size(); ++index) {
      if (std::string name = without_dots(groups[index]); names_.find(prefix + name)) {
        return name;
      }
    }
    return "";
  }

  const QueuePlan& plan_;
  const QueueNames& names_;
  const Applicant& applicant_;
  std::map<std::string, std::string> variables_;
};

// Takes one application through a Fair file's rules.
class FairPlacer {
 public:
  FairPlacer(const QueuePlan& plan, const QueueNames& names, const Applicant& applicant)
      : plan_(plan), names_(names), applicant_(applicant) {}

  [[nodiscard]] Outcome<Choice> choose() const {
    for (const FairRule& rule : plan_.placement.fair_rules) {
      if (rule.choice.kind == FairChoice::Kind::kReject) {
        break;
      }
      const Choice parent = rule.parent ? HEDDLE_TRY(pick(*rule.parent, "root")) : "root";
      if (!parent || is_leaf(*parent)) {
        continue;
      }
      if (Choice chosen = HEDDLE_TRY(pick(rule.choice, *parent))) {
        return chosen;
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] Outcome<Choice> pick(const FairChoice& choice, const std::string& parent) const {
    using enum FairChoice::Kind;
    const Principal& principal = applicant_.principal;
    const auto child = [&](const std::string& name) { return parent + "." + without_dots(name); };
    const auto allowed = [&](const std::string& path) {
      return choice.creates || is_configured(path) ? Choice(path) : std::nullopt;
    };
    switch (choice.kind) {
      case kSpecified:
        HEDDLE_TRY(check_specified());
        return applicant_.queue == kNoQueueNamed ? std::nullopt
                                                 : allowed(under_root(applicant_.queue));
      case kUser: return allowed(child(principal.name));
      case kPrimaryGroup:
        if (principal.groups.empty()) {
          return refuse(FaultKind::kRefused, "A placement rule needs a group, and user {} has none",
                        principal.name);
        }
        return allowed(child(principal.groups.front()));
      case kSecondaryGroup:
        for (const std::string& group : principal.groups) {
          if (is_configured(child(group))) {
            return child(group);
          }
        }
        break;
      case kDefault: return allowed(choice.queue);
      case kReject: break;
    }
    return std::nullopt;
  }

  [[nodiscard]] Outcome<> check_specified() const {
    const std::string& queue = applicant_.queue;
    if (queue.empty() || queue != trim(queue) || queue.starts_with('.') || queue.ends_with('.')) {
      return refuse(FaultKind::kRefused, "\"{}\" is an illegal queue name", queue);
    }
    return {};
  }

  [[nodiscard]] bool is_leaf(const std::string& path) const {
    const std::optional<std::size_t> queue = names_.find(path);
    return queue && plan_.queues[*queue].is_leaf();
  }

  [[nodiscard]] bool is_configured(const std::string& path) const {
    const std::optional<std::size_t> queue = names_.find(path);
    return queue && !plan_.queues[*queue].is_on_demand;
  }

  const QueuePlan& plan_;
  const QueueNames& names_;
  const Applicant& applicant_;
};

}  // namespace

Outcome<Choice> choose_queue(const QueuePlan& plan, const QueueNames& names,
                             const Applicant& applicant) {
  if (plan.flavour == Flavour::kFair) {
    return FairPlacer(plan, names, applicant).choose();
  }
  const PlacementPlan& placement = plan.placement;
  if (placement.mappings.empty() || (applicant.queue != kNoQueueNamed && !placement.overrides)) {
    return applicant.queue;
  }
  return Mapper(plan, names, applicant).choose();
}

bool needs_groups(const PlacementPlan& placement) {
  const auto maps_groups = [](const MappingRule& rule) {
    return rule.subject == MappingRule::Subject::kGroup || rule.matches.contains("ary_group") ||
           rule.target.contains("ary_group");
  };
  const auto is_group = [](const FairChoice& choice) {
    return choice.kind == FairChoice::Kind::kPrimaryGroup ||
           choice.kind == FairChoice::Kind::kSecondaryGroup;
  };
  return std::ranges::any_of(placement.mappings, maps_groups) ||
         std::ranges::any_of(placement.fair_rules, [&](const FairRule& rule) {
           return is_group(rule.choice) || (rule.parent && is_group(*rule.parent));
         });
}

Result<> check_target(const QueuePlan& plan, const QueueNames& names, const std::string& target) {
  const std::vector<std::string> parts = split_path(target);
  const auto variable = std::ranges::find_first_of(parts, kVariables);
  if (variable == parts.end()) {
    HEDDLE_TRY(usable_leaf(plan, names, target, true));
  } else if (variable != parts.begin()) {
    const std::string stem = absl::StrJoin(parts.begin(), variable, ".");
    const Sprout sprout = HEDDLE_TRY(find_sprout(plan, names, stem));
    if (sprout.names.empty() && plan.queues[sprout.parent].is_leaf()) {
      return fail("{} is a leaf queue", sprout.path);
    }
  }
  return {};
}

std::string under_root(const std::string& path) {
  return path == "root" || path.starts_with("root.") ? path : "root." + path;
}

}  // namespace heddle
