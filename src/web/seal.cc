#include "web/seal.h"

#include <absl/strings/escaping.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <array>

#include "base/check.h"

namespace heddle::web {

std::string Seal::of(std::string_view text) const {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  HEDDLE_CHECK(HMAC(EVP_sha256(), secret_.data(), static_cast<int>(secret_.size()),
                    reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(),
                    &size) != nullptr);
  return absl::Base64Escape({reinterpret_cast<const char*>(digest.data()), size});
}

bool Seal::fits(std::string_view text, std::string_view given) const {
  const std::string expected = of(text);
  return given.size() == expected.size() &&
         CRYPTO_memcmp(given.data(), expected.data(), expected.size()) == 0;
}

}  // namespace heddle::web
