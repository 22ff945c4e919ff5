#include "protocol/master_key.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <utility>

#include "base/random.h"
#include "protocol/tracker.pb.h"

// OpenSSL 3's EVP interface allocates for every signature. Its older SHA-1 state is a plain struct,
// so the two keyed blocks of RFC 2104 are hashed once and then copied.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"

namespace heddle::protocol {
namespace {

// Hadoop makes keys of 8 bytes, and takes any length.
constexpr std::size_t kKeyBytes = 20;

MasterKey::Signature finish_hash(SHA_CTX state, std::string_view text) {
  MasterKey::Signature digest;
  SHA1_Update(&state, text.data(), text.size());
  SHA1_Final(reinterpret_cast<unsigned char*>(digest.data()), &state);
  return digest;
}

SHA_CTX keyed_state(std::string key, char pad) {
  SHA_CTX state;
  SHA1_Init(&state);
  if (key.size() > SHA_CBLOCK) {
    const auto digest = finish_hash(state, key);
    key.assign(digest.begin(), digest.end());
  }
  key.resize(SHA_CBLOCK);
  for (char& byte : key) {
    byte = static_cast<char>(byte ^ pad);
  }
  SHA1_Update(&state, key.data(), key.size());
  return state;
}

}  // namespace

#pragma clang diagnostic pop

struct MasterKey::Material {
  SHA_CTX inner;
  SHA_CTX outer;
  std::string bytes;
};

MasterKey::MasterKey(std::int32_t id, std::string bytes)
    : id_(id),
      material_(std::make_shared<Material>(
          Material{keyed_state(bytes, 0x36), keyed_state(bytes, 0x5c), std::move(bytes)})) {}

MasterKey MasterKey::random(std::int32_t id) { return {id, random_bytes(kKeyBytes)}; }

const std::string& MasterKey::bytes() const { return material_->bytes; }

MasterKey::Signature MasterKey::sign(std::string_view identifier) const {
  const Signature inner = finish_hash(material_->inner, identifier);
  return finish_hash(material_->outer, {inner.data(), inner.size()});
}

std::string MasterKey::password(std::string_view identifier) const {
  const Signature signature = sign(identifier);
  return {signature.data(), signature.size()};
}

bool MasterKey::verify(std::string_view identifier, std::string_view password) const {
  const Signature expected = sign(identifier);
  return password.size() == expected.size() &&
         CRYPTO_memcmp(password.data(), expected.data(), expected.size()) == 0;
}

MasterKey read(const proto::MasterKey& key) { return {key.key_id(), key.bytes()}; }

void write(const MasterKey& key, proto::MasterKey& out) {
  out.set_key_id(key.id());
  out.set_bytes(key.bytes());
}

}  // namespace heddle::protocol
