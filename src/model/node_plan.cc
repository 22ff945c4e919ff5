#include "model/node_plan.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "base/address.h"
#include "base/text.h"

namespace heddle {
namespace {

// An IPv6 address is not a host and a port.
std::optional<NodeId> with_port(std::string_view entry) {
  return IpAddress::parse(entry) ? std::nullopt : parse_node_id(entry);
}

bool is_address(const std::string& entry) {
  return IpAddress::parse(entry) || (with_port(entry) && IpAddress::parse(with_port(entry)->host));
}

std::string plain_name(std::string_view name) {
  if (name.starts_with('[') && name.ends_with(']')) {
    name = name.substr(1, name.size() - 2);
  }
  const std::optional<IpAddress> address = IpAddress::parse(name);
  return address ? to_string(*address)
                 : to_lower(name.ends_with('.') ? name.substr(0, name.size() - 1) : name);
}

}  // namespace

bool is_host_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("-._:[]%").contains(letter);
}

std::string plain_host(std::string_view text) {
  const std::optional<NodeId> node = with_port(text);
  return node ? to_string(NodeId{plain_name(node->host), node->port}) : plain_name(text);
}

HostLists::Verdict HostLists::judge(const NodeId& node,
                                    const std::vector<std::string>& addresses) const {
  Verdict verdict{.is_included = included.empty()};
  std::vector<std::string> hosts = addresses;
  hosts.push_back(plain_name(node.host));
  // Of several timeouts, that of the most exact entry comes last.
  for (const std::string& host : hosts) {
    for (const std::string& entry : {host, to_string(NodeId{host, node.port})}) {
      verdict.is_included = verdict.is_included || included.contains(entry);
      if (const auto found = excluded.find(entry); found != excluded.end()) {
        verdict.is_excluded = true;
        verdict.timeout = found->second ? found->second : verdict.timeout;
      }
    }
  }
  return verdict;
}

bool HostLists::names_addresses() const {
  return std::ranges::any_of(included, is_address) ||
         std::ranges::any_of(std::views::keys(excluded), is_address);
}

Resources NodeSize::applied_to(Resources size) const {
  for (std::size_t type = 0; type < amounts.size(); ++type) {
    size[type] = amounts[type].value_or(size[type]);
  }
  return size;
}

}  // namespace heddle
