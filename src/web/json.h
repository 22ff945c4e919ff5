#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace heddle::web {

using Json = nlohmann::json;

// Users' text need not be UTF-8. Bytes that are not become U+FFFD.
inline std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// {"name": value}, without the copy that a braced list makes.
inline Json wrapped(const char* name, Json value) {
  Json object;
  object[name] = std::move(value);
  return object;
}

}  // namespace heddle::web
