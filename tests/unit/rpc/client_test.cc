#include <thread>

#include "rpc/harness.h"

namespace heddle::rpc {
namespace {

using RpcClient = RpcTest;
using Kind = CallError::Kind;

TEST_F(RpcClient, CallsATypedMethodByHostName) {
  auto options = client_options(serve());
  options.address.host = "localhost";
  wire::SaslAuth request;
  request.set_method("left");
  request.set_mechanism("right");
  EXPECT_EQ(BlockingClient(options).call(kSwap, request).value().method(), "right");
}

TEST_F(RpcClient, CarriesMessagesLargerThanAnyBuffer) {
  const std::string large(15 << 20, 'x');
  EXPECT_TRUE(BlockingClient(client_options(serve())).call_bytes("echo", large) == large);
}

TEST_F(RpcClient, TellsARemoteErrorFromALostServerAndConnectsAgain) {
  const auto port = serve();
  BlockingClient client(client_options(port));
  const CallError remote = client.call_bytes("levitate", "").error();
  EXPECT_EQ(remote.kind, Kind::kRemote);
  EXPECT_EQ(remote.exception_class, kNoSuchMethodException);

  server.reset();
  const CallError lost = client.call_bytes("echo", "").error();
  EXPECT_EQ(lost.kind, Kind::kTransport);
  EXPECT_THAT(lost.message, HasSubstr(fmt::format("127.0.0.1:{}", port)));

  auto options = server_options();
  options.address.port = port;
  serve(options);
  EXPECT_EQ(client.call_bytes("echo", "back"), "back");
}

TEST_F(RpcClient, ReportsARefusedNameAsARemoteError) {
  auto options = client_options(serve());
  options.user = "mallory";
  options.real_user = "hive";
  const CallError error = BlockingClient(options).call_bytes("echo", "").error();
  EXPECT_EQ(error.exception_class, kAccessControlException);
  EXPECT_EQ(error.message, "not mallory, for 'hive'");
}

TEST_F(RpcClient, ServersThatNeverAnswerDelayNoOtherCall) {
  const auto mute = Server::bind(network, server_options()).value();
  for (int count = 0; count < 100; ++count) {
    Client(network, client_options(mute->port())).call_bytes("echo", "", into_answers());
  }
  Client(network, client_options(serve())).call_bytes("echo", "prompt", into_answers());
  EXPECT_EQ(answers.take(), "prompt");

  network.stop();
  for (int count = 0; count < 100; ++count) {
    ASSERT_EQ(answers.take().error().kind, Kind::kInterrupted);
  }
  Client(network, client_options(1)).call_bytes("echo", "", into_answers());
  EXPECT_EQ(answers.take().error().kind, Kind::kInterrupted);
}

TEST_F(RpcClient, GivesUpOnACallOrAHandshakeInTime) {
  const auto mute = Server::bind(network, server_options()).value();
  auto options = client_options(mute->port());
  options.call_timeout = Duration(50);
  EXPECT_THAT(BlockingClient(options).call_bytes("echo", "").error().message,
              HasSubstr("no answer within 50 ms"));
  options.token = Token{"id", "password"};
  options.connect_timeout = Duration(60);
  EXPECT_THAT(BlockingClient(options).call_bytes("echo", "").error().message,
              HasSubstr("no connection within 60 ms"));
}

TEST_F(RpcClient, AStopRequestEndsTheWaitAndLeavesTheClientUsable) {
  BlockingClient client(client_options(serve()));
  std::jthread caller(
      [&](const std::stop_token& stop) { answers.put(client.call_bytes("hold", "", stop)); });
  Reply reply = held.take();
  caller.request_stop();
  EXPECT_EQ(answers.take().error().kind, Kind::kInterrupted);
  reply.send_bytes("late");
  EXPECT_EQ(client.call_bytes("echo", "next"), "next");
}

}  // namespace
}  // namespace heddle::rpc
