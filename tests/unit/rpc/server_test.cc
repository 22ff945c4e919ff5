#include <sys/resource.h>

#include <atomic>
#include <random>
#include <thread>

#include "rpc/harness.h"

namespace heddle::rpc {
namespace {

using RpcServer = RpcTest;

TEST_F(RpcServer, AnswersPipelinedCallsAndEchoesTheirIds) {
  RawClient client(serve());
  std::string calls = greeting();
  for (int id = 0; id < 2000; ++id) {
    calls += call_frame(id, "echo", std::to_string(id)) + special_frame(kPingCall);
  }
  client.send(calls);
  for (int id = 0; id < 2000; ++id) {
    const auto answer = client.receive();
    ASSERT_EQ(answer.header.call_id(), id);
    ASSERT_EQ(answer.header.client_id(), "0123456789abcdef");
    ASSERT_EQ(answer.body, std::to_string(id));
  }
}

TEST_F(RpcServer, TakesACallOneByteAtATime) {
  RawClient client(serve());
  for (const char byte : greeting() + call_frame(7, "who", "")) {
    client.send({&byte, 1});
    std::this_thread::yield();
  }
  EXPECT_EQ(client.receive().body, "alice ");
}

TEST_F(RpcServer, NamesAnUnknownMethodOrProtocolAndGoesOn) {
  RawClient client(serve());
  client.send(greeting() + call_frame(1, "levitate", "") + call_frame(2, "echo", "", "other.One") +
              call_frame(3, "echo", "still here"));
  auto header = client.receive().header;
  EXPECT_EQ(header.status(), wire::ERROR);
  EXPECT_EQ(header.exception_class_name(), kNoSuchMethodException);
  EXPECT_THAT(header.error_msg(), HasSubstr("levitate"));
  header = client.receive().header;
  EXPECT_EQ(header.exception_class_name(), kNoSuchProtocolException);
  EXPECT_THAT(header.error_msg(), HasSubstr("other.One"));
  EXPECT_EQ(client.receive().body, "still here");
}

TEST_F(RpcServer, RefusesAMalformedRequestWithoutAWordOnStderr) {
  RawClient client(serve());
  testing::internal::CaptureStderr();
  client.send(greeting() + call_frame(1, "swap", "") + call_frame(2, "swap", "\xff\xff"));
  EXPECT_EQ(client.receive().header.error_msg(), "the request to swap is malformed");
  EXPECT_EQ(client.receive().header.error_msg(), "the request to swap is malformed");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(RpcServer, FinishesRepliesFromAnotherThreadInAnyOrder) {
  RawClient client(serve());
  client.send(greeting() + call_frame(1, "hold", "") + call_frame(2, "hold", "") +
              call_frame(3, "hold", "") + call_frame(4, "hold", ""));
  std::array replies{held.take(), held.take(), held.take(), held.take()};

  replies[3].send_bytes("bytes");
  EXPECT_EQ(client.receive().body, "bytes");

  replies[2].fail({"my.Exception", "no"});
  EXPECT_EQ(client.receive().header.exception_class_name(), "my.Exception");

  replies[1].defer([test = std::this_thread::get_id()](Reply reply) {
    reply.send_bytes(std::this_thread::get_id() == test ? "here" : "there");
  });
  EXPECT_EQ(client.receive().body, "there");

  replies[0] = {};
  const auto dropped = client.receive().header;
  EXPECT_EQ(dropped.call_id(), 1);
  EXPECT_THAT(dropped.error_msg(), HasSubstr("dropped"));
}

TEST_F(RpcServer, RepliesOutliveTheServerAndTheNetwork) {
  RawClient client(serve());
  client.send(greeting() + call_frame(1, "hold", "") + call_frame(2, "hold", ""));
  Reply first = held.take();
  Reply second = held.take();
  server.reset();
  EXPECT_TRUE(client.sees_the_end());
  first.defer([](Reply) { ADD_FAILURE() << "ran after its server was gone"; });
  network.stop();
  second.send_bytes("too late");
}

TEST_F(RpcServer, ReadsNoMoreCallsWhileTooManyAreInFlight) {
  auto options = server_options();
  options.limits.calls_in_flight = 2;
  RawClient client(serve(options));
  client.send(greeting() + call_frame(1, "hold", "") + call_frame(2, "hold", "") +
              call_frame(3, "echo", "third"));
  Reply first = held.take();
  const Reply second = held.take();
  first.send_bytes("first");
  EXPECT_EQ(client.receive().body, "first");
  EXPECT_EQ(client.receive().body, "third");
}

TEST_F(RpcServer, ReadsNoMoreCallsWhileRepliesPileUp) {
  constexpr int kCalls = 100;
  std::atomic<int> handled = 0;
  auto options = server_options();
  options.services[0].add("big", [&](const Caller&, std::string_view, Reply reply) {
    ++handled;
    reply.send_bytes(std::string(1 << 20, 'x'));
  });
  RawClient client(serve(options));
  std::string calls = greeting();
  for (int id = 0; id < kCalls; ++id) {
    calls += call_frame(id, "big", "");
  }
  client.send(calls);
  EXPECT_EQ(client.receive().body.size(), 1 << 20);
  EXPECT_LT(handled, kCalls / 2);
  for (int id = 1; id < kCalls; ++id) {
    ASSERT_EQ(client.receive().header.call_id(), id);
  }
}

TEST_F(RpcServer, EndsAConnectionThatBreaksTheRules) {
  auto options = server_options();
  options.limits.frame_bytes = 1000;
  const auto port = serve(options);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"GET / HTTP/1.1\r\n\r\n", "Hadoop RPC version 9"},
      {{'h', 'r', 'p', 'c', 8, 0, 0}, "Hadoop RPC version 9"},
      {preamble(1), "unknown way to authenticate"},
      {preamble() + call_frame(0, "echo", ""), "out of order"},
      {preamble() + std::string("\0\1\0\0", 4), "past the limit of 16384"},
      {preamble() + context_frame("mallory"), "not mallory"},
      {greeting() + context_frame("root"), "only whole protobuf calls"},
      {greeting() + "\xff\xff\xff\xff", "past the limit of 1000"},
      {greeting() + call_frame(0, "echo", std::string(100'000, 'x')), "past the limit of 1000"},
      {greeting() + std::string(4, '\0'), "header is malformed"},
      {greeting() + std::string("\0\0\0\2\x7f\1", 6), "header is malformed"},
  };
  for (const auto& [bytes, cause] : cases) {
    RawClient client(port);
    client.send(bytes);
    EXPECT_THAT(client.last_words(), HasSubstr(cause));
  }
}

TEST_F(RpcServer, TellsAPeerWhyItWasNotAdmitted) {
  auto options = server_options();
  options.gate.admit = [](int) { return fail("not from there"); };
  RawClient client(serve(options));
  client.send(greeting() + call_frame(0, "hold", ""));
  EXPECT_EQ(client.last_words(), "not from there");
  EXPECT_TRUE(held.empty());
}

TEST_F(RpcServer, EndsStalledConnectionsButNotIdleOnes) {
  auto options = server_options();
  options.limits.stall_timeout = Duration(500);
  const auto port = serve(options);
  RawClient idle(port);
  idle.send(greeting());
  RawClient mute(port);
  RawClient stalled(port);
  stalled.send(greeting() + call_frame(0, "echo", "").substr(0, 9));
  EXPECT_THAT(mute.last_words(), HasSubstr("handshake"));
  EXPECT_THAT(stalled.last_words(), HasSubstr("middle of a frame"));
  idle.send(call_frame(0, "echo", "awake"));
  EXPECT_EQ(idle.receive().body, "awake");
}

TEST_F(RpcServer, EndsAFrameThatTricklesButGivesALongOneMoreTime) {
  auto options = server_options();
  options.limits.stall_timeout = Duration(500);
  const auto port = serve(options);
  const std::string large = call_frame(0, "echo", std::string(1 << 20, 'x'));
  RawClient slow(port);
  slow.send(greeting() + large.substr(0, 100));

  const std::string small = call_frame(0, "echo", std::string(1000, 'x'));
  RawClient trickling(port);
  trickling.send(greeting());
  for (std::size_t at = 0; at < small.size() && !trickling.is_spoken_to(Duration(20)); ++at) {
    trickling.send(small.substr(at, 1));
  }
  EXPECT_THAT(trickling.receive().header.error_msg(), HasSubstr("middle of a frame"));

  slow.send(large.substr(100));
  EXPECT_EQ(slow.receive().body.size(), 1 << 20);
}

// Whether a new connection is served before long.
bool comes_to_be_served(std::uint16_t port) {
  for (int attempt = 0; attempt < 1500; ++attempt) {
    RawClient client(port);
    // One that is refused hears so unasked.
    if (!client.is_spoken_to(Duration(100))) {
      client.send(greeting() + call_frame(0, "echo", "in"));
      if (client.receive().body == "in") {
        return true;
      }
    }
    std::this_thread::sleep_for(Duration(20));
  }
  return false;
}

TEST_F(RpcServer, LimitsTheConnectionsOfEachPeer) {
  Inbox<Peer> peers;
  auto options = server_options();
  options.limits.connections_for_each_peer = 1;
  options.gate.admit = [&](int) { return peers.take(); };
  const auto port = serve(options);
  const Peer ann{.uid = 1000};
  const Peer root{.uid = 0, .privileged = true};
  const Peer far{.address = IpAddress::parse("192.0.2.1").value()};
  const Peer farther{.address = IpAddress::parse("192.0.2.2").value()};
  std::deque<RawClient> clients;
  for (const Peer& peer : {ann, Peer{.uid = 1001}, far, farther, root, root}) {
    peers.put(peer);
    clients.emplace_back(port).send(greeting() + call_frame(0, "echo", "in"));
    EXPECT_EQ(clients.back().receive().body, "in");
  }
  for (const Peer& peer : {ann, far}) {
    peers.put(peer);
    EXPECT_THAT(RawClient(port).last_words(), HasSubstr("which is the limit"));
  }
}

TEST_F(RpcServer, EndsAConnectionWhoseRepliesDoNotDrainAndFreesItsPlace) {
  auto options = server_options();
  options.limits.connections_for_each_peer = 1;
  options.limits.drain_timeout = Duration(100);
  const auto port = serve(options);
  RawClient deaf(port);
  deaf.send(greeting() + call_frame(0, "hold", ""));
  Reply reply = held.take();
  EXPECT_THAT(RawClient(port).last_words(), HasSubstr("which is the limit"));
  reply.send_bytes(std::string(64 << 20, 'x'));
  EXPECT_TRUE(comes_to_be_served(port));
}

TEST_F(RpcServer, SurvivesCorruptedConversations) {
  const auto port = serve();
  const std::string sound = greeting() + call_frame(0, "echo", "abc") + call_frame(1, "swap", "");
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string bytes = sound;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    RawClient(port).send(bytes);
  }
  RawClient client(port);
  client.send(sound);
  EXPECT_EQ(client.receive().body, "abc");
}

TEST_F(RpcServer, AcceptsAgainAfterRunningOutOfDescriptors) {
  if (__has_feature(undefined_behavior_sanitizer)) {
    GTEST_SKIP() << "the sanitizer needs descriptors of its own";
  }
  const auto port = serve();
  RawClient earlier(port);
  earlier.send(greeting() + call_frame(0, "echo", "before"));
  ASSERT_EQ(earlier.receive().body, "before");

  RawClient later;
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  const rlimit none{0, before.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &none);
  later.connect(port);
  later.send(greeting() + call_frame(0, "echo", "after"));
  for (int id = 1; id < 100; ++id) {
    earlier.send(call_frame(id, "echo", "during"));
    EXPECT_EQ(earlier.receive().body, "during");
  }
  ::setrlimit(RLIMIT_NOFILE, &before);
  EXPECT_EQ(later.receive().body, "after");
}

TEST_F(RpcServer, SaysWhichPortIsTaken) {
  auto options = server_options();
  options.address.port = serve();
  EXPECT_EQ(Server::start(network, options).error().message,
            fmt::format("cannot listen on 127.0.0.1:{}: Address already in use", server->port()));
}

}  // namespace
}  // namespace heddle::rpc
