#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "model/resources.h"

// What the operator says about nodes.
namespace heddle {

inline constexpr const char* kDefaultRack = "/default-rack";

// Of a host's name or address. They go into addresses, links and commands as they are.
bool is_host_letter(char letter);

// A host's name in lower case, with no brackets or final dot.
std::string plain_host(std::string_view name);

// The include and exclude files. An entry is a plain_host() or an address, and may have a port.
struct HostLists {
  std::set<std::string> included;                           // if there are none, all are
  std::map<std::string, std::optional<Duration>> excluded;  // with their own timeouts

  struct Verdict {
    bool is_included = true;
    bool is_excluded = false;
    std::optional<Duration> timeout;

    [[nodiscard]] bool admits() const { return is_included && !is_excluded; }
    [[nodiscard]] bool is_in_neither() const { return !is_included && !is_excluded; }
  };

  // `addresses` are those of its host. They matter only if an entry is one.
  [[nodiscard]] Verdict judge(const NodeId& node, const std::vector<std::string>& addresses) const;

  bool operator==(const HostLists&) const = default;
};

// A size that replaces a node's own, in the types that it names.
struct NodeSize {
  std::array<std::optional<std::int64_t>, kMaxResourceTypes> amounts;
  std::optional<Duration> overcommit_timeout;  // empty: containers that no longer fit may stay

  [[nodiscard]] Resources applied_to(Resources size) const;

  bool operator==(const NodeSize&) const = default;
};

using NodeSizes = std::map<NodeId, NodeSize>;

}  // namespace heddle
