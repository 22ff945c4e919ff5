#include "node/keep/wish.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "config/values.h"
#include "config/xml_events.h"

namespace heddle::node {
namespace {

constexpr std::size_t kMostQuotedBytes = 200;
constexpr std::size_t kMostPropertyBytes = 16 << 10;

Wish wish_of(Duration Wish::* which, std::string_view name, std::string_view value) {
  Wish wish;
  if (const Result<Duration> delay = parse_delay(value)) {
    wish.*which = *delay;
  } else {
    wish.malformed = fmt::format("{}={}", name, printable(keep_tail(value, kMostQuotedBytes)));
  }
  return wish;
}

// The text of the first child of each name.
struct PropertyReader : config::XmlListener {
  std::map<std::string, std::string, std::less<>> children;
  std::string* current = nullptr;

  void open(std::string_view element, const config::Attributes& /*attributes*/,
            const Origin& /*where*/) override {
    const auto [entry, is_first] = children.try_emplace(std::string(element));
    current = is_first ? &entry->second : nullptr;
  }

  void text(std::string_view text) override {
    if (current != nullptr) {
      *current += text;
    }
  }

  void close() override { current = nullptr; }
};

// The file is a user's, and may be large, so only this much of it is parsed. Hadoop wrote it, with
// each key once.
std::string_view find_property(std::string_view xml, std::string_view key) {
  constexpr std::string_view kEnd = "</property>";
  const std::size_t name = xml.find(fmt::format("<name>{}</name>", key));
  const std::size_t start = xml.rfind("<property", name);
  const std::size_t end = xml.find(kEnd, name);
  if (start == std::string_view::npos || end == std::string_view::npos ||
      end - start > kMostPropertyBytes) {
    return {};
  }
  return xml.substr(start, end + kEnd.size() - start);
}

// The first source is where the value came from; later ones are files that it has passed through.
// It is "from command line", "programmatically", or a file: the site's, or one given with -conf.
bool is_the_users(std::string_view source) {
  return !source.empty() && !source.ends_with("-default.xml") && !source.ends_with("-site.xml") &&
         !source.ends_with("job.xml");
}

}  // namespace

Wish& Wish::operator|=(const Wish& other) {
  always = std::max(always, other.always);
  if_failed = std::max(if_failed, other.if_failed);
  if (malformed.empty()) {
    malformed = other.malformed;
  }
  return *this;
}

Duration Wish::delay(bool has_failed) const {
  return has_failed ? std::max(always, if_failed) : always;
}

Result<Duration> parse_delay(std::string_view text) {
  if (trim(text) == "-1") {
    return kKeepForEver;
  }
  const Result<Duration> delay = config::parse_duration(text, std::chrono::seconds(1));
  if (!delay || *delay < Duration(0)) {
    return fail("write a number of seconds, or a time such as 10m or 2h");
  }
  return std::min(*delay, kKeepForEver);
}

Wish wish_of_tags(const std::vector<std::string>& tags) {
  Wish wish;
  for (const std::string& tag : tags) {
    if (const auto name = keep_tag_name(tag)) {
      const std::string value = tag.contains('=') ? tag.substr(tag.find('=') + 1) : "";
      wish |= wish_of(name == kKeepTag ? &Wish::always : &Wish::if_failed, *name, value);
    }
  }
  return wish;
}

Wish wish_of_environment(const config::Environment& environment) {
  const auto found = environment.find(kKeepVariable);
  const bool is_set = found != environment.end() && !trim(found->second).empty();
  return is_set ? wish_of(&Wish::always, kKeepVariable, found->second) : Wish();
}

Wish wish_of_job_xml(std::string_view xml) {
  PropertyReader property;
  if (!config::parse_xml_element(find_property(xml, kKeepKey), property) ||
      !is_the_users(trim(property.children["source"]))) {
    return {};
  }
  return wish_of(&Wish::always, kKeepKey, property.children["value"]);
}

}  // namespace heddle::node
