#include "config/queue_keys.h"

#include "base/text.h"

namespace heddle::config {

std::string plain_class_name(std::string_view name) {
  return to_lower(name.substr(name.rfind('.') + 1));
}

std::string QueueKeys::operator()(std::string_view setting) const {
  for (const std::string& prefix : prefixes_) {
    if (std::string key = prefix + std::string(setting); site_->is_set(key)) {
      return key;
    }
  }
  return prefixes_.front() + std::string(setting);
}

std::string QueueKeys::or_global(std::string_view setting) const {
  std::string own = (*this)(setting);
  const bool has_global = site_->text(global_key(setting)).has_value();
  return has_global && !site_->text(own) ? global_key(setting) : own;
}

std::set<std::string> QueueKeys::names(std::string_view before, std::string_view after) const {
  std::set<std::string> found;
  for (const std::string& prefix : prefixes_) {
    const std::string head = prefix + std::string(before);
    for (const std::string& key : site_->keys_under(head)) {
      if (key.size() > head.size() + after.size() && key.ends_with(after)) {
        found.insert(key.substr(head.size(), key.size() - head.size() - after.size()));
      }
    }
  }
  return found;
}

}  // namespace heddle::config
