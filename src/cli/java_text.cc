#include "cli/java_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <set>

#include "base/text.h"

namespace heddle::cli {

std::string or_null(bool present, const std::string& text) {
  return present ? printable(text) : "null";
}

std::string java_float(float number) {
  if (!std::isfinite(number)) {
    return std::isnan(number) ? "NaN" : fmt::format("{}Infinity", number < 0 ? "-" : "");
  }
  const bool is_plain = number == 0 || (std::abs(number) >= 1e-3F && std::abs(number) < 1e7F);
  std::array<char, 32> buffer{};
  const auto written =
      std::to_chars(buffer.begin(), buffer.end(), number,
                    is_plain ? std::chars_format::fixed : std::chars_format::scientific);
  const std::string text(buffer.begin(), written.ptr);
  const std::size_t exponent = text.find('e');
  const std::string digits = text.substr(0, exponent) + (text.contains('.') ? "" : ".0");
  return is_plain ? digits : fmt::format("{}E{}", digits, std::stoi(text.substr(exponent + 1)));
}

std::string two_decimals(float number) {
  std::string text = fmt::format("{:.2f}", double{number});
  if (text.starts_with("0.") || text.starts_with("-0.")) {
    text.erase(text.find('0'), 1);
  }
  return text;
}

std::string local_time(std::int64_t epoch_ms, const std::string& format) {
  const std::time_t seconds = epoch_ms / 1000;
  std::tm parts{};
  ::localtime_r(&seconds, &parts);
  std::array<char, 128> buffer{};
  return {buffer.data(), std::strftime(buffer.data(), buffer.size(), format.c_str(), &parts)};
}

std::vector<std::string> in_hash_order(const std::vector<std::string>& names) {
  const std::size_t count = std::set(names.begin(), names.end()).size();
  std::size_t size = 16;
  while (count * 4 > size * 3) {
    size *= 2;
  }
  std::vector<std::vector<std::string>> buckets(size);
  for (const std::string& name : names) {
    std::uint32_t hash = 0;
    for (const char letter : name) {
      hash = hash * 31 + static_cast<unsigned char>(letter);
    }
    auto& bucket = buckets[(hash ^ (hash >> 16)) % size];
    if (std::ranges::find(bucket, name) == bucket.end()) {
      bucket.push_back(name);
    }
  }
  std::vector<std::string> ordered;
  for (const auto& bucket : buckets) {
    ordered.insert(ordered.end(), bucket.begin(), bucket.end());
  }
  return ordered;
}

}  // namespace heddle::cli
