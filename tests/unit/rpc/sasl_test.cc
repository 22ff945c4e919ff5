#include "rpc/sasl.h"

#include <set>

#include "rpc/harness.h"

namespace heddle::rpc {
namespace {

class RpcTokens : public RpcTest {
 protected:
  static std::string password_of(std::string_view identifier) {
    return std::string("\0\xff", 2).append(identifier.substr(0, 18));
  }

  ClientOptions with_token(const std::string& identifier) {
    if (!server) {
      auto options = server_options();
      options.tokens = [](std::string_view asked) -> Result<TokenSecret> {
        if (asked == "stale") {
          return fail("its key has expired");
        }
        return TokenSecret{"owner", password_of(asked)};
      };
      serve(options);
    }
    auto options = client_options(server->port());
    options.token = Token{identifier, password_of(identifier)};
    return options;
  }
};

TEST_F(RpcTokens, TheCallerIsWhoeverTheTokenNames) {
  for (const std::string& identifier : {std::string("\0\1\"\xfe", 4), std::string(700, '\xff')}) {
    EXPECT_EQ(BlockingClient(with_token(identifier)).call_bytes("who", ""), "owner " + identifier);
  }
}

TEST_F(RpcTokens, ManyHandshakesAtOnceKeepTheirOwnTokens) {
  std::set<std::string> expected;
  for (int number = 0; number < 100; ++number) {
    Client(network, with_token(std::to_string(number))).call_bytes("who", "", into_answers());
    expected.insert(fmt::format("owner {}", number));
  }
  while (!expected.empty()) {
    ASSERT_EQ(expected.erase(answers.take().value()), 1);
  }
}

TEST_F(RpcTokens, AForgedOrExpiredTokenIsInvalid) {
  auto forged = with_token("id");
  forged.token->password = "guess";
  CallError error = BlockingClient(forged).call_bytes("who", "").error();
  EXPECT_EQ(error.exception_class, kInvalidTokenException);
  EXPECT_EQ(error.message, "the token's password is wrong");

  error = BlockingClient(with_token("stale")).call_bytes("who", "").error();
  EXPECT_EQ(error.exception_class, kInvalidTokenException);
  EXPECT_EQ(error.message, "its key has expired");
}

TEST_F(RpcTokens, NoStepOfTheProofCanBeSkipped) {
  const auto port = with_token("id").address.port;
  EXPECT_EQ(BlockingClient(client_options(port)).call_bytes("who", "").error().exception_class,
            kAccessControlException);

  wire::RpcSasl negotiate;
  negotiate.set_state(wire::RpcSasl::NEGOTIATE);
  wire::RpcSasl empty_proof;
  empty_proof.set_state(wire::RpcSasl::INITIATE);
  for (const auto& shortcut : {context_frame("root"), special_frame(kSaslCall, &empty_proof)}) {
    RawClient at_once(port);
    at_once.send(preamble(kAuthSasl) + shortcut);
    EXPECT_THAT(at_once.last_words(), HasSubstr("out of order"));

    RawClient later(port);
    later.send(preamble(kAuthSasl) + special_frame(kSaslCall, &negotiate) + shortcut);
    EXPECT_EQ(later.receive().header.status(), wire::SUCCESS);
    EXPECT_THAT(later.last_words(), HasSubstr("malformed"));
  }
}

TEST_F(RpcTokens, APortWithoutTokensAsksForAName) {
  auto options = client_options(serve());
  options.token = Token{"id", "password"};
  EXPECT_EQ(BlockingClient(options).call_bytes("who", ""), "alice ");
  options.user = "mallory";
  EXPECT_EQ(BlockingClient(options).call_bytes("who", "").error().exception_class,
            kAccessControlException);
}

TEST(SaslDigest, ARepeatedDirectiveNeverReachesCyrus) {
  ASSERT_TRUE(start_sasl());
  for (const char* response : {R"(nonce="a",nonce="b")", "realm=a, \tREALM =b"}) {
    SaslServer server;
    ASSERT_TRUE(server.challenge());
    EXPECT_THAT(server.verify(response, {}).error().message, HasSubstr("twice"));
  }
}

}  // namespace
}  // namespace heddle::rpc
