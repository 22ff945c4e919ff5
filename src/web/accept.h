#pragma once

#include "web/http.h"

namespace heddle::web {

// Whether the Accept header ranks XML above JSON.
bool prefers_xml(const Fields& headers);

}  // namespace heddle::web
