#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "config/xml_tree.h"

// Names for the elements of an allocation file, so that one can be changed as a key can.
namespace heddle::config::fair {

std::string queue_element_key(std::string_view path, std::string_view element);
std::string user_element_key(std::string_view user, std::string_view element);

bool is_element_key(std::string_view key);

// `key` is "allocations.queue.PATH.ELEMENT", "allocations.user.NAME.ELEMENT" or
// "allocations.ELEMENT". An empty value removes the element.
Result<> set_element(XmlTree& tree, std::string_view key, const std::string& value);

}  // namespace heddle::config::fair
