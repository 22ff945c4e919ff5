#include <gmock/gmock.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "config/site.h"
#include "hdfs/file_system.h"
#include "hdfs/packet.h"

namespace heddle::hdfs {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

std::string qualified(std::string_view text, std::string_view default_fs = "hdfs://pond") {
  const Result<Url> url = parse_url(text, default_fs);
  return url ? to_string(*url) : "refused";
}

TEST(HdfsUrl, TakesWhatIsLeftOutFromTheDefault) {
  EXPECT_EQ(qualified("/a"), "hdfs://pond/a");
  EXPECT_EQ(qualified("hdfs:///a"), "hdfs://pond/a");
  EXPECT_EQ(qualified("HDFS://other:9000"), "hdfs://other:9000/");
  EXPECT_EQ(qualified("file:///a"), "file:/a");
  EXPECT_EQ(qualified("/a", "file:///"), "file:/a");
  EXPECT_EQ(qualified("/a", "host:9000"), "hdfs://host:9000/a");
  EXPECT_EQ(qualified("/a:b//./c/../d%20?#/"), "hdfs://pond/a:b/d%20?#");
  EXPECT_EQ(qualified("a/b"), "refused");
  EXPECT_EQ(qualified("/a\0b"sv), "refused");
}

TEST(HdfsSettings, FindTheNameNodesOfAService) {
  config::Site site = config::Site::of({{"dfs.ha.namenodes.pond", " one , two,lost"},
                                        {"dfs.namenode.rpc-address.pond.one", "a:1"},
                                        {"dfs.namenode.rpc-address.pond.two", " b "},
                                        {"dfs.ha.namenodes.dry", "none"},
                                        {"dfs.blocksize", "256M"},
                                        {"ipc.client.rpc-timeout.ms", "0"}});
  const Settings settings = read_settings(site);
  EXPECT_TRUE(site.verdict());
  EXPECT_EQ(site.warnings().size(), 2);
  EXPECT_THAT(name_nodes_of("pond", settings).value(),
              ElementsAre(HostPort{"a", 1}, HostPort{"b", 8020}));
  EXPECT_THAT(name_nodes_of("host", settings).value(), ElementsAre(HostPort{"host", 8020}));
  EXPECT_THAT(name_nodes_of("dry", settings).error().message, HasSubstr("dfs.ha.namenodes.dry"));
  EXPECT_EQ(settings.block_bytes, 256 << 20);
  EXPECT_EQ(settings.call_timeout, Settings().call_timeout);
  EXPECT_EQ(unpack_settings(pack(settings)).value(), settings);
}

TEST(HdfsPacket, HasTheStandardChecksums) {
  EXPECT_TRUE(encode_packet({.data = "123456789"}, {Checksum::Type::kCrc32})
                  .ends_with("\xcb\xf4\x39\x26" + std::string("123456789")));
  EXPECT_TRUE(encode_packet({.data = "123456789"}, {Checksum::Type::kCrc32c})
                  .ends_with("\xe3\x06\x92\x83" + std::string("123456789")));
}

TEST(HdfsPacket, NoDamageGivesOtherData) {
  std::mt19937 random(1);
  std::string data(1300, '\0');
  std::ranges::generate(data, [&] { return static_cast<char>(random()); });
  const std::string whole = encode_packet({.offset = 512, .data = data}, {});
  EXPECT_EQ(parse_packet(whole, {}).value().data, data);
  for (std::size_t place = 0; place < whole.size(); ++place) {
    std::string damaged = whole;
    damaged[place] = static_cast<char>(damaged[place] ^ (1 << random() % 8));
    const FileResult<Packet> packet = parse_packet(damaged, {});
    EXPECT_TRUE(!packet || packet->data == data) << place;
    EXPECT_FALSE(parse_packet(std::string_view(whole).substr(0, place), {})) << place;
  }
  EXPECT_FALSE(packet_size("\x7f\xff\xff\xff\0\0"sv));
}

class LocalFilesTest : public testing::Test {
 protected:
  LocalFilesTest() { ::mkdtemp(root.data()); }
  ~LocalFilesTest() override { std::filesystem::remove_all(root); }

  void put(const std::string& path, std::string_view bytes) {
    const auto writer = files->create(path, 0664).value();
    ASSERT_TRUE(writer->write(bytes));
    ASSERT_TRUE(writer->close());
  }

  std::string root = std::filesystem::temp_directory_path() / "heddle-files-XXXXXX";
  std::unique_ptr<FileSystem> files = FileSystem::of({.scheme = "file"}, {}, "").value();
};

TEST_F(LocalFilesTest, WritesRenamesAndReadsWithExactModes) {
  ASSERT_TRUE(files->make_folders(root + "/a/b", 01777));
  put(root + "/a/draft", "some text");
  std::ofstream(root + "/a/.file.crc") << "of an older file";
  ASSERT_TRUE(files->rename(root + "/a/draft", root + "/a/file"));
  EXPECT_FALSE(std::filesystem::exists(root + "/a/.file.crc"));
  EXPECT_THAT(files->list(root + "/a").value(),
              ElementsAre(Field(&Status::mode, 01777), Field(&Status::mode, 0664)));
  EXPECT_EQ(files->open(root + "/a/file").value()->read_at(5, 100).value(), "text");

  ASSERT_TRUE(files->remove(root + "/a"));
  EXPECT_TRUE(files->remove(root + "/a"));
  EXPECT_EQ(files->status(root + "/a").error().kind, Failure::Kind::kNotFound);
}

TEST_F(LocalFilesTest, AFolderHandsDownItsGroupThroughAUserWhoIsNotInIt) {
  if (geteuid() != 0) {
    GTEST_SKIP() << "needs root";
  }
  constexpr id_t kUser = 4241;
  constexpr id_t kReaders = 4242;
  ASSERT_EQ(chown(root.c_str(), 0, kReaders), 0);
  ASSERT_EQ(chmod(root.c_str(), 03777), 0);
  umask(0022);
  setfsuid(kUser);
  EXPECT_TRUE(files->make_folders(root + "/a/b", 0770));
  put(root + "/a/b/file", "text");
  setfsuid(0);
  EXPECT_EQ(setfsgid(getegid()), getegid());
  struct stat file{};
  ASSERT_EQ(stat((root + "/a/b/file").c_str(), &file), 0);
  EXPECT_EQ(file.st_uid, kUser);
  EXPECT_EQ(file.st_gid, kReaders);
  EXPECT_EQ(files->status(root + "/a/b").value().mode, 0770);
}

TEST_F(LocalFilesTest, ALinkThatLeadsNowhereSpoilsNoListing) {
  put(root + "/file", "text");
  std::filesystem::create_symlink("loop", root + "/loop");
  std::filesystem::create_symlink("file/below", root + "/through");
  EXPECT_THAT(files->list(root).value_or(std::vector<Status>()),
              ElementsAre(Field(&Status::name, "file")));
}

TEST_F(LocalFilesTest, CreatesNothingThroughALink) {
  put(root + "/victim", "kept");
  std::filesystem::create_symlink("victim", root + "/link");
  put(root + "/link", "other");
  EXPECT_EQ(files->open(root + "/victim").value()->read_at(0, 100).value(), "kept");
}

}  // namespace
}  // namespace heddle::hdfs
