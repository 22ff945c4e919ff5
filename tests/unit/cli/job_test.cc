#include "cli/job/job.h"

#include <gmock/gmock.h>

#include <future>

#include "cli/job/marked_lines.h"
#include "cli/job/relay.h"
#include "cli/job/tasks.h"
#include "rpc/server.h"

namespace heddle::cli {
namespace {

TEST(MarkedLines, KeepsEachTasksLinesWhole) {
  MarkedLines lines(false);
  EXPECT_EQ(lines.add(0, "one\n\ntw"), "[0] one\n[0] \n");
  EXPECT_EQ(lines.add(1, "other\nend"), "[1] other\n");
  EXPECT_EQ(lines.add(0, "o\n"), "[0] two\n");
  EXPECT_EQ(lines.end(0), "");
  EXPECT_EQ(lines.end_all(), "[1] end\n");
}

TEST(MarkedLines, ShowsAGrowingLineWhenEager) {
  MarkedLines lines(true);
  EXPECT_EQ(lines.add(0, "10%"), "[0] 10%");
  EXPECT_EQ(lines.add(0, " 20%"), " 20%");
  EXPECT_EQ(lines.add(1, "hi\n"), "\n[1] hi\n");
  EXPECT_EQ(lines.add(0, " 30%"), "[0]  30%");
  EXPECT_EQ(lines.end(0), "\n");
}

TEST(MarkedLines, HoldsOnlySoMuchOfALine) {
  MarkedLines lines(false);
  EXPECT_EQ(lines.add(0, std::string(MarkedLines::kLongestLine, 'x')), "");
  EXPECT_EQ(lines.add(0, "x").size(), MarkedLines::kLongestLine + 5);
}

TEST(Tasks, OneWhoseContainerNeverStartedGetsAnother) {
  const auto container = [](std::int64_t number) { return ContainerId{.number = number}; };
  Tasks tasks(2);
  tasks.assign(container(1), {"h1", 1});
  tasks.assign(container(2), {"h2", 1});
  tasks.take_back(container(1));
  EXPECT_EQ(tasks.unassigned(), 1);
  EXPECT_EQ(tasks.progress(), 0);
  EXPECT_EQ(tasks.assign(container(3), {"h2", 1}), 0);
  EXPECT_EQ(tasks.running_on({"h2", 1}), (std::vector{container(2), container(3)}));
}

TEST(Tasks, TheLowestFailedIndexGivesTheExitCode) {
  const auto container = [](int number) { return ContainerId{{{1, 1}, 1}, number}; };
  Tasks tasks(3);
  for (int index = 0; index < 3; ++index) {
    EXPECT_EQ(tasks.assign(container(index)), index);
  }
  EXPECT_FALSE(tasks.assign(container(3)));
  EXPECT_FALSE(tasks.end(container(3), -100, "released"));

  EXPECT_THAT(tasks.end(container(2), -100, "node lost")->text(), testing::HasSubstr("node lost"));
  EXPECT_EQ(tasks.exit_code(), 1);
  tasks.end(container(1), 7, "");
  EXPECT_FALSE(tasks.all_ended());
  EXPECT_EQ(tasks.end(container(0), 0, "")->text(), "");
  EXPECT_TRUE(tasks.all_ended());
  EXPECT_EQ(tasks.exit_code(), 7);
  EXPECT_EQ(tasks.summary(), "2 of 3 tasks failed; task 1 exited with code 7");
}

// A relay with room for one event.
struct SmallRelay {
  explicit SmallRelay(Duration client_silence) : relay({1500, client_silence}) {
    job.set_relay_password("secret");
    const auto secret = [](std::string_view) { return rpc::TokenSecret{"job", "secret"}; };
    server = rpc::Server::start(network, {.address = {"127.0.0.1", 0},
                                          .services = {relay.service()},
                                          .gate = {.admit = [](int) { return Peer{}; }},
                                          .tokens = secret})
                 .value();
  }

  rpc::BlockingClient client() {
    return rpc::BlockingClient(relay_options(job, {"127.0.0.1", server->port()}));
  }

  bool write(char letter) {
    wire::Event event;
    event.set_kind(wire::Event::STDOUT);
    event.set_text(std::string(1000, letter));
    return client().call(kRelayWrite, event).has_value();
  }

  wire::ReadResponse read(std::uint64_t position) {
    wire::ReadRequest request;
    request.set_position(position);
    return client().call(kRelayRead, request).value();
  }

  wire::Job job;
  Relay relay;
  rpc::Network network{1};
  std::unique_ptr<rpc::Server> server;
};

TEST(Relay, MakesTasksWaitForAClientThatIsThere) {
  SmallRelay small(std::chrono::hours(1));
  EXPECT_TRUE(small.write('a'));
  auto second = std::async(std::launch::async, [&] { return small.write('b'); });
  while (small.read(0).events_size() < 2) {
  }
  EXPECT_EQ(second.wait_for(Duration(0)), std::future_status::timeout);
  EXPECT_EQ(small.read(1).events(0).text()[0], 'b');
  EXPECT_TRUE(second.get());
  EXPECT_TRUE(small.relay.owes_events());
}

TEST(Relay, DropsTheOldestForAClientThatIsGone) {
  SmallRelay small(Duration(0));
  EXPECT_TRUE(small.write('a') && small.write('b') && small.write('c'));
  EXPECT_FALSE(small.relay.owes_events());
  const auto late = small.read(0);
  EXPECT_EQ(late.position(), 2);
  EXPECT_EQ(late.events(0).text()[0], 'c');
}

}  // namespace
}  // namespace heddle::cli
