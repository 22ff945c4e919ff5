#pragma once

#include <string>

#include "config/site.h"

namespace heddle::config {

// For between two tags, and not for an attribute.
std::string xml_text(const std::string& text);

// A file in Hadoop's format, with the properties in this order.
std::string to_xml(const Site::Pairs& properties);

}  // namespace heddle::config
