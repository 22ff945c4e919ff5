#include "sim/replay.h"

#include <chrono>

#include "config/sites.h"
#include "sim/recorder.h"
#include "sim/sls.h"

namespace heddle::sim {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class ReplayTest : public config::FolderTest {
 protected:
  // On nodes of 4 GB.
  [[nodiscard]] Result<Workload> read(const std::string& text) const {
    write("jobs.json", text);
    const Resources small = Resources::of(1024, 1);
    return read_workload({folder / "jobs.json"}, {}, {Resources::of(4096, 4), small, small});
  }

  [[nodiscard]] Results run(const std::string& text, config::Site::Pairs more = {}) const {
    more.insert(more.begin(), {{"root.queues", "a,b"},
                               {"root.a.capacity", "50"},
                               {"root.b.capacity", "50"},
                               {"user-limit-factor", "-1"},
                               {"maximum-am-resource-percent", "1"}});
    const auto principal_of = [](const std::string& user) { return Principal{.name = user}; };
    std::vector runs{replay(read(text).value(), std::make_shared<QueuePlan>(config::plan_of(more)),
                            {.principal_of = principal_of})};
    close_together(runs);
    return runs.front();
  }
};

TEST_F(ReplayTest, ReducesFollowTheMapsWhichRunInWaves) {
  const Results results = run(R"({"num.nodes": 1}
      {"job.queue.name": "a", "job.start.ms": 5000, "job.tasks": [
         {"count": 4, "container.duration.ms": 10000},
         {"container.type": "reduce", "container.start.ms": "1000", "container.end.ms": "6000"}]})");
  const QueueResults& queue = results.queues.at("root.a");
  EXPECT_THAT(queue.container_waits, ElementsAre(0s, 0s, 0s, 10s, 0s));
  EXPECT_THAT(queue.job_times, ElementsAre(25s));
  EXPECT_DOUBLE_EQ(memory_share(results, queue), (25.0 + 40 + 5) / 100);
  EXPECT_EQ(queue.used_mb.peak(), 4096);
  EXPECT_DOUBLE_EQ(queue.wanted_mb.area(), 1024.0 * 10'000);
}

TEST_F(ReplayTest, AStreamRunsForItsSpanAndADagKeepsItsDelays) {
  const Results results = run(R"({"num.nodes": 2}
      {"am.type": "stream", "job.queue.name": "a", "job.end.ms": 25000,
       "job.tasks": [{"container.duration.ms": 10000}]}
      {"am.type": "dag", "job.queue.name": "b", "job.count": 2, "heddle.linger.ms": 1000,
       "job.tasks": [{"duration.ms": 2000, "container.request.delay": 7000}]})");
  EXPECT_THAT(results.queues.at("root.a").job_times, ElementsAre(25s));
  EXPECT_EQ(results.queues.at("root.a").container_waits.size(), 3);
  EXPECT_THAT(results.queues.at("root.b").job_times, ElementsAre(10s, 10s));
}

TEST_F(ReplayTest, APreemptedTaskRunsAgain) {
  const std::string jobs = R"({"num.nodes": 1}
      {"job.queue.name": "a", "job.tasks": [{"count": 3, "container.duration.ms": 600000}]}
      {"job.queue.name": "b", "job.start.ms": 3000, "job.tasks": [{"container.duration.ms": 1000}]})";
  EXPECT_THAT(run(jobs).queues.at("root.b").master_waits, ElementsAre(597s));
  const Results results = run(jobs, {{"yarn.resourcemanager.scheduler.monitor.enable", "true"}});
  EXPECT_THAT(results.queues.at("root.b").master_waits, ElementsAre(15s));
  EXPECT_EQ(results.queues.at("root.a").preempted, 2);
  EXPECT_EQ(results.queues.at("root.a").container_waits.size(), 5);
  EXPECT_EQ(results.all.finished, 2);
}

TEST_F(ReplayTest, JobsThatCannotFinishSayWhy) {
  const Results results = run(R"({"num.nodes": 1}
      {"job.id": "lost", "job.queue.name": "<nowhere>", "job.tasks": []}
      {"job.id": "huge", "job.queue.name": "b", "job.tasks": [{"container.memory-mb": 9000, "duration.ms": 1}]}
      {"job.id": "stuck", "job.queue.name": "a", "job.tasks": [{"container.memory-mb": 4096, "duration.ms": 1}]})");
  std::map<std::string, std::string> causes;
  for (const Unfinished& job : results.unfinished) {
    causes[job.job] = job.cause;
  }
  EXPECT_THAT(causes["lost"], HasSubstr("unknown queue"));
  EXPECT_THAT(causes["huge"], HasSubstr("Invalid resource request"));
  EXPECT_THAT(causes["stuck"], HasSubstr("no node has that much free"));
  EXPECT_THAT(to_html({results}), testing::Not(HasSubstr("<nowhere>")));
}

TEST_F(ReplayTest, TheClusterIsTheRacksOrElseTheHostsThatTasksName) {
  const std::string job = R"({"job.tasks": [{"container.host": "/r1/h1", "duration.ms": 1}]})";
  EXPECT_EQ(read(job)->machines.at(0).rack, "/r1");
  const Workload listed = *read("\xef\xbb\xbf" + job + "\r\n" +
                                R"x({"rack": "r2", "nodes": [{"node": "n", "memory-mb": "512",
                                    "labels": "spare(exclusive=false)"}]})x");
  ASSERT_EQ(listed.machines.size(), 1);
  EXPECT_EQ(listed.machines[0].size, Resources::of(512, 4));
  EXPECT_FALSE(listed.is_exclusive.at("spare"));
}

