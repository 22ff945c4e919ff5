#include "config/fair/edits.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"
#include "model/on_demand.h"

namespace heddle::config::fair {
namespace {

constexpr std::string_view kElementPrefix = "allocations.";

using Owners = std::vector<XmlElement*>;

bool declares(const XmlElement& element, const std::string& kind, const std::string& name) {
  const bool is_of_kind = element.name() == kind || (kind == "queue" && element.name() == "pool");
  const std::string own = element.attribute("name");
  return is_of_kind && (own == name || (name == "root" && to_lower(own) == name));
}

// A queue may be declared many times.
Owners declarations_in(const Owners& owners, const std::string& kind, const std::string& name) {
  Owners found;
  for (XmlElement* owner : owners) {
    for (XmlElement& element : owner->children) {
      if (declares(element, kind, name)) {
        found.push_back(&element);
      }
    }
  }
  return found;
}

Owners declare(const Owners& owners, const std::string& kind, const std::string& name) {
  if (declarations_in(owners, kind, name).empty()) {
    owners.back()->children.push_back({.origin = {.key = kind}, .attributes = {{"name", name}}});
  }
  return declarations_in(owners, kind, name);
}

Owners declare_queue(Owners owners, const std::vector<std::string>& path) {
  // A file may leave the root out, and have its children at the top.
  if (declarations_in(owners, "queue", "root").empty()) {
    XmlElement root{.origin = {.key = "queue"}, .attributes = {{"name", "root"}}};
    for (XmlElement* owner : owners) {
      for (XmlElement& element : std::exchange(owner->children, {})) {
        const bool is_queue = element.name() == "queue" || element.name() == "pool";
        (is_queue ? root : *owner).children.push_back(std::move(element));
      }
    }
    owners.back()->children.push_back(std::move(root));
  }
  for (const std::string& name : path) {
    owners = declare(owners, "queue", name);
  }
  return owners;
}

Result<Owners> owners_named(XmlElement& allocations, std::string_view owner) {
  Owners file{&allocations};
  if (owner.empty()) {
    return file;
  }
  const std::string name(owner.substr(owner.find('.') + 1));
  if (owner.starts_with("user.")) {
    return declare(file, "user", name);
  }
  const std::vector<std::string> path = split_path(name);
  if (!owner.starts_with("queue.") || path.front() != "root" || path.size() > kMaxQueueDepth) {
    return fail(
        "write allocations.queue.root.PATH.ELEMENT, allocations.user.NAME.ELEMENT or "
        "allocations.ELEMENT");
  }
  return declare_queue(file, path);
}

}  // namespace

std::string queue_element_key(std::string_view path, std::string_view element) {
  return fmt::format("{}queue.{}.{}", kElementPrefix, path, element);
}

std::string user_element_key(std::string_view user, std::string_view element) {
  return fmt::format("{}user.{}.{}", kElementPrefix, user, element);
}

bool is_element_key(std::string_view key) { return key.starts_with(kElementPrefix); }

Result<> set_element(XmlTree& tree, std::string_view key, const std::string& value) {
  if (tree.document.children.empty()) {
    tree.document.children.push_back({.origin = {.key = "allocations"}});
  }
  key.remove_prefix(kElementPrefix.size());
  const std::size_t dot = key.rfind('.');
  const std::string name(key.substr(dot + 1));
  const Owners owners = HEDDLE_TRY(owners_named(
      tree.document.children.front(), key.substr(0, dot == std::string_view::npos ? 0 : dot)));
  for (XmlElement* owner : owners) {
    std::erase_if(owner->children, [&](const XmlElement& old) { return old.name() == name; });
  }
  if (!value.empty()) {
    owners.back()->children.push_back({.origin = {name, "(given)"}, .text = value});
  }
  return {};
}

}  // namespace heddle::config::fair
