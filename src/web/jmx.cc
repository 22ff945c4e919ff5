#include "web/jmx.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <optional>

#include "base/address.h"
#include "base/text.h"
#include "web/json.h"

namespace heddle::web {
namespace {

constexpr std::size_t kMostPatternBytes = 1024;

// Java's ObjectName: "domain:key=value,...". As a pattern, it may have * and ? in its domain and
// its values, and a * among its keys.
struct ObjectName {
  std::string domain;
  std::map<std::string, std::string> keys;
  bool allows_more = false;

  static std::optional<ObjectName> parse(std::string_view text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos) {
      return std::nullopt;
    }
    ObjectName name{.domain = std::string(text.substr(0, colon))};
    for (const std::string& pair : split_list(text.substr(colon + 1))) {
      const std::size_t equals = pair.find('=');
      if (pair == "*") {
        name.allows_more = true;
      } else if (equals == std::string::npos) {
        return std::nullopt;
      } else {
        name.keys[pair.substr(0, equals)] = pair.substr(equals + 1);
      }
    }
    return name;
  }

  static bool fits(const std::string& pattern, const std::string& text) {
    const std::string without_sets = absl::StrReplaceAll(pattern, {{"[", "[[]"}});
    return ::fnmatch(without_sets.c_str(), text.c_str(), FNM_NOESCAPE) == 0;
  }

  [[nodiscard]] bool matches(const ObjectName& other) const {
    const auto is_there = [&other](const auto& key) {
      const auto found = other.keys.find(key.first);
      return found != other.keys.end() && fits(key.second, found->second);
    };
    return fits(domain, other.domain) && (allows_more || keys.size() == other.keys.size()) &&
           std::ranges::all_of(keys, is_there);
  }
};

// In Jackson's layout, since scripts grep it by the line.
std::string bean_text(const Bean& bean, const Attributes& attributes) {
  std::string text = fmt::format("{{\n    \"name\" : {},\n    \"modelerType\" : {}",
                                 to_text(bean.name), to_text(bean.type));
  for (const auto& [name, value] : attributes) {
    const Json json = std::visit([](const auto& each) { return Json(each); }, value);
    text += fmt::format(",\n    {} : {}", to_text(name), to_text(json));
  }
  return text + "\n  }";
}

Response beans_response(const std::vector<std::string>& beans) {
  return {.body = fmt::format("{{\n  \"beans\" : [ {}{}]\n}}", absl::StrJoin(beans, ", "),
                              beans.empty() ? "" : " ")};
}

}  // namespace

Bean metrics_bean(std::string_view service, const std::string& source,
                  std::function<Attributes()> attributes) {
  return {fmt::format("Hadoop:service={},name={}", service, source), source,
          [own = std::move(attributes)] {
            Attributes all = own();
            all.insert(all.begin(), {{"tag.Context", "yarn"}, {"tag.Hostname", host_name()}});
            return all;
          }};
}

Response jmx_response(const Request& request, const std::vector<Bean>& beans) {
  const std::optional<std::string> get = request.query.first("get");
  const std::string asked = get.value_or(request.query.first("qry").value_or(""));
  const std::size_t cut = get ? asked.find("::") : std::string::npos;
  const auto pattern = ObjectName::parse(asked.empty() ? "*:*" : asked.substr(0, cut));
  if (!pattern || (get && cut == std::string::npos) || asked.size() > kMostPatternBytes) {
    return {
        .status = Status::kBadRequest,
        .body = to_text({{"result", "ERROR"},
                         {"message", "Write qry=DOMAIN:KEY=VALUE,... or get=BEAN::ATTRIBUTE"}})};
  }

  std::vector<std::string> found;
  for (const Bean& bean : beans) {
    if (!pattern->matches(ObjectName::parse(bean.name).value_or(ObjectName()))) {
      continue;
    }
    Attributes attributes = bean.attributes();
    if (get) {
      const std::string wanted = asked.substr(cut + 2);
      std::erase_if(attributes, [&wanted](const Attribute& each) { return each.first != wanted; });
      if (attributes.empty()) {
        const std::string message = fmt::format("No attribute with name {} was found.", wanted);
        found.push_back(bean_text(bean, {{"result", "ERROR"}, {"message", message}}));
        return beans_response(found);  // Hadoop too has the status 200 for it
      }
    }
    found.push_back(bean_text(bean, attributes));
  }
  return beans_response(found);
}

}  // namespace heddle::web
