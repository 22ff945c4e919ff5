#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "config/problem.h"

namespace heddle::config {

// Each limit is for one file together with all that it includes.
inline constexpr std::size_t kMaxXmlBytes = std::size_t{64} << 20;  // with entities expanded
inline constexpr std::size_t kMaxIncludeDepth = 16;
inline constexpr std::size_t kMaxIncludes = 1000;

struct Property {
  Origin origin;  // the line is that of the name
  std::string value;
  bool is_final = false;
};

struct XmlContent {
  std::vector<Property> properties;  // in the order written, repeats included
  std::vector<Problem> problems;
  std::vector<Problem> warnings;
};

// Reads a file in Hadoop's format, as far as it can. It opens local regular files and nothing else.
XmlContent read_xml(const std::filesystem::path& file);

}  // namespace heddle::config
