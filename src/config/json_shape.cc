#include "config/json_shape.h"

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

namespace heddle::config {
namespace {

class JsonGauge final : public nlohmann::json::json_sax_t {
 public:
  JsonGauge(std::size_t most_depth, std::size_t most_keys)
      : most_depth_(most_depth), most_keys_(most_keys) {}

  [[nodiscard]] bool is_too_deep() const { return keys_.size() > most_depth_; }
  [[nodiscard]] bool is_too_wide() const { return !keys_.empty() && keys_.back() > most_keys_; }

  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& /*key*/) override { return ++keys_.back() <= most_keys_; }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  bool open() {
    keys_.push_back(0);
    return !is_too_deep();
  }

  bool close() {
    keys_.pop_back();
    return true;
  }

  std::size_t most_depth_;
  std::size_t most_keys_;
  std::vector<std::size_t> keys_;  // of each value that is open
};

}  // namespace

Result<> check_json_shape(std::string_view text, std::string_view what, std::size_t most_depth,
                          std::size_t most_keys) {
  JsonGauge gauge(most_depth, most_keys);
  nlohmann::json::sax_parse(text, &gauge);
  if (gauge.is_too_deep()) {
    return fail("{} may be nested {} deep", what, most_depth);
  }
  if (gauge.is_too_wide()) {
    return fail("{} may have {} keys in one object", what, most_keys);
  }
  return {};
}

}  // namespace heddle::config
