#include "web/cookie.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <array>

#include "base/check.h"
#include "base/text.h"
#include "web/url.h"

namespace heddle::web {
namespace {

constexpr std::string_view kCookiePrefix = "hadoop.auth=";
constexpr std::string_view kSignatureMark = "&s=";

}  // namespace

std::string CookieSigner::issue(const std::string& user, Timestamp expiry) const {
  const std::string claims =
      fmt::format("u={0}&p={0}&t=simple&e={1}", percent_encode(user), epoch_ms(expiry));
  return fmt::format("{}\"{}{}{}\"; Path=/; HttpOnly; SameSite=Strict", kCookiePrefix, claims,
                     kSignatureMark, signature(claims));
}

std::optional<std::string> CookieSigner::user_in(std::string_view header, Timestamp now) const {
  for (const std::string& cookie : split_list(header, ';')) {
    if (!cookie.starts_with(kCookiePrefix)) {
      continue;
    }
    std::string token = cookie.substr(kCookiePrefix.size());
    std::erase(token, '"');
    if (auto user = verify(token, now)) {
      return user;
    }
  }
  return std::nullopt;
}

std::string CookieSigner::signature(std::string_view claims) const {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  HEDDLE_CHECK(HMAC(EVP_sha256(), secret_.data(), static_cast<int>(secret_.size()),
                    reinterpret_cast<const unsigned char*>(claims.data()), claims.size(),
                    digest.data(), &size) != nullptr);
  return absl::Base64Escape({reinterpret_cast<const char*>(digest.data()), size});
}

std::optional<std::string> CookieSigner::verify(std::string_view token, Timestamp now) const {
  const std::size_t mark = token.rfind(kSignatureMark);
  if (mark == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view claims = token.substr(0, mark);
  const std::string_view given = token.substr(mark + kSignatureMark.size());
  const std::string expected = signature(claims);
  if (given.size() != expected.size() ||
      CRYPTO_memcmp(given.data(), expected.data(), expected.size()) != 0) {
    return std::nullopt;
  }
  // We signed the claims, so they have the form that issue() gives them.
  const auto expiry = parse_number<std::int64_t>(claims.substr(claims.rfind('=') + 1));
  if (from_epoch_ms(expiry.value_or(0)) < now) {
    return std::nullopt;
  }
  return percent_decode(claims.substr(2, claims.find('&') - 2));
}

}  // namespace heddle::web
