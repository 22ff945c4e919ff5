#include "node/journal/journal.h"

#include <random>

#include "node/journal/recovery.h"
#include "node/scratch.h"

namespace heddle::node {
namespace {

using std::chrono::seconds;
using testing::Key;
using testing::Pair;

class RecordFileTest : public ScratchTest {
 protected:
  Result<RecordFile> open(const std::string& boot = "boot") {
    return RecordFile::open(root / "journal", boot);
  }

  // The bytes of a file with the records a and b.
  std::string two_records() {
    RecordFile file = must(open());
    must(file.put("a", "first"));
    must(file.put("b", "second"));
    return text_of(root / "journal/records");
  }
};

TEST_F(RecordFileTest, AgreesWithAMapThroughRestartsAndStaysSmall) {
  std::mt19937 chance(3);
  RecordFile::Table model;
  for (int run = 0; run < 10; ++run) {
    RecordFile file = must(open());
    ASSERT_EQ(file.table(), model);
    for (int step = 0; step < 500; ++step) {
      const std::string key = std::to_string(chance() % 20);
      if (chance() % 3 == 0) {
        model.erase(key);
        must(file.erase(key));
      } else {
        model[key] = std::string(1 + chance() % 20'000, static_cast<char>(chance()));
        must(file.put(key, model[key]));
      }
    }
    EXPECT_LT(fs::file_size(root / "journal/records"), 5 << 20);
  }
}

TEST_F(RecordFileTest, AWriteThatWasCutShortAnywhereNeverHappened) {
  const std::string bytes = two_records();
  for (std::size_t missing = 1; missing <= 20; ++missing) {
    put("journal/records", bytes.substr(0, bytes.size() - missing));
    must(must(open()).put("c", "third"));
    EXPECT_THAT(must(open()).table(), ElementsAre(Key("a"), Key("c")));
  }
}

TEST_F(RecordFileTest, AnyChangedByteIsFound) {
  const std::string bytes = two_records();
  for (std::size_t place = 0; place < bytes.size(); ++place) {
    std::string changed = bytes;
    changed[place] ^= 0x40;
    put("journal/records", changed);
    EXPECT_THAT(error_of(open()), HasSubstr("is damaged")) << place;
    EXPECT_EQ(text_of(root / "journal/records"), changed);
  }
}

TEST_F(RecordFileTest, AfterARebootItKeepsWhatIsBeforeTheDamage) {
  std::string bytes = two_records();
  bytes.back() = '\0';
  put("journal/records", bytes);
  EXPECT_THAT(must(open("later")).table(), ElementsAre(Pair("a", "first")));
  EXPECT_EQ(text_of(root / "journal/records.damaged"), bytes);
  EXPECT_THAT(must(open("later")).table(), ElementsAre(Pair("a", "first")));
}

TEST_F(RecordFileTest, RefusesANewerFormatASecondUserAndAHugeRecord) {
  {
    RecordFile file = must(open());
    EXPECT_THAT(error_of(open()), HasSubstr("another node is using"));
    EXPECT_THAT(error_of(file.put("a", std::string(RecordFile::kMostRecordBytes, 'x'))),
                HasSubstr("is larger than"));
    must(file.put("a", "\x08\x02"));  // a record whose first field is 2
  }
  EXPECT_THAT(error_of(Journal().open(root / "journal", {}, {}, "boot")),
              HasSubstr("has format 2, from a newer Heddle"));
  put("journal/records", "Heddle node journal 2\n");
  EXPECT_THAT(error_of(open("later")), HasSubstr("has format 2, from a newer Heddle"));
}

// One record of each kind, with no field left at its default.
class JournalTest : public ScratchTest {
 protected:
  Past open(Journal& journal, const Path& folder, const std::string& boot = "boot") const {
    return must(journal.open(folder, folders, {}, boot));
  }

  Past read(const std::string& boot = "boot") const {
    Journal journal;
    return open(journal, root / "journal", boot);
  }

  void write(const Path& folder) const {
    Journal journal;
    open(journal, folder);
    journal.save(SavedHome{{"worker", 8041}, 8042, 13562, folders});
    journal.save(KeyKind::kContainer, {{1, "old"}, {2, "new"}});
    journal.save(KeyKind::kNode, {{3, "node"}});
    journal.save(id.attempt, {4, "attempt"});
    journal.save(application, SavedApplication{"ann", tenant, terms, {{0, "job"}}, true});
    const Grant grant{id,
                      "ann",
                      Resources::of(512, 2),
                      5,
                      1,
                      9,
                      "gpu",
                      {"tag"},
                      early,
                      late,
                      {{"debug-delay-sec=5"}, seconds(6)}};
    must(journal.admit(
        {.report = {grant, ContainerState::kRunning, -1000, "Run 1 failed"},
         .is_master = true,
         .tenant = tenant,
         .wish = {seconds(1), seconds(2), "soon"},
         .retries = Retries({3, {{7}}, seconds(4), seconds(5)}, 1, {Instant(seconds(8))}),
         .run = {1, {4242, 777}},
         .group = Cgroup::of_version_1("/memory/c", "/cpu/c"),
         .stop_reason = Ending{-105, "Stopped"}},
        {.command = {"echo", "\xff"},
         .environment = {{"A", "1"}},
         .resources = {{"lib/a.jar", resource}},
         .credentials = "HDTS",
         .logs = terms,
         .shuffle_key = {{0, "job"}}}));
    journal.save_use(id, late);
    journal.save(
        SavedCopy{"ann/1001", {12, resource, tenant, true}, {"/b/12/a.jar", 99, 0, early}});
    journal.save(id, SavedHold{{"lib/a.jar", 12}});
    journal.save(id, SavedKeeping{tenant, early, seconds(600), {{{8, 100}}, {{"/b/12", {9, 99}}}}});
    journal.save_keep_command(application, seconds(60));
    journal.save(id, SavedUpload{true, {{{1, 2, 3, 4}, {5, "seam"}}}});
    journal.save_logs_closed(application, late);
  }

  void expect_tenant(const Tenant& found) const {
    EXPECT_EQ(std::tie(found.application, found.user, found.identity, found.disks),
              std::tie(tenant.application, tenant.user, tenant.identity, tenant.disks));
  }

  void expect_container(const SavedContainer& found) const {
    const Grant& grant = found.report.grant;
    EXPECT_EQ(std::tuple(grant.id, grant.user, grant.resources, grant.priority, grant.version),
              std::tuple(id, "ann", Resources::of(512, 2), 5, 1));
    EXPECT_EQ(std::tuple(grant.allocation_request_id, grant.label, grant.created, grant.expires),
              std::tuple(9, "gpu", early, late));
    EXPECT_THAT(grant.allocation_tags, ElementsAre("tag"));
    EXPECT_THAT(grant.keep.tags, ElementsAre("debug-delay-sec=5"));
    EXPECT_EQ(grant.keep.command, seconds(6));
    EXPECT_EQ(std::tuple(found.report.state, found.report.exit_status, found.report.diagnostics),
              std::tuple(ContainerState::kRunning, -1000, "Run 1 failed"));
    EXPECT_TRUE(found.is_master && !found.is_from_earlier_boot);
    expect_tenant(found.tenant.value());
    EXPECT_EQ(std::tuple(found.wish.always, found.wish.if_failed, found.wish.malformed),
              std::tuple(seconds(1), seconds(2), "soon"));
    const RetryPolicy& policy = found.retries.policy();
    EXPECT_EQ(std::tuple(policy.most, policy.codes, policy.pause, policy.window),
              std::tuple(3, std::set{7}, seconds(4), seconds(5)));
    EXPECT_EQ(found.retries.count(), 1);
    EXPECT_THAT(found.retries.within_window(), ElementsAre(Instant(seconds(8))));
    EXPECT_EQ(std::tuple(found.run.number, found.run.supervisor),
              std::tuple(1, ProcessMark{4242, 777}));
    EXPECT_THAT(found.group.value().doors(), ElementsAre("/memory/c/tasks", "/cpu/c/tasks"));
    EXPECT_EQ(found.stop_reason.value().exit_status, -105);
    EXPECT_EQ(found.stop_reason.value().diagnostics, "Stopped");
  }

  void expect_all(const Past& past) const {
    const SavedHome& home = past.home.value();
    EXPECT_EQ(std::tuple(to_string(home.id), home.http_port, home.shuffle_port, home.local_folders),
              std::tuple("worker:8041", 8042, 13562, folders));
    EXPECT_EQ(past.keys.at(KeyKind::kContainer).at(1).bytes(), "new");
    EXPECT_EQ(past.keys.at(KeyKind::kNode).at(0).id(), 3);
    EXPECT_EQ(past.attempt_keys.at(id.attempt).bytes(), "attempt");
    const SavedApplication& saved = past.applications.at(application);
    EXPECT_EQ(std::tuple(saved.user, saved.logs, saved.shuffle_key->bytes(), saved.is_finishing),
              std::tuple("ann", terms, "job", true));
    expect_tenant(saved.tenant.value());
    expect_container(past.containers.at(id));
    const LaunchContext& context = past.contexts.at(id);
    EXPECT_THAT(context.command, ElementsAre("echo", "\xff"));
    EXPECT_THAT(context.environment, ElementsAre(Pair("A", "1")));
    EXPECT_EQ(context.resources.at("lib/a.jar"), resource);
    EXPECT_EQ(std::tuple(context.credentials, context.logs, context.shuffle_key->bytes()),
              std::tuple("HDTS", terms, "job"));
    EXPECT_THAT(past.used_grants, ElementsAre(Pair(late, id)));
    const auto& [sharers, copy, stored, is_suspect] = past.copies.at(12);
    EXPECT_EQ(std::tuple(sharers, copy.resource, copy.is_users_own, is_suspect),
              std::tuple("ann/1001", resource, true, false));
    EXPECT_EQ(std::tuple(stored.path.string(), stored.bytes, stored.written),
              std::tuple("/b/12/a.jar", 99, early));
    EXPECT_THAT(past.holds.at(id), ElementsAre(Pair("lib/a.jar", 12)));
    const SavedKeeping& kept = past.kept.at(id);
    EXPECT_EQ(std::tuple(kept.ended, kept.wished, kept.footprint.bytes()),
              std::tuple(early, seconds(600), 199));
    EXPECT_EQ(past.keep_commands.at(application), seconds(60));
    EXPECT_TRUE(past.uploads.at(id).is_settled);
    const Sent& sent = past.uploads.at(id).sent.at({1, 2, 3, 4});
    EXPECT_EQ(std::tuple(sent.length, sent.seam), std::tuple(5, "seam"));
    EXPECT_EQ(past.logs_closed.at(application), late);
  }

  std::vector<Path> folders{"/a", "/b"};
  const ApplicationId application{1700000000000, 6};
  const ContainerId id{{application, 1}, 2};
  const Timestamp early = from_epoch_ms(1700000001000);
  const Timestamp late = from_epoch_ms(1700000002000);
  const Tenant tenant{application, "ann", {1001, 100, {100, 200}}, {1}};
  const LogTerms terms{"ann", "bob", {"in", "out"}, {"rolled", "not"}, "Policy", "SR:1"};
  const Resource resource{
      "hdfs", "name:8020", "/a.jar", early, ResourceKind::kPattern, Visibility::kPrivate, "lib/.*"};
  const Path sample = Path(HEDDLE_NODE_SAMPLES) / fmt::format("journal-{}", RecordFile::kFormat);
};

TEST_F(JournalTest, GivesBackWhatItWasTold) {
  write(root / "journal");
  expect_all(read());
}

// A sample is never changed or removed.
TEST_F(JournalTest, OpensTheSampleOfEveryFormatAndCanEraseFromIt) {
  ASSERT_TRUE(exists(sample));
  for (const Path& folder : fs::directory_iterator(sample.parent_path())) {
    fs::remove_all(root / "journal");
    fs::copy(folder, root / "journal");
    {
      Journal journal;
      expect_all(open(journal, root / "journal"));
      journal.forget_application(application);
      journal.forget_context(id);
      journal.forget_use(id, late);
      journal.forget_copy(12);
      journal.forget_hold(id);
      journal.forget_keeping(id);
      journal.forget_keep_command(application);
      journal.forget_uploads(application);
      journal.forget_logs_closed(application);
    }
    EXPECT_THAT(must(RecordFile::open(root / "journal", "boot")).table(),
                ElementsAre(Key("container-keys"), Key("home"), Key("node-keys")));
  }
}

// Run it once for each new format, with --gtest_also_run_disabled_tests.
TEST_F(JournalTest, DISABLED_WritesTheSampleOfThisFormat) {
  ASSERT_FALSE(exists(sample));
  write(sample);
}

TEST_F(JournalTest, FollowsDirectoriesByNameAndKnowsAReboot) {
  write(root / "journal");
  folders = {"/b", "/c"};
  const Past moved = read("later");
  EXPECT_THAT(moved.containers.at(id).tenant->disks, ElementsAre(0));
  EXPECT_TRUE(moved.containers.at(id).is_from_earlier_boot && moved.copies.at(12).is_suspect);
  folders = {"/a"};
  EXPECT_THAT(read("later").containers.at(id).tenant->disks, IsEmpty());
}

TEST_F(JournalTest, MendingDropsWhatIsNotWhole) {
  write(root / "journal");
  {
    Journal journal;
    Past past = open(journal, root / "journal");
    mend(past, journal);
  }
  const Past past = read();
  EXPECT_TRUE(past.contexts.empty()) << "it has been launched";
  EXPECT_TRUE(past.kept.empty()) << "it has not ended";
  EXPECT_TRUE(past.copies.empty() && past.holds.at(id).empty()) << "the file is not there";
  expect_container(past.containers.at(id));
}

}  // namespace
}  // namespace heddle::node
