#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "web/http.h"

// /jmx, as Hadoop's servlet answers it.
namespace heddle::web {

using Attribute = std::pair<std::string, std::variant<std::int64_t, double, bool, std::string>>;
using Attributes = std::vector<Attribute>;

struct Bean {
  std::string name;                        // "Hadoop:service=NodeManager,name=NodeManagerMetrics"
  std::string type;                        // its modelerType
  std::function<Attributes()> attributes;  // called only if the bean is asked for
};

// A source of Hadoop's metrics system, such as "QueueMetrics,q0=root", with the tags that all have.
Bean metrics_bean(std::string_view service, const std::string& source,
                  std::function<Attributes()> attributes);

// Honours qry=PATTERN, and get=PATTERN::ATTRIBUTE.
Response jmx_response(const Request& request, const std::vector<Bean>& beans);

}  // namespace heddle::web
