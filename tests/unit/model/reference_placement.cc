#include "model/reference_placement.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

namespace heddle::reference {
namespace {

// Throughout, the empty text stands for no queue.

std::string escaped(const std::string& name) { return absl::StrReplaceAll(name, {{".", "_dot_"}}); }

std::string look_up(const Queues& queues, const std::string& name) {
  if (queues.contains(name) || name.contains('.')) {
    return queues.contains(name) ? name : "";
  }
  for (const bool is_on_demand : {false, true}) {
    std::vector<std::string> found;
    for (const auto& [path, queue] : queues) {
      if (path.ends_with("." + name) && queue.is_on_demand == is_on_demand) {
        found.push_back(path);
      }
    }
    if (!found.empty()) {
      return found.size() == 1 ? found.front() : "";
    }
  }
  return "";
}

std::string leaf_at(const Queues& queues, const std::string& target, bool creates) {
  const std::size_t dot = std::min(target.find('.'), target.size());
  const std::string head = look_up(queues, target.substr(0, dot));
  if (head.empty() || (target + ".").contains("..")) {
    return "";
  }
  std::string path = head + target.substr(dot);
  std::string nearest = path;
  int missing = 0;
  for (; !queues.contains(nearest); ++missing) {
    nearest.erase(nearest.rfind('.'));
  }
  const bool is_usable =
      missing == 0 ? queues.at(path).is_leaf : creates && missing <= queues.at(nearest).levels_made;
  return is_usable ? path : "";
}

std::string fill_in(const Queues& queues, const std::string& target, const Submission& submission,
                    const std::string& default_queue) {
  const std::vector<std::string>& groups = submission.principal.groups;
  std::string above;
  for (std::string part : std::vector<std::string>(absl::StrSplit(target, '.'))) {
    if (part == "%user") {
      part = escaped(submission.principal.name);
    } else if (part == "%primary_group") {
      part = groups.empty() ? "" : escaped(groups.front());
    } else if (part == "%secondary_group") {
      part = "";
      for (std::size_t index = groups.size(); index-- > 1;) {
        const std::string place = above + escaped(groups[index]);
        part = look_up(queues, place).empty() ? part : escaped(groups[index]);
      }
    } else if (part == "%application") {
      part = submission.name;
    } else if (part == "%specified") {
      part = submission.queue == "default" ? "" : submission.queue;
    } else if (part == "%default") {
      part = default_queue;
    }
    above += part + ".";
  }
  return above.substr(0, above.size() - 1);
}

bool applies(const MappingRule& rule, const Submission& submission) {
  using enum MappingRule::Subject;
  const Principal& principal = submission.principal;
  return rule.subject == kAnyone || (rule.subject == kUser && rule.matches == principal.name) ||
         (rule.subject == kGroup && std::ranges::count(principal.groups, rule.matches) > 0) ||
         (rule.subject == kApplication && rule.matches == submission.name);
}

std::string choose(const Queues& queues, const FairChoice& choice, const std::string& parent,
                   const Submission& submission) {
  using enum FairChoice::Kind;
  const auto& [user, groups] = submission.principal;
  std::vector<std::string> paths;
  if (choice.kind == kSpecified && submission.queue != "default") {
    paths = {(submission.queue.starts_with("root.") ? "" : "root.") + submission.queue};
  } else if (choice.kind == kUser) {
    paths = {parent + "." + escaped(user)};
  } else if (choice.kind == kPrimaryGroup) {
    if (groups.empty()) {
      return kRefused;
    }
    paths = {parent + "." + escaped(groups.front())};
  } else if (choice.kind == kSecondaryGroup) {
    for (const std::string& group : groups) {
      paths.push_back(parent + "." + escaped(group));
    }
  } else if (choice.kind == kDefault) {
    paths = {choice.queue};
  }
  for (const std::string& path : paths) {
    const bool is_listed = queues.contains(path) && !queues.at(path).is_on_demand;
    if (is_listed || (choice.creates && choice.kind != kSecondaryGroup)) {
      return path;
    }
  }
  return "";
}

}  // namespace

std::string place_by_mappings(const Queues& queues, const PlacementPlan& plan,
                              const Submission& submission) {
  std::string default_queue = "root.default";
  for (const MappingRule& rule : plan.mappings) {
    if ((submission.queue != "default" && !plan.overrides) || !applies(rule, submission)) {
      continue;
    }
    if (rule.action == MappingRule::Action::kReject) {
      return kRefused;
    }
    const std::string target = fill_in(queues, rule.target, submission, default_queue);
    if (rule.action == MappingRule::Action::kSetDefault) {
      default_queue = target;
    } else if (std::string leaf = leaf_at(queues, target, rule.creates); !leaf.empty()) {
      return leaf;
    } else if (rule.fallback != MappingRule::Fallback::kSkip) {
      leaf = leaf_at(queues, default_queue, false);
      return rule.fallback == MappingRule::Fallback::kDefault && !leaf.empty() ? leaf : kRefused;
    }
  }
  return submission.queue;
}

std::string place_by_fair_rules(const Queues& queues, const PlacementPlan& plan,
                                const Submission& submission) {
  for (const FairRule& rule : plan.fair_rules) {
    if (rule.choice.kind == FairChoice::Kind::kReject) {
      return kNowhere;
    }
    const std::string parent =
        rule.parent ? choose(queues, *rule.parent, "root", submission) : "root";
    if (parent == kRefused) {
      return kRefused;
    }
    const bool may_have_children =
        !parent.empty() && !(queues.contains(parent) && queues.at(parent).is_leaf);
    std::string chosen = may_have_children ? choose(queues, rule.choice, parent, submission) : "";
    if (!chosen.empty()) {
      return chosen;
    }
  }
  return kNowhere;
}

}  // namespace heddle::reference
