#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/origin.h"

namespace heddle {

// One of the Capacity Scheduler's queue mappings, or one of its JSON rules.
struct MappingRule {
  enum class Subject { kAnyone, kUser, kGroup, kApplication };
  enum class Action { kPlace, kReject, kSetDefault };
  enum class Fallback { kSkip, kReject, kDefault };  // when `target` names no usable leaf

  Subject subject = Subject::kAnyone;
  std::string matches;
  Action action = Action::kPlace;
  std::string target;  // a path, whose parts may be variables such as %user
  bool creates = true;
  Fallback fallback = Fallback::kSkip;
  Origin origin;

  bool operator==(const MappingRule&) const = default;
};

// How a rule of a Fair file comes by a queue's name.
struct FairChoice {
  enum class Kind { kSpecified, kUser, kPrimaryGroup, kSecondaryGroup, kDefault, kReject };

  Kind kind = Kind::kReject;
  bool creates = true;
  std::string queue = "root.default";  // for kDefault

  bool operator==(const FairChoice&) const = default;
};

struct FairRule {
  FairChoice choice;
  std::optional<FairChoice> parent;  // the nested rule; without it the parent is the root
  Origin origin;

  bool operator==(const FairRule&) const = default;
};

// Which queue an application goes to. The first rule that gives an answer decides.
struct PlacementPlan {
  std::vector<MappingRule> mappings;
  bool overrides = false;  // mappings apply also where the user names a queue
  std::vector<FairRule> fair_rules;

  bool operator==(const PlacementPlan&) const = default;
};

}  // namespace heddle
