#include <fstream>
#include <random>
#include <thread>

#include "node/logs/aggregation/archive.h"
#include "node/logs/aggregation/upload.h"
#include "node/logs/logs.h"
#include "node/scratch.h"

namespace heddle::node {
namespace {

const AttemptId kLoggedAttempt{{1700000000000, 6}, 1};

struct MemoryWriter : hdfs::Writer {
  hdfs::FileResult<> write(std::string_view more) override {
    bytes += more;
    return {};
  }
  hdfs::FileResult<> close() override { return {}; }

  std::string bytes;
};

struct MemoryReader : hdfs::Reader {
  explicit MemoryReader(std::string all) : bytes(std::move(all)) {}

  [[nodiscard]] std::int64_t size() const override { return std::ssize(bytes); }
  void seek(std::int64_t offset) override { position = offset; }
  hdfs::FileResult<std::size_t> read(std::span<char> buffer) override {
    return buffer.empty() ? 0 : bytes.copy(buffer.data(), buffer.size(), position);
  }

  std::string bytes;
  std::size_t position = 0;
};

// By the container's number, and then by name.
using Contents = std::map<std::pair<std::int64_t, std::string>, std::string>;

std::string archive_of(const Contents& contents, bool compresses) {
  MemoryWriter file;
  ArchiveWriter archive(file, compresses);
  EXPECT_TRUE(archive.describe("ann", {}));
  for (const auto& [key, text] : contents) {
    EXPECT_TRUE(archive.begin_log({{kLoggedAttempt, key.first}, key.second, std::ssize(text)}));
    EXPECT_TRUE(archive.append(text.substr(0, text.size() / 3)));
    EXPECT_TRUE(archive.append(text.substr(text.size() / 3)));
  }
  EXPECT_TRUE(archive.finish());
  return file.bytes;
}

// Of every `step`th container, and from byte `start` of each log.
Result<Contents> contents_of(std::string bytes, int step = 1, std::int64_t start = 0) {
  MemoryReader file(std::move(bytes));
  auto archive = HEDDLE_TRY(
      ArchiveReader::open(file, [step](const ContainerId& id) { return id.number % step == 0; }));
  Contents contents;
  while (const auto log = HEDDLE_TRY(archive.next_log())) {
    HEDDLE_TRY(archive.skip(start));
    contents[{log->container.number, log->name}] = HEDDLE_TRY(archive.read(log->size));
  }
  return contents;
}

TEST(LogArchive, GivesBackWhatWasWrittenWhateverIsSkipped) {
  std::mt19937 random(1);
  Contents all;
  Contents some;
  for (int count = 0; count < 60; ++count) {
    std::string text(random() % (count % 10 == 0 ? 900'000 : 300), 'x');
    std::generate_n(text.begin(), text.size() / 2, [&] { return static_cast<char>(random()); });
    const std::pair<std::int64_t, std::string> key{random() % 20, fmt::format("é😀{}", count)};
    all[key] = text;
    if (key.first % 3 == 0) {
      some[key] = text.substr(std::min<std::size_t>(100, text.size()));
    }
  }
  for (const bool compresses : {false, true}) {
    const std::string bytes = archive_of(all, compresses);
    EXPECT_TRUE(must(contents_of(bytes)) == all);
    EXPECT_TRUE(must(contents_of(bytes, 3, 100)) == some);
  }
}

TEST(LogArchive, DamageIsAnErrorAndNeverACrash) {
  const Contents contents{{{1, "stdout"}, "words"}, {{2, "stderr"}, std::string(500, 'e')}};
  for (const bool compresses : {false, true}) {
    const std::string bytes = archive_of(contents, compresses);
    for (std::size_t place = 0; place < bytes.size(); ++place) {
      EXPECT_FALSE(contents_of(bytes.substr(0, place)));
      for (const char wrong : {'\0', '\x7f', '\x80', '\x87', '\xff'}) {
        std::string changed = bytes;
        changed[place] = wrong;
        const Result<Contents> read = contents_of(changed);
        EXPECT_TRUE(!compresses || !read || *read == contents || read->empty()) << place;
      }
    }
  }
}

TEST(LogPolicy, ChoosesByKindAndEnding) {
  // A master, and workers that succeeded, failed, and were ended by a signal.
  const auto choices = [](const std::string& name) {
    const LogPolicy policy = LogPolicy::named(
                                 "org.apache.hadoop.yarn.server.nodemanager.containermanager."
                                 "logaggregation." +
                                     name + "LogAggregationPolicy",
                                 "SR:0, MIN:0")
                                 .value();
    std::string marks = policy.chooses({kLoggedAttempt, 1}, true, 0) ? "M" : "-";
    for (const auto& [status, mark] : {std::pair(0, 'S'), {1, 'F'}, {143, 'K'}}) {
      marks += policy.chooses({kLoggedAttempt, 2}, false, status) ? mark : '-';
    }
    return marks;
  };
  EXPECT_EQ(choices("AllContainer"), "MSFK");
  EXPECT_EQ(choices("NoneContainer"), "----");
  EXPECT_EQ(choices("AMOnly"), "M---");
  EXPECT_EQ(choices("AMOrFailedContainer"), "M-F-");
  EXPECT_EQ(choices("FailedContainer"), "--F-");
  EXPECT_EQ(choices("FailedOrKilledContainer"), "--FK");
  EXPECT_EQ(choices("SampleContainer"), "M-FK");
  EXPECT_EQ(choices("LimitSizeContainer"), "MSFK");
}

TEST(LogPolicy, ASampleIsTheFirstWorkersAndAShareOfTheRest) {
  const LogPolicy policy =
      LogPolicy::named(
          "org.apache.hadoop.yarn.server.nodemanager.containermanager.logaggregation."
          "SampleContainerLogAggregationPolicy",
          "MIN:99,SR:0.25,SR:7")
          .value();
  int chosen = 0;
  for (std::int64_t number = 2; number <= 1100; ++number) {
    chosen += policy.chooses({kLoggedAttempt, (3LL << ContainerId::kEpochShift) + number}, false, 0)
                  ? 1
                  : 0;
  }
  EXPECT_EQ(chosen, 99 + 250);
}

TEST(FileFilter, APatternThatTakesTooLongLeavesNothingOut) {
  const std::string slow = "^(a|aa)+$";
  const std::string name = std::string(200, 'a') + "b";
  EXPECT_TRUE(must(FileFilter::of({.include = slow, .exclude = slow})).chooses(name));
  EXPECT_FALSE(must(FileFilter::of({.include = slow})).chooses("aab"));
}

class UploadTest : public ScratchTest {
 protected:
  UploadTest() {
    settings.remote = {.root = {.scheme = "file", .path = root / "remote"}, .suffix = "logs"};
    settings.roll_interval = std::chrono::hours(1);
    settings.threads = 1;
  }

  void add(const std::string& name, const std::string& text,
           std::ios::openmode mode = std::ios::app) {
    std::ofstream(folder / name, mode) << text;
  }

  // What is in the files that have been uploaded since the last call.
  Contents take_uploaded() {
    Contents contents;
    std::error_code none;
    for (const auto& entry : std::filesystem::directory_iterator(
             settings.remote.folder_of("ann", id.attempt.application), none)) {
      std::ifstream file(entry.path());
      contents.merge(must(contents_of({std::istreambuf_iterator(file), {}})));
      std::filesystem::remove(entry.path());
    }
    return contents;
  }

  Contents roll(bool is_held) {
    const Upload upload{
        .record = std::make_shared<LogRecord>(LogRecord{.tenant = tenant, .node = node}),
        .rolled = FileFilter(),
        .containers = progress};
    const UploadTools tools{.settings = settings,
                            .files = files,
                            .is_held = [is_held](const ContainerId&) { return is_held; }};
    progress = must(upload_logs(tools, upload));
    return take_uploaded();
  }

  static void wait_until_gone(const Path& path) {
    for (int tries = 0; tries < 6000 && exists(path); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    EXPECT_FALSE(exists(path));
  }

  ContainerId id{kLoggedAttempt, 1};
  NodeId node{"host", 1};
  Tenant tenant{id.attempt.application, "ann", Identity::own()};
  AggregationSettings settings;
  Disks disks{{root / "local"}, {root / "logs"}};
  LogFiles files{disks, 0};
  Path folder = must(disks.make_logs(0, id, tenant.identity)).path();
  std::vector<ContainerUpload> progress{{.id = id}};
};

TEST_F(UploadTest, ALogThatIsRotatedOrWrittenAnewIsNeitherLostNorRepeated) {
  add("log", "one");
  EXPECT_EQ(roll(true), (Contents{{{1, "log"}, "one"}}));
  EXPECT_EQ(roll(true), Contents());
  add("log", "two");
  std::filesystem::rename(folder / "log", folder / "log.1");
  add("log", "three");
  EXPECT_EQ(roll(true), (Contents{{{1, "log.1"}, "two"}, {{1, "log"}, "three"}}));
  add("log", "longer than before", std::ios::trunc);
  add("log.1", "short", std::ios::trunc);
  EXPECT_EQ(roll(true), (Contents{{{1, "log.1"}, "short"}, {{1, "log"}, "longer than before"}}));

  const std::ofstream still_open(folder / "log", std::ios::app);
  EXPECT_EQ(roll(false), Contents());
  EXPECT_TRUE(exists(folder / "log"));
  EXPECT_FALSE(exists(folder / "log.1"));
}

TEST_F(UploadTest, AHeldLogOutlastsItsUploadAndIsNotSentAgainByTheNextRun) {
  const ContainerId other{kLoggedAttempt, 2};
  const Path other_folder = must(disks.make_logs(0, other, tenant.identity)).path();
  Journal journal;
  const auto ignore = [](const AggregationReport&) {};
  add("log", "words");
  {
    Logs logs(disks, journal, {.aggregation = settings}, node, ignore);
    logs.open(tenant, id, {}, false);
    logs.hold(id);
    logs.end(id, 0);
    logs.close(tenant.application);
    wait_until_gone(other_folder);
    EXPECT_EQ(take_uploaded(), (Contents{{{1, "log"}, "words"}}));
  }
  Logs logs(disks, journal, {.aggregation = settings}, node, ignore);
  logs.hold(id);
  ASSERT_TRUE(logs.adopt_leftovers());
  logs.wait_for_uploads(std::chrono::minutes(1));
  EXPECT_TRUE(exists(folder / "log"));
  EXPECT_EQ(logs.tenant_of(tenant.application).value().user, "ann");
  logs.release(id);
  wait_until_gone(folder.parent_path());
  EXPECT_EQ(take_uploaded(), Contents());
}

}  // namespace
}  // namespace heddle::node
