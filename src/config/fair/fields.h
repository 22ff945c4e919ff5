#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/site.h"
#include "config/xml_tree.h"
#include "model/queue_plan.h"

namespace heddle::config::fair {

inline constexpr const char* kUnhonouredElement = "this element is not honoured";

using Elements = std::vector<const XmlElement*>;

// A setting is empty if it is absent, or if it is bad: the site then has the problem.
template <class T>
using Setting = std::optional<Sourced<T>>;

// The elements within a queue, a user or the whole file. Of two with one name, the last counts.
class Fields {
 public:
  using Names = std::initializer_list<std::string_view>;  // a name, and its older spellings

  // A queue that is declared twice has the elements of both.
  Fields(Site& site, const Elements& owners);

  Elements all(Names names);
  const XmlElement* last(Names names);

  Setting<std::int64_t> count(std::string_view name);
  Setting<Ratio> number(std::string_view name);
  Setting<bool> boolean(std::string_view name);
  Setting<Duration> seconds(std::string_view name);
  Setting<std::optional<Ratio>> master_share(std::string_view name);  // -1 is no limit
  Setting<Ordering> policy(Names names);
  Setting<Acl> acl(std::string_view name);

  // Percentages are shares of the cluster. What it leaves out has no limit.
  Setting<Capacity> limit(std::string_view name, const ResourceTypes& types);

  // Hadoop ignores one that is given as a percentage, and so do we, with a warning.
  Setting<Capacity> amounts(std::string_view name, const ResourceTypes& types,
                            std::int64_t unnamed);

  // Of each element that no call has asked for.
  void warn_of_the_rest();

 private:
  template <class T, class Parse>
  Setting<T> parsed(const XmlElement* element, Parse parse);

  Site& site_;
  Elements elements_;
  std::set<const XmlElement*> asked_;
};

// No limit on a resource.
inline constexpr Quota kWholeCluster{.form = Quota::Form::kClusterShare, .ratio = Ratio::whole()};

}  // namespace heddle::config::fair
