#include <atomic>
#include <latch>

#include "rpc/harness.h"

namespace heddle::rpc {
namespace {

constexpr std::size_t kPlaces = 4;

// One thread serves all, as on the manager's port for clients.
class RpcFairness : public RpcTest {
 protected:
  RpcFairness() {
    options.gate.takes_turns = [](const Peer&) { return true; };
    options.limits.calls_for_each_caller = kPlaces;
    options.services[0].add("freeze", [this](const Caller&, std::string_view, Reply) {
      frozen.count_down();
      thaw.wait();
    });
  }

  ~RpcFairness() override { server.reset(); }

  RawClient connect(const std::string& user) {
    if (!server) {
      server = Server::start(one_thread, options).value();
    }
    RawClient client(server->port());
    client.send(preamble() + context_frame(user));
    return client;
  }

  // When this returns, all that was ready before it has had a turn.
  static void exchange(RawClient& client) {
    client.send(call_frame(0, "echo", "here"));
    EXPECT_EQ(client.receive().body, "here");
  }

  RawClient served(const std::string& user) {
    RawClient client = connect(user);
    exchange(client);
    return client;
  }

  static std::string calls(int count, const std::string& method) {
    std::string frames;
    for (int id = 0; id < count; ++id) {
      frames += call_frame(id, method, "");
    }
    return frames;
  }

  // Ten connections of one user call "work" 200 times each, and then another user calls it once.
  // Returns how many of the flood's answers were made before that one.
  int answers_ahead_of_another_user(bool is_deferred) {
    options.services[0].add("work", [=, this](const Caller&, std::string_view, Reply reply) {
      const auto count = [this](Reply open) { open.send_bytes(std::to_string(answered++)); };
      is_deferred ? reply.defer(count) : count(std::move(reply));
    });
    std::vector<RawClient> flood;
    while (flood.size() < 10) {
      flood.push_back(served("greedy"));
    }
    RawClient other = served("other");
    RawClient freezer = served("freezer");
    freezer.send(call_frame(0, "freeze", ""));
    frozen.wait();
    for (RawClient& client : flood) {
      client.send(calls(200, "work"));
    }
    other.send(calls(1, "work"));
    thaw.count_down();
    for (RawClient& client : flood) {
      for (int id = 0; id < 200; ++id) {
        EXPECT_EQ(client.receive().header.call_id(), id);
      }
    }
    return std::stoi(other.receive().body);
  }

  Network one_thread{1};
  ServerOptions options = server_options();
  std::latch frozen{1};
  std::latch thaw{1};
  int answered = 0;
};

TEST_F(RpcFairness, AFloodOfQuickCallsWaitsForItsTurns) {
  EXPECT_LE(answers_ahead_of_another_user(false), 3 * kPlaces);
}

TEST_F(RpcFairness, AFloodOfCostlyRepliesIsBuiltOneInATurn) {
  options.limits.calls_for_each_caller = 100;
  EXPECT_LE(answers_ahead_of_another_user(true), 3);
}

TEST_F(RpcFairness, ACallerGainsNoPlacesByHangingUp) {
  RawClient other = served("other");
  std::vector<Reply> replies;
  {
    RawClient first = served("greedy");
    first.send(calls(kPlaces, "hold"));
    while (replies.size() < kPlaces) {
      replies.push_back(held.take());
    }
  }
  RawClient second = connect("greedy");
  second.send(calls(100, "hold"));
  for (int round = 0; round < 20; ++round) {
    exchange(other);
  }
  EXPECT_TRUE(held.empty());

  replies.pop_back();
  const Reply next = held.take();
  exchange(other);
  EXPECT_TRUE(held.empty());
}

TEST_F(RpcFairness, ALookUpThatBlocksHoldsUpItsOwnCallerAlone) {
  std::atomic<bool> is_known = false;
  options.gate.believe = [this](const Peer&, const std::string& name, const std::string&) {
    if (name == "doubtful") {
      thaw.wait();
    }
    return Result<>();
  };
  options.gate.knows = [&](const std::string& name) { return name != "unknown" || is_known; };
  options.gate.look_up = [&](const std::string&) {
    frozen.count_down();
    thaw.wait();
    is_known = true;
  };
  std::vector<RawClient> waiting;
  while (waiting.size() < 21) {
    waiting.push_back(connect(waiting.size() < 20 ? "doubtful" : "unknown"));
    waiting.back().send(call_frame(0, "echo", "at last"));
  }
  frozen.wait();
  served("other");
  for (RawClient& client : waiting) {
    EXPECT_FALSE(client.is_spoken_to({}));
  }
  thaw.count_down();
  for (RawClient& client : waiting) {
    EXPECT_EQ(client.receive().body, "at last");
  }
  server.reset();
}

TEST_F(RpcFairness, WhoeverHoldsMostInUnfinishedFramesLosesTheOldest) {
  options.limits.buffered_bytes = 100'000;
  const std::string frame = call_frame(0, "echo", std::string(30'000, 'x'));
  const std::string most = frame.substr(0, frame.size() - 1);
  RawClient watcher = served("watcher");
  std::vector<RawClient> clients;
  for (const char* user : {"modest", "greedy", "greedy", "greedy", "greedy"}) {
    clients.push_back(served(user));
    clients.back().send(most);
    exchange(watcher);
    exchange(watcher);
  }
  for (const int lost : {1, 2, 3}) {
    EXPECT_THAT(clients[lost].last_words(), HasSubstr("past the port's limit of 100000 bytes"));
  }
  for (const int kept : {0, 4}) {
    clients[kept].send(frame.substr(most.size()));
    EXPECT_EQ(clients[kept].receive().body.size(), 30'000);
  }
}

TEST_F(RpcFairness, UnreadRepliesCountTooButOneHugeReplyPasses) {
  constexpr std::size_t kHuge = 32 << 20;
  options.limits.buffered_bytes = 1 << 20;
  RawClient reader = served("reader");
  reader.send(calls(1, "hold"));
  held.take().send_bytes(std::string(kHuge, 'x'));
  EXPECT_EQ(reader.receive().body.size(), kHuge);

  std::vector<RawClient> deaf;
  while (deaf.size() < 2) {
    deaf.push_back(served("deaf"));
    deaf.back().send(calls(1, "hold"));
    held.take().send_bytes(std::string(kHuge, 'x'));
  }
  exchange(reader);
  exchange(reader);
  exchange(reader);
  EXPECT_LT(deaf.front().read_to_the_end(), kHuge);
}

TEST_F(RpcFairness, PingsCannotKeepAHandshakeBusy) {
  served("other");
  RawClient client(server->port());
  std::string pings = preamble();
  for (int count = 0; count < 33; ++count) {
    pings += special_frame(kPingCall);
  }
  client.send(pings);
  EXPECT_THAT(client.last_words(), HasSubstr("too many pings"));
}

}  // namespace
}  // namespace heddle::rpc
