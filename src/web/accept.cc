#include "web/accept.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.h"

namespace heddle::web {
namespace {

// How much a type is wanted. Between equal qualities, the one that is named wins, and then the
// first.
struct Liking {
  double quality = 0;
  std::ptrdiff_t exactness = 0;
  int earliness = std::numeric_limits<int>::min();

  auto operator<=>(const Liking&) const = default;
};

Liking liking_for(std::string_view type, const Fields& headers) {
  const std::array<std::string_view, 3> ranges{"*/*", "application/*", type};
  Liking liking{.exactness = -1};
  int earliness = 0;
  for (const std::string& header : headers.all("accept")) {
    for (const std::string& item : split_list(to_lower(header))) {
      const std::vector<std::string> parts = split_list(item, ';');
      const auto* range = std::ranges::find(ranges, parts.empty() ? "" : parts.front());
      --earliness;
      if (range == ranges.end() || range - ranges.begin() <= liking.exactness) {
        continue;
      }
      liking = {1, range - ranges.begin(), earliness};
      for (const std::string& part : parts) {
        if (part.starts_with("q=")) {
          liking.quality = parse_number<double>(part.substr(2)).value_or(0);
        }
      }
    }
  }
  return liking;
}

}  // namespace

bool prefers_xml(const Fields& headers) {
  const Liking xml = liking_for("application/xml", headers);
  return xml.quality > 0 && xml > liking_for("application/json", headers);
}

}  // namespace heddle::web
