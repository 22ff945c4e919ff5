#include "node/localizer/pattern.h"

#include <boost/regex.hpp>

#include "base/text.h"

namespace heddle::node::localizer {

Result<NameTest> compile_pattern(const std::string& pattern) try {
  const boost::regex expression(pattern, boost::regex::perl);
  return [expression](const char* name) { return boost::regex_match(name, expression); };
} catch (const boost::regex_error& error) {
  return fail("its pattern is not a regular expression: {}", printable(error.what()));
}

}  // namespace heddle::node::localizer
