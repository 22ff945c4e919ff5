#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/problem.h"

namespace heddle::config {

// Of one element, with the namespaces that are declared around it, in XML that comes from a user.
inline constexpr int kMaxXmlAttributes = 1000;

using Attributes = std::map<std::string, std::string, std::less<>>;

// Hears a document's elements, by their local names, with entities already replaced.
class XmlListener {
 public:
  virtual ~XmlListener() = default;
  virtual void open(std::string_view element, const Attributes& attributes,
                    const Origin& where) = 0;
  virtual void text(std::string_view text) = 0;
  virtual void close() = 0;
};

// Goes on after an error, to find the others. The file's bytes and those of each use of an entity
// are taken from `budget`, and reading ends when it runs out.
void parse_xml(const std::filesystem::path& file, XmlListener& listener, std::size_t& budget,
               std::vector<Problem>& problems);

// For one element that comes from a user. It can declare no entity, and so names no file. False if
// it is not well-formed.
bool parse_xml_element(std::string_view text, XmlListener& listener);

// The same for a whole document, which may have a declaration and comments first, but no DOCTYPE.
bool parse_xml_document(std::string_view text, XmlListener& listener);

// The file that a path or a file: URL names, seen from `folder`. Other URLs are refused.
Result<std::filesystem::path> local_file(std::string_view reference,
                                         const std::filesystem::path& folder);

}  // namespace heddle::config
