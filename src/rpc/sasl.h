#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "rpc/client.h"
#include "rpc/server.h"

struct sasl_conn;

// DIGEST-MD5 through Cyrus SASL, as Hadoop uses it for tokens: the user name is the identifier in
// base64, the password is the token's in base64, and nothing is wrapped afterwards.
namespace heddle::rpc {

inline constexpr const char* kSaslMethod = "TOKEN";
inline constexpr const char* kSaslMechanism = "DIGEST-MD5";
inline constexpr const char* kSaslProtocol = "";
inline constexpr const char* kSaslServerId = "default";

// Fails if the mechanism is not installed.
Result<> start_sasl();

struct SaslDisposer {
  void operator()(sasl_conn* connection) const;
};

class SaslServer {
 public:
  struct Proof {
    std::string identifier;
    std::string owner;
    std::string confirmation;  // proves to the client that we know the password too
  };

  Result<std::string> challenge();
  Result<Proof> verify(std::string_view response, const TokenLookup& lookup);

 private:
  std::unique_ptr<sasl_conn, SaslDisposer> connection_;
};

class SaslClient {
 public:
  // Cyrus looks up this machine's own name here, so it may block.
  static Result<std::unique_ptr<SaslClient>> create(const Token& token);
  ~SaslClient();

  Result<std::string> respond(std::string_view challenge);
  Result<> confirm(std::string_view confirmation);

 private:
  struct Secrets;

  explicit SaslClient(const Token& token);

  std::unique_ptr<Secrets> secrets_;
  std::unique_ptr<sasl_conn, SaslDisposer> connection_;
};

}  // namespace heddle::rpc
