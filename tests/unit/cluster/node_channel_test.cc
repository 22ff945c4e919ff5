#include "cluster/node_channel.h"

#include <gmock/gmock.h>

namespace heddle::cluster {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class NodeChannelTest : public testing::Test {
 protected:
  static ContainerId id(std::int64_t number) { return {{{1, 1}, 1}, number}; }

  std::optional<NodeReport> beat(Inventory inventory, Health health = {}) {
    auto report = channel.receive(response_id, std::move(health), std::move(inventory), now);
    reply = channel.answer(response_id);
    response_id = reply.response_id;
    return report;
  }

  Instant now;
  NodeChannel channel{{}, 60s, now};
  NodeChannel::Reply reply;
  std::int32_t response_id = 0;
};

TEST_F(NodeChannelTest, ReportsOnlyWhatIsNew) {
  EXPECT_THAT(beat({.running = {id(2), id(1)}})->started, ElementsAre(id(1), id(2)));
  EXPECT_FALSE(beat({.running = {id(1), id(2)}}));

  const Inventory one_ended{.running = {id(2)}, .ended = {{id(1), 3, "boom"}}};
  EXPECT_EQ(beat(one_ended)->ended.at(0).status, 3);
  EXPECT_FALSE(beat(one_ended));
  EXPECT_THAT(beat({})->vanished, ElementsAre(id(2)));
  EXPECT_EQ(beat({}, {.is_healthy = false, .report = "disk"})->health.report, "disk");
}

TEST_F(NodeChannelTest, AQuietNodeIsStillReportedAsAlive) {
  EXPECT_TRUE(beat({}));
  EXPECT_FALSE(beat({}));
  now += 60s;
  EXPECT_TRUE(beat({}));
}

TEST_F(NodeChannelTest, ALostReplyIsGivenAgain) {
  channel.post(StopContainer{id(1)});
  beat({});
  channel.post(StopContainer{id(2)});
  ASSERT_TRUE(channel.is_in_step(0));
  EXPECT_FALSE(channel.receive(0, {}, {}, now)) << "the node has not seen the order yet";
  EXPECT_EQ(channel.answer(0).orders, reply.orders);
  EXPECT_FALSE(channel.is_in_step(7));
}

TEST_F(NodeChannelTest, AnEarlierTryThatComesLateEndsNothing) {
  beat({.running = {id(2)}, .ended = {{.id = id(1)}}});
  EXPECT_FALSE(channel.receive(0, {}, {.running = {id(1)}}, now));
  EXPECT_FALSE(beat({.running = {id(2)}, .ended = {{.id = id(1)}}}));
}

TEST_F(NodeChannelTest, AStopIsSettledByTheNextHeartbeat) {
  channel.post(StopContainer{id(1)});
  channel.post(StopContainer{id(2)});
  beat({});
  const NodeReport report = beat({.running = {id(2)}}).value();
  EXPECT_THAT(report.vanished, ElementsAre(id(1)));
  EXPECT_THAT(report.started, ElementsAre(id(2)));
  EXPECT_THAT(report.ended, IsEmpty());
}

}  // namespace
}  // namespace heddle::cluster
