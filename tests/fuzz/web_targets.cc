#include "base/check.h"
#include "fuzz/target.h"
#include "manager/rest/submission.h"
#include "node/shuffle/wire.h"
#include "protocol/writable.h"
#include "web/accept.h"
#include "web/cookie.h"
#include "web/routes.h"
#include "web/url.h"

namespace heddle::fuzz {
namespace {

bool run_http_target(std::string_view input) {
  HEDDLE_CHECK(web::percent_decode(web::percent_encode(input)) == input);
  web::Request request;
  return web::parse_target(input, request);
}

Seeds http_target_seeds() {
  return {"/ws/v1/cluster/apps?states=RUNNING,accepted&limit=5&startedTimeBegin=1&user.name=ann",
          "/proxy/" + web::percent_encode("a/b c") + "/?x&q=1+%26"};
}

// Only the user that it was made for can come out of a cookie.
bool run_headers(std::string_view input) {
  static const web::CookieSigner signer;
  const Timestamp now = from_epoch_ms(1);
  const Timestamp later = from_epoch_ms(1000);
  HEDDLE_CHECK(!signer.user_in(input, now));
  if (!input.empty()) {
    HEDDLE_CHECK(signer.user_in(signer.issue(std::string(input), later), now) == input);
  }
  web::Fields headers;
  headers.add("accept", std::string(input));
  return web::prefers_xml(headers) || input.starts_with("hadoop.auth=");
}

Seeds header_seeds() {
  return {web::CookieSigner().issue("ann", from_epoch_ms(1000)),
          "application/json;q=0.5, application/xml, */*;q=0.1"};
}

bool run_rest_body(std::string_view input) {
  web::Request request{.body = std::string(input)};
  request.headers.add("content-type", input.starts_with('{') ? "text/json" : "text/xml");
  const auto form = web::Form::read(request, "application-submission-context");
  return form && manager::rest::read_submission_form(*form);
}

Seeds rest_body_seeds() {
  return {R"({"application-id":"application_1_0001","priority":"3","unmanaged-AM":false,)"
          R"("application-tags":{"tag":["a"]},"resource":{"memory":1024,"vCores":1},)"
          R"("am-container-spec":{"commands":{"command":"true"},"environment":{"A":"b"},)"
          R"("credentials":{"secrets":{"entry":[{"key":"k","value":"c2VjcmV0"}]}},)"
          R"("local-resources":{"entry":[{"key":"jar","value":{"type":"FILE",)"
          R"("resource":"hdfs://ann@host:8020/a.jar","visibility":"PUBLIC","size":1}}]}}})",
          R"(<?xml version="1.0" encoding="UTF-8"?><application-submission-context a="b">)"
          "<application-id>application_1_0001</application-id><am-container-spec><environment>"
          "<entry><key>A</key><value>&lt;<![CDATA[b]]></value></entry></environment>"
          "</am-container-spec></application-submission-context>"};
}

// A map's id becomes part of a path.
bool run_shuffle_request(std::string_view input) {
  web::Request request;
  request.headers.add("name", std::string(node::kShuffleName));
  request.headers.add("version", std::string(node::kShuffleVersion));
  const auto key = node::parse_job_key(input);
  HEDDLE_CHECK(!node::is_signed({0, "secret"}, std::string(input), 13562, "/mapOutput"));
  if (!web::parse_target(input, request)) {
    return key.has_value();
  }
  const auto fetch = node::parse_fetch(request);
  for (const std::string& map : fetch ? fetch->maps : Seeds()) {
    HEDDLE_CHECK(!map.empty() && map != "." && map != ".." && !map.contains('/') &&
                 !map.contains('\0'));
  }
  return fetch.has_value();
}

Seeds shuffle_request_seeds() {
  std::string token;
  protocol::put_item(token, "job_1_0001");
  protocol::put_item(token, "password");
  return {"/mapOutput?job=job_1_0001&reduce=0&map=attempt_1_0001_m_0,b%2e&keepAlive=true", token};
}

}  // namespace

std::vector<Target> web_targets() {
  return {{"http_target", run_http_target, http_target_seeds},
          {"http_headers", run_headers, header_seeds},
          {"rest_body", run_rest_body, rest_body_seeds},
          {"shuffle_request", run_shuffle_request, shuffle_request_seeds}};
}

}  // namespace heddle::fuzz
