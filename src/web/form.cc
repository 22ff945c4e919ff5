#include "web/form.h"

#include <cstdint>

#include "base/text.h"
#include "config/json_shape.h"
#include "config/xml_events.h"

namespace heddle::web {
namespace {

constexpr std::size_t kMaxFormDepth = config::kMaxJsonDepth;

// An element becomes an object if it has children, and otherwise its text. Repeats make an array.
class XmlForm final : public config::XmlListener {
 public:
  void open(std::string_view element, const config::Attributes& /*attributes*/,
            const Origin& /*where*/) override {
    is_too_deep = is_too_deep || open_.size() > kMaxFormDepth;
    if (!is_too_deep) {
      open_.push_back({.name = std::string(element)});
    }
  }

  void text(std::string_view text) override { open_.back().text += text; }

  void close() override {
    if (is_too_deep || open_.size() < 2) {
      return;
    }
    Element element = std::move(open_.back());
    open_.pop_back();
    Json value = element.children.is_null() ? Json(element.text) : std::move(element.children);
    Json& slot = open_.back().children[element.name];
    if (slot.is_null()) {
      slot = std::move(value);
      return;
    }
    if (!slot.is_array()) {
      Json first = std::exchange(slot, Json::array());
      slot.push_back(std::move(first));
    }
    slot.push_back(std::move(value));
  }

  Json take() { return std::move(open_.front().children); }

  bool is_too_deep = false;

 private:
  struct Element {
    std::string name;
    std::string text;
    Json children;
  };

  std::vector<Element> open_{1};
};

Result<Json> read_xml_body(std::string_view text, std::string_view root) {
  XmlForm form;
  const bool is_well_formed = config::parse_xml_document(text, form);
  if (form.is_too_deep) {
    return fail("The body may be nested {} deep", kMaxFormDepth);
  }
  if (!is_well_formed) {
    return fail(
        "The body is not well-formed XML without a DOCTYPE, and with at most {} attributes in an "
        "element",
        config::kMaxXmlAttributes);
  }
  Json whole = form.take();
  if (!whole.contains(root)) {
    return fail("The body's outermost element must be <{}>", root);
  }
  return whole;
}

Result<Json> read_json_body(std::string_view text) {
  HEDDLE_TRY(config::check_json_shape(text, "The body", kMaxFormDepth, SIZE_MAX));
  Json whole;
  try {
    whole = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    return fail("The body is not JSON: {}", cause.substr(cause.find(']') + 2, 200));
  }
  if (!whole.is_object()) {
    return fail("The body must be a JSON object");
  }
  return whole;
}

}  // namespace

Result<Form> Form::read(const Request& request, std::string_view root) {
  const std::string type = to_lower(request.headers.first("content-type").value_or(""));
  const bool is_xml = type.contains("/xml");
  if (!is_xml && !type.contains("/json")) {
    return fail("The body's Content-Type must be application/json or application/xml");
  }
  const auto whole = std::make_shared<const Json>(
      HEDDLE_TRY(is_xml ? read_xml_body(request.body, root) : read_json_body(request.body)));
  const bool is_wrapped = whole->size() == 1 && whole->contains(root);
  return Form(whole, is_wrapped ? &whole->front() : whole.get(), "");
}

Form Form::operator[](std::string_view name) const {
  const bool is_there = is_given() && value_->contains(name);
  return {whole_, is_there ? &value_->at(name) : nullptr,
          path_.empty() ? std::string(name) : fmt::format("{}.{}", path_, name)};
}

std::vector<Form> Form::items() const {
  if (!is_given()) {
    return {};
  }
  if (!value_->is_array()) {
    return {*this};
  }
  std::vector<Form> items;
  for (const Json& item : *value_) {
    items.push_back({whole_, &item, path_});
  }
  return items;
}

Result<std::vector<std::pair<std::string, Form>>> Form::entries() const {
  std::vector<std::pair<std::string, Form>> pairs;
  if (!is_given() || (value_->is_string() && trim(value_->get<std::string>()).empty())) {
    return pairs;
  }
  if (!value_->is_object()) {
    return fail("{} must be a map", path_);
  }
  const Form listed = (*this)["entry"];
  if (listed.is_given() && listed.value_->is_structured()) {
    for (const Form& entry : listed.items()) {
      pairs.emplace_back(HEDDLE_TRY(entry["key"].text()), entry["value"]);
    }
    return pairs;
  }
  for (const auto& [key, value] : value_->items()) {
    pairs.emplace_back(key, (*this)[key]);
  }
  return pairs;
}

Result<std::string> Form::text(std::optional<std::string> fallback) const {
  if (!is_given()) {
    return fallback ? Result<std::string>(*std::move(fallback)) : fail("{} is missing", path_);
  }
  if (value_->is_structured()) {
    return fail("{} must be one plain value", path_);
  }
  return value_->is_string() ? value_->get<std::string>() : to_text(*value_);
}

Result<bool> Form::flag(bool fallback) const {
  const std::string word = to_lower(trim(HEDDLE_TRY(text(fallback ? "true" : "false"))));
  if (word != "true" && word != "false") {
    return fail("{} must be true or false", path_);
  }
  return word == "true";
}

Result<std::int64_t> Form::whole_number(std::optional<std::int64_t> fallback, std::int64_t least,
                                        std::int64_t most) const {
  if (!is_given() && fallback) {
    return *fallback;
  }
  const auto number = parse_number<std::int64_t>(trim(HEDDLE_TRY(text())));
  if (!number || *number < least || *number > most) {
    return fail("{} must be a whole number from {} to {}", path_, least, most);
  }
  return *number;
}

}  // namespace heddle::web
