#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "view/filter.h"
#include "web/http.h"

namespace heddle::web {

// The values of a parameter that may be repeated, and may be a list with commas.
std::vector<std::string> listed_in(const Fields& query, std::string_view name);

// Those that `state` and `states` name.
Result<std::vector<ApplicationState>> states_in(const Fields& query);

// The filters of /apps. An error is the message of a bad request.
Result<view::ApplicationFilter> application_filter(const Fields& query,
                                                   const view::Snapshot& snapshot);

// The fields that deSelects names.
Result<std::vector<std::string>> deselected_fields(const Fields& query);

}  // namespace heddle::web
