#include "model/node_plan.h"

#include <cctype>

#include "base/text.h"

namespace heddle {

bool is_host_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("-._:[]%").contains(letter);
}

std::string plain_host(std::string_view name) {
  if (name.starts_with('[') && name.ends_with(']')) {
    name = name.substr(1, name.size() - 2);
  }
  return to_lower(name.ends_with('.') ? name.substr(0, name.size() - 1) : name);
}

HostLists::Verdict HostLists::judge(const NodeId& node,
                                    const std::vector<std::string>& addresses) const {
  Verdict verdict{.is_included = included.empty()};
  std::vector<std::string> hosts = addresses;
  hosts.push_back(plain_host(node.host));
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

Resources NodeSize::applied_to(Resources size) const {
  for (std::size_t type = 0; type < amounts.size(); ++type) {
    size[type] = amounts[type].value_or(size[type]);
  }
  return size;
}

}  // namespace heddle