TEST_F(ReplayTest, ABadFileIsRefusedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"job.tasks": [{}]})", "container.duration.ms"},
      {R"({"job.tasks": 3})", "list of objects"},
      {R"({"job.tasks": [], "job.start.ms": -1})", "job.start.ms is \"-1\""},
      {R"({"job.tasks": [], "am.type": "tez"})", "mapreduce, stream or dag"},
      {R"({"job.count": 1000000, "job.tasks": [{"count": 1000, "duration.ms": 1}]})", "may have"},
      {R"({"jobs": []})", "no job"},
      {R"({"job.tasks": [)", "not JSON"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "no job"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(read("{\"num.nodes\":\n1}\n\n" + text).error().message,
                testing::AllOf(HasSubstr("jobs.json:4: "), HasSubstr(cause)));
  }
}

TEST_F(ReplayTest, ARecordedTaskIsTimedFromItsRequest) {
  using Kind = cluster::TraceEvent::Kind;
  const Timestamp start = from_epoch_ms(1'000'000);
  const Resources size = Resources::of(2048, 1);
  Recorder recorder(start);
  const auto note = [&](Duration time, cluster::TraceEvent event) {
    event.time = start + time;
    event.size = size;
    recorder.note(event);
  };
  note(1s, {.kind = Kind::kSubmitted, .user = "ann", .queue = "root.a"});
  note(5s, {.kind = Kind::kMasterStarted});
  note(6s, {.kind = Kind::kWanted, .count = 1});
  note(8s, {.kind = Kind::kWanted, .count = 3});
  note(9s, {.kind = Kind::kWanted, .count = 2});
  note(20s, {.kind = Kind::kGranted, .container = {.number = 2}});
  note(24s, {.kind = Kind::kEnded, .container = {.number = 2}});
  recorder.finish(start + 30s);

  const Job job = read(to_sls(recorder.take_jobs().at(0), {}))->jobs.at(0);
  EXPECT_EQ(job.start, 1s);
  EXPECT_EQ(job.master, size);
  EXPECT_THAT(job.tasks,
              ElementsAre(Task{.duration = 4s, .delay = 1s, .size = size, .priority = 0},
                          Task{.duration = 4s, .delay = 3s, .size = size, .priority = 0}));
}

TEST(Series, KeepsItsAreaWhileItWidens) {
  Series series;
  series.add(1s, 10);
  series.add(100h, -10);
  series.close(200h);
  EXPECT_DOUBLE_EQ(series.area(), 10.0 * Duration(100h - 1s).count());
  EXPECT_LE(series.means().size(), Series::kBuckets);
  EXPECT_DOUBLE_EQ(series.means()[1], 10);
}

}  // namespace
}  // namespace heddle::sim
