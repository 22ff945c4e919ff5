#include "config/host_lists.h"

#include <algorithm>
#include <chrono>
#include <ranges>

#include "base/address.h"
#include "base/text.h"
#include "config/text_file.h"
#include "config/xml_tree.h"

namespace heddle::config {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxEntryBytes = 300;

using Hosts = decltype(HostLists::excluded);

// An IPv6 address is not a host and a port.
std::optional<NodeId> with_port(std::string_view entry) {
  return IpAddress::parse(entry) ? std::nullopt : parse_node_id(entry);
}

bool is_address(const std::string& entry) {
  return IpAddress::parse(with_port(entry).value_or(NodeId{entry}).host).has_value();
}

// Reads one include or exclude file.
class HostFile {
 public:
  HostFile(Site& site, std::string path) : site_(site), path_(std::move(path)) {}

  Hosts read(std::string_view key) {
    const Result<std::string> text = read_text_file(path_);
    if (!text) {
      site_.reject(key, text.error().message);
    } else if (!to_lower(path_).ends_with(".xml")) {
      read_plain(*text);
    } else if (!trim(*text).empty()) {
      read_xml();
    }
    return std::move(hosts_);
  }

 private:
  void read_plain(const std::string& text) {
    for (const auto& [number, words] : split_into_words(text)) {
      for (const std::string& word : words) {
        add(word, std::nullopt, {.file = path_, .line = number});
      }
    }
  }

  void read_xml() {
    const XmlTree tree = read_xml_tree(path_);
    for (const Problem& problem : tree.problems) {
      site_.reject(problem);
    }
    for (const XmlElement& outermost : tree.document.children) {
      read_element(outermost, true);
    }
  }

  void read_element(const XmlElement& element, bool is_outermost) {
    if (to_lower(element.name()) == "host") {
      read_host(element);
      return;
    }
    if (!trim(element.text).empty() || (!is_outermost && element.children.empty())) {
      site_.warn({element.origin, "this is ignored; write <host><name>HOST</name></host>"});
    }
    for (const XmlElement& child : element.children) {
      read_element(child, false);
    }
  }

  void read_host(const XmlElement& host) {
    std::optional<Duration> timeout;
    std::vector<const XmlElement*> names;
    for (const XmlElement& child : host.children) {
      const std::string kind = to_lower(child.name());
      if (kind == "name") {
        names.push_back(&child);
      } else if (kind != "timeout" || timeout) {
        site_.warn({child.origin, "this is ignored: a host has names, and one timeout"});
      } else if (!trim(child.text).empty()) {
        timeout = read_timeout(child);
      }
    }
    if (names.empty()) {
      site_.reject({host.origin, "it has no <name>"});
    }
    for (const XmlElement* name : names) {
      for (const WordLine& line : split_into_words(name->text)) {
        for (const std::string& word : line.words) {
          add(word, timeout, name->origin);
        }
      }
    }
  }

  std::optional<Duration> read_timeout(const XmlElement& element) {
    const Result<Duration> timeout = parse_duration(element.text, 1s);
    if (!timeout) {
      site_.reject({element.origin, timeout.error().message});
      return std::nullopt;
    }
    return std::max<Duration>(*timeout, -1s);
  }

  void add(const std::string& word, std::optional<Duration> timeout, const Origin& origin) {
    if (word.size() > kMaxEntryBytes || !std::ranges::all_of(word, is_host_letter)) {
      site_.reject(
          {origin, fmt::format("\"{}\" is no host's name or address{}",
                               printable(keep_tail(word, kMaxEntryBytes)),
                               word.contains('<') ? "; XML needs a file named *.xml" : "")});
      return;
    }
    const auto [entry, is_new] = hosts_.try_emplace(plain_entry(word), timeout);
    if (!is_new && std::exchange(entry->second, timeout) != timeout) {
      site_.warn({origin, word + " is listed before, with another timeout; the last one counts"});
    }
  }

  Site& site_;
  std::string path_;
  Hosts hosts_;
};

NodeSize read_node_size(Site& site, const std::string& node) {
  const auto key = [&](std::string_view name) {
    return fmt::format("yarn.resource.dynamic.{}.{}", node, name);
  };
  NodeSize size;
  if (site.text(key("memory"))) {
    size.amounts[kMemory] = site.size(key("memory"), 0, kMegabyte, {0, kMaxResourceAmount});
  }
  if (site.text(key("vcores"))) {
    size.amounts[kVcores] = site.integer(key("vcores"), 0, {0, kMaxResourceAmount});
  }
  const Duration timeout = site.duration(key("overcommittimeout"), -1ms, 1ms, Duration::min());
  size.overcommit_timeout = timeout < 0ms ? std::nullopt : std::optional(timeout);
  return size;
}

}  // namespace

std::string plain_entry(std::string_view text) {
  const std::optional<NodeId> node = with_port(text);
  std::string host = plain_host(node ? node->host : text);
  if (const std::optional<IpAddress> address = IpAddress::parse(host)) {
    host = to_string(*address);
  }
  return node ? to_string(NodeId{host, node->port}) : host;
}

bool names_addresses(const HostLists& lists) {
  return std::ranges::any_of(lists.included, is_address) ||
         std::ranges::any_of(std::views::keys(lists.excluded), is_address);
}

HostLists read_host_lists(Site& site, MissingExcludeFile missing) {
  constexpr std::string_view kInclude = "yarn.resourcemanager.nodes.include-path";
  constexpr std::string_view kExclude = "yarn.resourcemanager.nodes.exclude-path";
  HostLists lists;
  if (const std::optional<std::string> path = site.text(kInclude)) {
    for (const auto& [host, timeout] : HostFile(site, *path).read(kInclude)) {
      lists.included.insert(host);
    }
  }
  if (const std::optional<std::string> path = site.text(kExclude)) {
    std::error_code error;
    if (missing == MissingExcludeFile::kWarn && !std::filesystem::exists(*path, error) && !error) {
      site.warn(kExclude, fmt::format("there is no file {}, so no host is excluded", *path));
    } else {
      lists.excluded = HostFile(site, *path).read(kExclude);
    }
  }
  return lists;
}

NodeSizes read_node_sizes(Site& site) {
  constexpr std::string_view kNodes = "yarn.resource.dynamic.nodes";
  Site dynamic = site.with_file("dynamic-resources.xml");
  NodeSizes sizes;
  for (const std::string& node : dynamic.list(kNodes)) {
    const std::optional<NodeId> id = parse_node_id(node);
    const NodeSize size = read_node_size(dynamic, node);
    if (!id) {
      dynamic.reject(kNodes, fmt::format("\"{}\" is not host:port", node));
    } else if (!size.amounts[kMemory] && !size.amounts[kVcores]) {
      dynamic.warn(kNodes, fmt::format("{} is given neither memory nor vcores", node));
    } else {
      sizes[*id] = size;
    }
  }
  for (const Problem& problem : dynamic.problems()) {
    site.reject(problem);
  }
  for (const Problem& warning : dynamic.warnings()) {
    site.warn(warning);
  }
  return sizes;
}

}  // namespace heddle::config
