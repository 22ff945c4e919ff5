#include "web/cross_origin.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fnmatch.h>

#include <algorithm>
#include <regex>

#include "base/text.h"

namespace heddle::web {
namespace {

constexpr std::string_view kRegexMark = "regex:";
constexpr std::size_t kMaxOriginBytes = 300;  // a scheme, the longest host name, and a port

std::string cross_origin_key(std::string_view name) {
  return fmt::format("hadoop.http.cross-origin.{}", name);
}

Result<std::function<bool(const std::string&)>> origin_test(const std::string& allowed) {
  if (!allowed.starts_with(kRegexMark)) {
    // Only * is special, and an IPv6 address has brackets.
    return [wildcard = absl::StrReplaceAll(allowed, {{"[", "\\["}, {"?", "\\?"}})](
               const std::string& origin) {
      return ::fnmatch(wildcard.c_str(), origin.c_str(), FNM_CASEFOLD) == 0;
    };
  }
  try {
    return [pattern = std::regex(allowed.substr(kRegexMark.size()))](const std::string& origin) {
      return std::regex_match(origin, pattern);
    };
  } catch (const std::regex_error& error) {
    return fail("'{}' is not a regular expression: {}", allowed, error.what());
  }
}

}  // namespace

CrossOrigin CrossOrigin::read(config::Site& site, std::string_view prefix) {
  const bool is_on_here =
      site.boolean(fmt::format("{}.webapp.cross-origin.enabled", prefix), false);
  const bool is_on = site.boolean(cross_origin_key("enabled"), false) || is_on_here;
  CrossOrigin rules;
  const std::string origins_key = cross_origin_key("allowed-origins");
  for (const std::string& allowed : site.list(origins_key, "*")) {
    if (auto test = origin_test(allowed); is_on && test) {
      rules.origins_.push_back(*std::move(test));
    } else if (is_on) {
      site.reject(origins_key, test.error().message);
    }
  }
  for (const std::string& method :
       site.list(cross_origin_key("allowed-methods"), "GET,POST,HEAD")) {
    if (to_lower(method) == "get" || to_lower(method) == "head") {
      rules.methods_.emplace_back(to_lower(method) == "get" ? "GET" : "HEAD");
    }
  }
  rules.headers_ =
      site.list(cross_origin_key("allowed-headers"), "X-Requested-With,Content-Type,Accept,Origin");
  rules.max_age_seconds_ = site.integer(cross_origin_key("max-age"), 1800);
  return rules;
}

// The pages of users' masters have the origin "null", which not even * admits.
bool CrossOrigin::admits(const std::string& origin) const {
  return origin.size() <= kMaxOriginBytes && origin.contains("://") &&
         std::ranges::any_of(origins_, [&origin](const auto& test) { return test(origin); });
}

Fields CrossOrigin::headers_for(const Request& request) const {
  Fields fields;
  const std::string origin = request.headers.first("origin").value_or("");
  const std::string method =
      request.method == "OPTIONS"
          ? request.headers.first("access-control-request-method").value_or("")
          : request.method;
  if (std::ranges::find(methods_, method) != methods_.end() && admits(origin)) {
    fields.add("Access-Control-Allow-Origin", origin);
    fields.add("Access-Control-Allow-Credentials", "true");
    fields.add("Access-Control-Allow-Methods", absl::StrJoin(methods_, ","));
    fields.add("Access-Control-Allow-Headers", absl::StrJoin(headers_, ","));
    fields.add("Access-Control-Max-Age", std::to_string(max_age_seconds_));
    fields.add("Vary", "Origin");
  }
  return fields;
}

}  // namespace heddle::web
