#include <atomic>
#include <thread>

#include "rpc/harness.h"

namespace heddle::rpc {
namespace {

using RpcFailover = RpcTest;

ListeningSocket silent_port() { return ListeningSocket::open({"127.0.0.1", 0}).value(); }

void stand_by_once(Network& network, const ListeningSocket& port) {
  while (port.connections_waiting() == 0) {
    std::this_thread::yield();
  }
  turn_away(network, port, 1, {kStandbyException, "not me"});
}

TEST_F(RpcFailover, FindsTheLeaderPastADeadAndASilentServer) {
  const HostPort dead = silent_port().address;
  const ListeningSocket silent = silent_port();
  const HostPort leader{"127.0.0.1", serve()};
  for (const auto& servers :
       {std::vector{dead, silent.address, leader}, {silent.address, leader}}) {
    BlockingClient client(client_options(0).at(servers));
    EXPECT_EQ(client.call_bytes("echo", "found"), "found");
    EXPECT_EQ(client.address(), leader);
    EXPECT_EQ(client.call_bytes("levitate", "").error().exception_class, kNoSuchMethodException);
  }
}

TEST_F(RpcFailover, SaysWhatIsWrongWithEach) {
  const HostPort dead = silent_port().address;
  const ListeningSocket standby = silent_port();
  Client client(network, client_options(0).at({standby.address, dead}));
  client.call_bytes("echo", "", into_answers());
  stand_by_once(network, standby);
  const CallError error = answers.take().error();
  EXPECT_EQ(error.kind, CallError::Kind::kTransport);
  EXPECT_THAT(error.message, HasSubstr(to_string(standby.address) + " is a standby; cannot reach " +
                                       to_string(dead)));
}

TEST_F(RpcFailover, WithPatienceAsksAStandbyAgain) {
  ListeningSocket port = silent_port();
  ClientOptions options = client_options(0).at({port.address, silent_port().address});
  options.failover_patience = std::chrono::hours(1);
  Client client(network, options);
  client.call_bytes("echo", "at last", into_answers());
  stand_by_once(network, port);
  const auto leader = Server::bind(network, std::move(port), server_options()).value();
  leader->serve();
  EXPECT_EQ(answers.take(), "at last");
}

TEST_F(RpcFailover, NothingLeavesAServerThatMayNotAnswer) {
  std::atomic<bool> may_answer = true;
  ServerOptions options = server_options();
  options.may_answer = [&may_answer] { return may_answer.load(); };
  BlockingClient client(client_options(serve(options)));
  EXPECT_EQ(client.call_bytes("echo", "yes"), "yes");
  may_answer = false;
  const CallError error = client.call_bytes("echo", "no").error();
  EXPECT_EQ(error.kind, CallError::Kind::kTransport);
  EXPECT_FALSE(error.was_refused);
  server.reset();
  EXPECT_TRUE(client.call_bytes("echo", "").error().was_refused);
}

}  // namespace
}  // namespace heddle::rpc
