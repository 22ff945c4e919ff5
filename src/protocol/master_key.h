#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace heddle::proto {
class MasterKey;
}

namespace heddle::protocol {

// A key that signs tokens with HMAC-SHA1. It never changes, and is cheap to copy.
class MasterKey {
 public:
  using Signature = std::array<char, 20>;

  MasterKey(std::int32_t id, std::string bytes);
  static MasterKey random(std::int32_t id);

  [[nodiscard]] std::int32_t id() const { return id_; }
  [[nodiscard]] const std::string& bytes() const;

  [[nodiscard]] Signature sign(std::string_view identifier) const;
  [[nodiscard]] std::string password(std::string_view identifier) const;

  // Takes the same time wherever the password is wrong.
  [[nodiscard]] bool verify(std::string_view identifier, std::string_view password) const;

 private:
  struct Material;

  std::int32_t id_;
  std::shared_ptr<const Material> material_;
};

MasterKey read(const proto::MasterKey& key);
void write(const MasterKey& key, proto::MasterKey& out);

}  // namespace heddle::protocol
