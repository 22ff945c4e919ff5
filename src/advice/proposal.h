#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advice/live.h"
#include "base/result.h"
#include "config/site.h"
#include "config/xml_tree.h"

namespace heddle::advice {

// Other settings for the queues, whole enough to be read on another machine.
struct Proposal {
  std::optional<std::vector<config::Property>> properties;  // in place of the site's files
  std::optional<config::XmlTree> allocations;               // in place of its Fair file
  config::Site::Pairs edits;                                // on top; an empty value unsets
};

// What a site's files say of the queues. The rest, with its passwords, is left out. It fails
// only if a further file that they name cannot be read.
Result<Proposal> propose_files(config::Site& site);

// The site as a refresh would find it. A bad edit becomes one of its problems.
config::Site proposed_site(const Live& live, const Proposal& proposal);

std::string to_json(const Proposal& proposal);
Result<Proposal> parse_proposal(std::string_view json);

}  // namespace heddle::advice
