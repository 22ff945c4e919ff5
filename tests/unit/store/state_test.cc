#include <gmock/gmock.h>
#include <sqlite3.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <semaphore>

#include "config/folder.h"
#include "store/committer.h"
#include "store/launch_details.h"
#include "store/memos.h"
#include "store/sqlite_backend.h"
#include "store/state_format.h"

namespace heddle::store {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;

const ApplicationId kSampleId{1'700'000'000'000, 7};

ResourceTypes types_with(const std::vector<std::string>& names) {
  ResourceTypes types;
  for (const std::string& name : names) {
    EXPECT_TRUE(types.add({name, ""}));
  }
  return types;
}

cluster::StoredApplication sample_application(const cluster::NodeAddress& node) {
  const cluster::Attempt attempt{
      .id = {kSampleId, 2},
      .state = AttemptState::kRunning,
      .started = from_epoch_ms(11),
      .finished = from_epoch_ms(12),
      .diagnostics = "so far",
      .master = {{1, std::make_shared<const cluster::NodeAddress>(node)}},
      .registration = {"host", 13, "http://host"},
      .counts_as_failure = true};
  return {.submission = {.id = kSampleId,
                         .name = "not UTF-8: \xff",
                         .type = "SPARK",
                         .queue = "root.a",
                         .tags = {"tag"},
                         .priority = 3,
                         .label = "gpu",
                         .attempts = 4,
                         .failure_window = Duration(5),
                         .keeps_containers = true,
                         .view_acl = Acl::parse("*"),
                         .modify_acl = Acl::parse("bob staff"),
                         .keeps = {true, false, true}},
          .user = "ann",
          .state = ApplicationState::kRunning,
          .final_status = FinalStatus::kEnded,
          .diagnostics = "fine",
          .submitted = from_epoch_ms(21),
          .launched = from_epoch_ms(22),
          .finished = from_epoch_ms(23),
          .expires = from_epoch_ms(24),
          .resource_seconds = {{std::int64_t{1} << 50, 26, 27}},
          .preempted = {{{31, 32, 33}}, 34, 35, {{36}}},
          .kept = {{"note"}, true, {node.id}, false},
          .logs = LogStatus::kRunning,
          .master_label = "gpu",
          .attempts = {attempt}};
}

// What samples/format-1 holds, under the types memory, vcores and gpu.
Batch sample_batch() {
  const cluster::NodeAddress node{.id = {"host", 8041}, .http_port = 8042, .rack = "/rack"};
  cluster::LaunchDetails details{.keep = {{"debug-delay-sec=1"}, Duration(41)}};
  details.master.add_command("true");
  details.log_aggregation.emplace().set_include_pattern("out");
  const StoredKeys keys{{{1, "current"}, protocol::MasterKey(2, "next")}, from_epoch_ms(51)};
  const config::QueueEdits edits{3, {{"key", {"value", "was", "ann", from_epoch_ms(61)}}}};

  cluster::Write write{
      .eras = {{4, {{kSampleId.cluster_timestamp, {{1, 5}}}}}},
      .memos = {{"master-keys", to_memo(keys)}, {kQueueEditsMemo, to_memo(edits)}}};
  write.applications[kSampleId] = sample_application(node);
  write.launches[kSampleId] = {{{.size = {{1024, 1, 2}}, .relax_locality = false, .label = "gpu"}},
                               std::make_shared<const cluster::LaunchDetails>(details)};
  write.nodes[node.id] = {node,
                          {"10.0.0.1"},
                          Resources{{2048, 2, 1}},
                          from_epoch_ms(71),
                          cluster::StoredNode::Drain{from_epoch_ms(72), Duration(-1)}};
  Batch batch;
  add_to_batch(write, types_with({"gpu"}), batch);
  return batch;
}

Batch written_again(const cluster::StoredState& state) {
  const cluster::Write write{
      .eras = state.eras,
      .applications = {state.applications.begin(), state.applications.end()},
      .launches = {state.launches.begin(), state.launches.end()},
      .nodes = {state.nodes.begin(), state.nodes.end()},
      .memos = {
          {"master-keys", to_memo(read_keys(state.memos.at("master-keys")).value())},
          {kQueueEditsMemo, to_memo(read_queue_edits(state.memos.at(kQueueEditsMemo)).value())}}};
  Batch batch;
  add_to_batch(write, types_with({"gpu"}), batch);
  return batch;
}

class SqliteStore : public config::FolderTest {
 protected:
  [[nodiscard]] Result<Records> load_all() const { return HEDDLE_TRY(open_sqlite(home))->load(); }

  [[nodiscard]] std::unique_ptr<Backend> opened() const {
    std::unique_ptr<Backend> backend = open_sqlite(home).value();
    EXPECT_TRUE(backend->load());
    return backend;
  }

  void store(const Batch& batch) const {
    EXPECT_EQ(opened()->commit(batch).kind, Verdict::Kind::kDone);
  }

