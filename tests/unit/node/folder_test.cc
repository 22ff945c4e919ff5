#include "node/system/folder.h"

#include <thread>

#include "node/scratch.h"

namespace heddle::node {
namespace {

using FolderTest = ScratchTest;

TEST_F(FolderTest, TakesOnlyPlainNames) {
  const Folder inner = must(folder().make("inner", 0755));
  put("beside", "text");
  for (const std::string& name : {std::string(""), std::string("."), std::string(".."),
                                  std::string("../beside"), std::string("a\0b", 3)}) {
    EXPECT_FALSE(inner.enter(name)) << name;
    EXPECT_FALSE(inner.make(name, 0700)) << name;
    EXPECT_FALSE(inner.open_file(name)) << name;
    EXPECT_FALSE(inner.link(name, "/")) << name;
    EXPECT_FALSE(inner.remove(name)) << name;
  }
  EXPECT_EQ(text_of(root / "beside"), "text");
}

TEST_F(FolderTest, FollowsNoLink) {
  put("real/file", "text");
  fs::create_symlink("real", root / "to-folder");
  fs::create_symlink("real/file", root / "to-file");
  fs::create_symlink("real/new", root / "to-nothing");

  EXPECT_FALSE(folder().enter("to-folder"));
  EXPECT_FALSE(folder().make("to-folder", 0700));
  EXPECT_FALSE(folder().open_file("to-file"));
  EXPECT_FALSE(folder().write("to-nothing", "text", 0600));
  EXPECT_TRUE(folder().remove("to-folder"));
  EXPECT_THAT(must(must(folder().enter("real")).list()), ElementsAre("file"));
}

TEST_F(FolderTest, DoesNotWaitOnAPipe) {
  ASSERT_EQ(mkfifo((root / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(error_of(folder().open_file("pipe")), HasSubstr("not a regular file"));
}

TEST_F(FolderTest, ReadsAPieceOfAFile) {
  put("file", "0123456789");
  const UniqueFd file = must(folder().open_file("file"));
  EXPECT_EQ(must(read_at(file, 2, 3)), "234");
  EXPECT_EQ(must(read_at(file, 8, 100)), "89");
  EXPECT_EQ(must(read_at(file, std::numeric_limits<std::int64_t>::max(), 100)), "");
}

TEST_F(FolderTest, RemovesWhateverTheModesAndSparesWhatLinksName) {
  put("kept/file", "text");
  put("tree/shut/inner/file", "text", 0);
  fs::create_symlink(root / "kept", root / "tree/shut/link");
  fs::permissions(root / "tree/shut/inner", fs::perms::owner_read);
  fs::permissions(root / "tree/shut", fs::perms::none);

  must(folder().remove("tree"));
  must(folder().remove("tree"));
  EXPECT_THAT(must(folder().list()), ElementsAre("kept"));
  EXPECT_EQ(text_of(root / "kept/file"), "text");
}

TEST_F(FolderTest, RemovesATreeDeeperThanAnyPath) {
  Folder level = must(folder().make("deep", 0700));
  for (int depth = 0; depth < 3000; ++depth) {
    level = must(level.make("d", 0700));
  }
  must(folder().remove("deep"));
  EXPECT_THAT(must(folder().list()), IsEmpty());
}

TEST_F(FolderTest, RootEmptiesAUsersFolderWithOnlyTheUsersRights) {
  SKIP_UNLESS_ROOT();
  const Folder theirs = must(folder().make_for("theirs", kStranger));
  must(theirs.write("loose", "text", 0600));
  const Path guarded = put("theirs/roots/file", "text");

  EXPECT_THAT(error_of(folder().remove("theirs")), HasSubstr("Permission denied"));
  EXPECT_TRUE(fs::exists(guarded));
  EXPECT_FALSE(fs::exists(root / "theirs/loose"));
  must(theirs.remove("roots"));
}

TEST_F(FolderTest, ActingAsAUserBindsOneThreadForAWhile) {
  SKIP_UNLESS_ROOT();
  put("secret", "text", 0640);
  const Folder opened = folder();
  {
    const ActingAs user(kStranger);
    EXPECT_THAT(error_of(opened.open_file("secret")), HasSubstr("Permission denied"));
  }
  EXPECT_TRUE(opened.open_file("secret"));

  std::atomic<int> step = 0;
  const std::jthread other([&] {
    const ActingAs user(kStranger);
    step = 1;
    eventually([&] { return step == 2; });
  });
  ASSERT_TRUE(eventually([&] { return step == 1; }));
  EXPECT_TRUE(opened.open_file("secret"));
  step = 2;
}

TEST_F(FolderTest, RefusesASitePathThatAUserCouldSwap) {
  SKIP_UNLESS_ROOT();
  must(folder().make_for("theirs", kStranger));
  fs::create_symlink("theirs", root / "link");
  EXPECT_THAT(error_of(Folder::establish(root / "theirs/local")), HasSubstr("belongs to uid"));
  EXPECT_THAT(error_of(Folder::establish(root / "link/local")), HasSubstr("belongs to uid"));
  EXPECT_FALSE(fs::exists(root / "theirs/local"));
}

TEST(Identity, SurvivesACommandLine) {
  const Identity identity{1000, 100, {4, 27}};
  EXPECT_EQ(parse_identity(to_string(identity)), identity);
  for (const char* text : {"", "1000", "1000,", "1000,-1", "4294967295,1", "a,b"}) {
    EXPECT_EQ(parse_identity(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace heddle::node
