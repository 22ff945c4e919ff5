#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "web/http.h"

// A master's pages come from the manager's address, so a browser would let them act as the viewer.
// They are therefore sandboxed: each has an origin of its own, "null", which is the same as no
// other.
//
// That alone would break them, since they could neither use storage nor read their own data. So
// each page gets a script that mends both. It sends a key with the page's requests, and only
// replies to those may be read. No other page can learn the key.
namespace heddle::web {

inline constexpr const char* kPageKeyHeader = "x-heddle-page-key";
inline constexpr const char* kPageScriptPath = "/proxy/sandbox.js";

Response page_script();
std::string page_script_tag(std::string_view key);

// Where in a page the tag goes: as early as can be without hiding the doctype. Empty if that
// depends on what follows `start`.
std::optional<std::size_t> place_for_script(std::string_view start);

// Whether a browser asks for a page to show, and not a script for its text.
bool is_navigation(const Request& request);

// Before it sends the key, a browser asks whether it may.
Response answer_preflight(const Request& request);

// Adds the headers that every reply through the proxy must have.
void confine(const Request& request, bool has_key, Response& response);

}  // namespace heddle::web