  void run_sql(const char* sql) const {
    sqlite3* db = nullptr;
    sqlite3_open(database.c_str(), &db);
    EXPECT_EQ(sqlite3_exec(db, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(db);
  }

  fs::path home = folder / "state";
  fs::path database = home / "state.db";
};

TEST_F(SqliteStore, KeepsPutsAndDeletesPrivatelyForOneManager) {
  store({{"a/1", Record{1, "one"}}, {"a/2", Record{1, "two"}}, {"a/3", Record{1, ""}}});
  store({{"a/1", Record{2, {"\0", 1}}}, {"a/2", std::nullopt}, {"a/4", std::nullopt}});
  EXPECT_EQ(load_all().value(), (Records{{"a/1", {2, {"\0", 1}}}, {"a/3", {1, ""}}}));
  EXPECT_EQ(fs::status(home).permissions(), fs::perms::owner_all);
  const auto first = opened();
  EXPECT_THAT(load_all().error().message, HasSubstr("another manager is using"));
}

TEST_F(SqliteStore, RefusesAWholeBatchThatHasARecordTooLarge) {
  const Batch batch{{"a/1", Record{1, "one"}},
                    {"a/2", Record{1, std::string(kMaxRecordBytes + 1, 'x')}}};
  EXPECT_EQ(opened()->commit(batch).kind, Verdict::Kind::kRefused);
  EXPECT_EQ(load_all().value(), Records());
}

TEST_F(SqliteStore, IsNeverBegunAfreshAfterDamage) {
  const std::vector<std::function<void()>> harms{
      [&] { fs::remove(database); }, [&] { fs::resize_file(database, 0); },
      [&] { fs::resize_file(database, 8192); },
      [&] { std::ofstream(database, std::ios::in) << "not a database at all"; },
      [&] { run_sql("UPDATE records SET bytes = 'rot'"); }};
  for (const auto& harm : harms) {
    fs::remove_all(home);
    store({{"a/1", Record{1, "one"}}});
    harm();
    EXPECT_THAT(load_all().error().message, HasSubstr("damaged"));
    EXPECT_THAT(load_all().error().message, HasSubstr("damaged"));
  }
}

TEST_F(SqliteStore, MissesCommitsThatWereOnlyInALostLog) {
  const fs::path crashed = folder / "crashed";
  const auto backend = opened();
  backend->commit({{"a/1", Record{1, "one"}}});
  fs::copy(home, crashed);
  fs::resize_file(crashed / "state.db-wal", 100);
  EXPECT_THAT(open_sqlite(crashed).value()->load().error().message,
              HasSubstr("last 1 commits are missing"));
}

TEST_F(SqliteStore, NamesALaterFormatOrLayout) {
  store({{"application/x", Record{kFormat + 1, ""}}});
  EXPECT_THAT(read_state(load_all().value(), {}).error().message,
              HasSubstr("application/x has format 2, from a later Heddle"));
  run_sql("PRAGMA user_version = 2");
  EXPECT_THAT(load_all().error().message, HasSubstr("has layout 2, from a later Heddle"));
}

TEST_F(SqliteStore, ReadsBackEveryFieldThatItWrites) {
  store(sample_batch());
  EXPECT_EQ(written_again(read_state(load_all().value(), types_with({"gpu"})).value()),
            sample_batch());
}

// The sample is never made anew: every later version must open it as it is.
TEST_F(SqliteStore, OpensTheSampleOfFormat1) {
  fs::copy(fs::path(HEDDLE_SAMPLES) / "format-1", home);
  const Records records = load_all().value();
  EXPECT_EQ(written_again(read_state(records, types_with({"gpu"})).value()), sample_batch());

  const cluster::StoredState state = read_state(records, types_with({"fpga", "gpu"})).value();
  EXPECT_EQ(state.launches.at(kSampleId).master_rows.at(0).size, (Resources{{1024, 1, 0, 2}}));
  EXPECT_EQ(state.nodes.at({"host", 8041}).address.http_address, "host:8042");
}

// Each commit waits for its verdict.
struct ScriptedBackend final : Backend {
  Result<Records> load() override { return {}; }
  Result<> check_room() override { return {}; }
  [[nodiscard]] std::string place() const override { return "nowhere"; }

  Verdict commit(const Batch& batch) override {
    batches->push_back(batch);
    has_begun->release();
    may_end->acquire();
    return {verdicts.at(batches->size() - 1), "why"};
  }

  std::vector<Verdict::Kind> verdicts;
  std::vector<Batch>* batches = nullptr;
  std::counting_semaphore<>* has_begun = nullptr;
  std::counting_semaphore<>* may_end = nullptr;
};

TEST(Committer, GroupsWritesRetriesARefusalAndStopsAtAnUnknownOutcome) {
  using enum Verdict::Kind;
  std::vector<Batch> batches;
  std::counting_semaphore<> has_begun(0);
  std::counting_semaphore<> may_end(0);
  auto backend = std::make_unique<ScriptedBackend>();
  backend->verdicts = {kRefused, kDone, kUnknown};
  backend->batches = &batches;
  backend->has_begun = &has_begun;
  backend->may_end = &may_end;
  std::vector<std::string> heard;
  {
    Committer committer(
        std::move(backend), {},
        {[&](cluster::WriteNumber through) { heard.push_back(fmt::format("through {}", through)); },
         [&](const cluster::StoreHealth& health) { heard.push_back("health " + health.cause); },
         [&](const std::string& cause) { heard.push_back("lost " + cause); }});
    const auto post = [&](cluster::WriteNumber number, const std::string& name) {
      committer.post(std::make_shared<const cluster::Write>(
          cluster::Write{.number = number, .memos = {{name, ""}}}));
    };
    post(1, "a");
    has_begun.acquire();
    post(2, "b");
    post(3, "a");
    may_end.release();
    has_begun.acquire();
    post(4, "c");
    may_end.release();
    has_begun.acquire();
    post(5, "d");
    may_end.release();
  }
  EXPECT_THAT(heard, ElementsAre("health why", "through 3", "health ", "lost why"));
  EXPECT_THAT(batches,
              ElementsAre(ElementsAre(Key("memo/a")), ElementsAre(Key("memo/a"), Key("memo/b")),
                          ElementsAre(Key("memo/c"))));
}

}  // namespace
}  // namespace heddle::store
