#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Values as Java prints them, for the reports that scripts parse.
namespace heddle::cli {

// A field that may be absent.
std::string or_null(bool present, const std::string& text);

// "1.0", "0.25", "5.0E-4".
std::string java_float(float number);

// With no zero before the point: "12.50", ".00".
std::string two_decimals(float number);

// In this machine's zone. The format is that of strftime.
std::string local_time(std::int64_t epoch_ms, const std::string& format);

// Without repeats, and in the order in which a HashSet gives them.
std::vector<std::string> in_hash_order(const std::vector<std::string>& names);

// One line of a report.
template <class Value>
std::string field(std::string_view label, const Value& value) {
  return fmt::format("\t{} : {}\n", label, value);
}

}  // namespace heddle::cli
