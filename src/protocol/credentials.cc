#include "protocol/credentials.h"

#include <algorithm>

#include "protocol/tokens.pb.h"
#include "protocol/writable.h"
#include "rpc/frame.h"

namespace heddle::protocol {
namespace {

constexpr std::string_view kCredentialsMagic = "HDTS";
constexpr char kWritableFormat = 0;
constexpr char kProtobufFormat = 1;

Result<std::size_t> within_entry_limit(std::size_t count) {
  if (count > Credentials::kMaxEntries) {
    return fail("the credentials hold {} entries, and the most is {}", count,
                Credentials::kMaxEntries);
  }
  return count;
}

Result<std::size_t> take_count(std::string_view& in) {
  return within_entry_limit(HEDDLE_TRY(take_vint(in)));
}

Result<Credentials> parse_writable(std::string_view in) {
  Credentials credentials;
  for (auto left = HEDDLE_TRY(take_count(in)); left > 0; --left) {
    proto::Token& token = credentials.tokens[HEDDLE_TRY(take_item(in))];
    token.set_identifier(HEDDLE_TRY(take_item(in)));
    token.set_password(HEDDLE_TRY(take_item(in)));
    token.set_kind(HEDDLE_TRY(take_item(in)));
    token.set_service(HEDDLE_TRY(take_item(in)));
  }
  for (auto left = HEDDLE_TRY(take_count(in)); left > 0; --left) {
    std::string& secret = credentials.secrets[HEDDLE_TRY(take_item(in))];
    secret = HEDDLE_TRY(take_item(in));
  }
  return credentials;
}

Result<Credentials> parse_protobuf(std::string_view in) {
  proto::Credentials message;
  if (!rpc::take_message(in, message)) {
    return fail("the credentials are malformed");
  }
  HEDDLE_TRY(within_entry_limit(std::max(message.tokens_size(), message.secrets_size())));
  Credentials credentials;
  for (const auto& entry : message.tokens()) {
    credentials.tokens[entry.alias()] = entry.token();
  }
  for (const auto& entry : message.secrets()) {
    credentials.secrets[entry.alias()] = entry.secret();
  }
  return credentials;
}

}  // namespace

Result<Credentials> Credentials::parse(std::string_view bytes) {
  if (bytes.empty()) {
    return Credentials{};
  }
  if (HEDDLE_TRY(take_bytes(bytes, kCredentialsMagic.size())) != kCredentialsMagic) {
    return fail("the credentials do not start with {}", kCredentialsMagic);
  }
  switch (const char format = HEDDLE_TRY(take_bytes(bytes, 1)).front()) {
    case kWritableFormat: return parse_writable(bytes);
    case kProtobufFormat: return parse_protobuf(bytes);
    default: return fail("the credentials are in format {}, which is unknown", int{format});
  }
}

std::string Credentials::serialize() const {
  std::string out(kCredentialsMagic);
  out += kWritableFormat;
  put_vint(out, tokens.size());
  for (const auto& [alias, token] : tokens) {
    put_item(out, alias);
    put_item(out, token.identifier());
    put_item(out, token.password());
    put_item(out, token.kind());
    put_item(out, token.service());
  }
  put_vint(out, secrets.size());
  for (const auto& [alias, secret] : secrets) {
    put_item(out, alias);
    put_item(out, secret);
  }
  return out;
}

const proto::Token* Credentials::find_kind(std::string_view kind) const {
  for (const auto& [alias, token] : tokens) {
    if (token.kind() == kind) {
      return &token;
    }
  }
  return nullptr;
}

}  // namespace heddle::protocol
