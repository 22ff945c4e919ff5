#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/problem.h"
#include "config/xml_events.h"

namespace heddle::config {

inline constexpr std::size_t kMaxXmlTreeDepth = 64;

struct XmlElement {
  Origin origin;  // the key is the element's name
  Attributes attributes;
  std::string text;
  std::vector<XmlElement> children;

  [[nodiscard]] const std::string& name() const { return origin.key; }
  [[nodiscard]] std::string attribute(std::string_view name) const;  // trimmed; empty if absent
};

struct XmlTree {
  XmlElement document;             // it has no name, and the outermost element is its child
  std::vector<std::string> files;  // all that were read
  std::vector<Problem> problems;
};

// Reads any XML, within the limits of xml.h. An xi:include stands for its file's outermost element.
XmlTree read_xml_tree(const std::filesystem::path& file);

}  // namespace heddle::config
