#include "web/proxy/sandbox.h"

#include <fmt/core.h>

#include "base/text.h"

namespace heddle::web {
namespace {

// Never allow-same-origin. A popup that escapes is another document, which the page cannot touch.
constexpr const char* kSandboxPolicy =
    "sandbox allow-scripts allow-forms allow-modals allow-downloads allow-popups "
    "allow-popups-to-escape-sandbox";

constexpr const char* kPageScript = R"js((() => {
  const header = "X-Heddle-Page-Key";
  const key = document.currentScript.dataset.key;
  const home = location.origin + location.pathname.split("/", 3).join("/") + "/";
  const isOwn = (url) => new URL(url, document.baseURI).href.startsWith(home);

  // These last as long as the page.
  for (const name of ["localStorage", "sessionStorage"]) {
    const items = new Map();
    const value = {
      getItem: (item) => items.get(String(item)) ?? null,
      setItem: (item, text) => void items.set(String(item), String(text)),
      removeItem: (item) => void items.delete(String(item)),
      clear: () => items.clear(),
      key: (index) => [...items.keys()][index] ?? null,
      get length() { return items.size; },
    };
    Object.defineProperty(window, name, { value, configurable: true });
  }
  Object.defineProperty(document, "cookie", { get: () => "", set() {}, configurable: true });

  const open = XMLHttpRequest.prototype.open;
  XMLHttpRequest.prototype.open = function (method, url, ...rest) {
    open.call(this, method, url, ...rest);
    if (isOwn(url)) this.setRequestHeader(header, key);
  };
  const fetch = window.fetch;
  window.fetch = async (resource, options) => {
    const request = new Request(resource, options);
    if (isOwn(request.url)) request.headers.set(header, key);
    return fetch(request);
  };
})();
)js";

bool is_from_sandbox(const Request& request) { return request.headers.first("origin") == "null"; }

// A browser fetches modules and fonts as it does data, and they cannot carry the key. Any page may
// load a script or a style anyway.
bool is_code_or_font(std::string_view content_type) {
  const std::string type = to_lower(trim(content_type.substr(0, content_type.find(';'))));
  return type.ends_with("javascript") || type == "text/css" || type.contains("font");
}

void let_sandbox_read(Response& response) {
  response.headers.add("Access-Control-Allow-Origin", "null");
  response.headers.add("Access-Control-Allow-Credentials", "true");
}

}  // namespace

Response page_script() {
  return {.content_type = "text/javascript; charset=utf-8", .body = kPageScript};
}

std::string page_script_tag(std::string_view key) {
  return fmt::format(R"(<script src="{}" data-key="{}"></script>)", kPageScriptPath, key);
}

std::optional<std::size_t> place_for_script(std::string_view start) {
  constexpr std::string_view kDoctype = "<!doctype";
  const std::size_t first = start.starts_with("\xef\xbb\xbf") ? 3 : 0;
  for (std::size_t at = first;;) {
    at = start.find_first_not_of(" \t\r\n", at);
    if (at == std::string_view::npos || start.size() - at < kDoctype.size()) {
      return std::nullopt;
    }
    const std::string word = to_lower(start.substr(at, kDoctype.size()));
    if (word != kDoctype && !word.starts_with("<!--") && !word.starts_with("<?")) {
      return first;
    }
    const std::string_view closing = word.starts_with("<!--") ? "-->" : ">";
    at = start.find(closing, at);
    if (at == std::string_view::npos) {
      return std::nullopt;
    }
    at += closing.size();
    if (word == kDoctype) {
      return at;
    }
  }
}

bool is_navigation(const Request& request) {
  return request.method == "GET" && !request.headers.first("origin") &&
         request.headers.first("accept").value_or("").starts_with("text/html,application/");
}

Response answer_preflight(const Request& request) {
  Response response{.content_type = "text/plain"};
  response.headers.add("Allow", "GET, HEAD, PUT, OPTIONS");
  if (is_from_sandbox(request)) {
    let_sandbox_read(response);
    response.headers.add("Access-Control-Allow-Headers",
                         request.headers.first("access-control-request-headers").value_or(""));
    response.headers.add("Access-Control-Max-Age", "600");
  }
  return response;
}

void confine(const Request& request, bool has_key, Response& response) {
  response.headers.add("Content-Security-Policy", kSandboxPolicy);
  if (is_from_sandbox(request) && (has_key || is_code_or_font(response.content_type))) {
    let_sandbox_read(response);
  }
}

}  // namespace heddle::web
