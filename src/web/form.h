#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "web/http.h"
#include "web/json.h"

namespace heddle::web {

// A part of a request's body, read alike from JSON and from XML. As in Hadoop, a number may be
// given as text, and a list of one as its item. An error names the field, and is meant for a 400.
class Form {
 public:
  // `root` is the name of the outermost element. JSON may be wrapped in that name, or not.
  static Result<Form> read(const Request& request, std::string_view root);

  // A field that is absent has no value and no fields.
  [[nodiscard]] Form operator[](std::string_view name) const;
  [[nodiscard]] bool is_given() const { return value_ != nullptr && !value_->is_null(); }
  [[nodiscard]] bool is_list() const { return is_given() && value_->is_array(); }
  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] std::vector<Form> items() const;

  // Of a map: {"entry": [{"key": K, "value": V}, ...]} as Java writes one, or plainly {K: V, ...}.
  [[nodiscard]] Result<std::vector<std::pair<std::string, Form>>> entries() const;

  // Without a fallback, the field must be there.
  [[nodiscard]] Result<std::string> text(std::optional<std::string> fallback = {}) const;
  [[nodiscard]] Result<bool> flag(bool fallback) const;

  template <class Number>
  [[nodiscard]] Result<Number> number(std::optional<Number> fallback = {}) const {
    using Limits = std::numeric_limits<Number>;
    return static_cast<Number>(HEDDLE_TRY(whole_number(fallback, Limits::min(), Limits::max())));
  }

 private:
  Form(std::shared_ptr<const Json> whole, const Json* value, std::string path)
      : whole_(std::move(whole)), value_(value), path_(std::move(path)) {}

  [[nodiscard]] Result<std::int64_t> whole_number(std::optional<std::int64_t> fallback,
                                                  std::int64_t least, std::int64_t most) const;

  std::shared_ptr<const Json> whole_;
  const Json* value_;
  std::string path_;
};

}  // namespace heddle::web
