#include "store/label_store.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "store/label_format.h"

namespace heddle::store {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;

// Spelt out by the byte, so that they do not depend on our own writer.
constexpr auto kAddA = "\0\0\0\0\x07\x12\x05\x0a\x01\x61\x10\x00"sv;  // a(exclusive=false)
constexpr auto kAssignA = "\0\0\0\1\x0c\x0a\x0a\x0a\x05\x0a\x01h\x10\x07\x12\x01\x61"sv;  // h:7=a
constexpr auto kRemoveA = "\0\0\0\2\x03\x0a\x01\x61"sv;

LabelMap stored_sample() {
  return {.is_exclusive = {{"a", false}}, .assignments = {{{"h", 7}, "a"}}};
}

class LabelStoreTest : public testing::Test {
 protected:
  LabelStoreTest() {
    std::string name = std::filesystem::temp_directory_path() / "heddle-labels-XXXXXX";
    folder = ::mkdtemp(name.data());
  }

  ~LabelStoreTest() override { std::filesystem::remove_all(folder); }

  void put(const std::string& ending, std::string_view bytes) const {
    std::ofstream(folder / ("nodelabel." + ending), std::ios::binary) << bytes;
  }

  [[nodiscard]] std::string get(const std::string& ending) const {
    std::ostringstream bytes;
    bytes << std::ifstream(folder / ("nodelabel." + ending), std::ios::binary).rdbuf();
    return bytes.str();
  }

  [[nodiscard]] Result<LabelStore> open() const {
    return LabelStore::open(HEDDLE_TRY(open_local_folder(folder)));
  }

  [[nodiscard]] LabelMap loaded() const { return open().value().labels(); }

  [[nodiscard]] std::string refusal() const {
    const Result<LabelStore> store = open();
    return store ? "opened" : store.error().message;
  }

  std::filesystem::path folder;
};

TEST_F(LabelStoreTest, WhatIsSavedIsLoaded) {
  EXPECT_EQ(loaded(), LabelMap());
  const LabelMap labels{.is_exclusive = {{"a", false}, {"b", true}},
                        .assignments = {{{"h", 0}, "a"}, {{"h", 1}, "b"}, {{"h", 2}, ""}}};
  ASSERT_TRUE(open().value().save(labels));
  EXPECT_EQ(loaded(), labels);
}

TEST_F(LabelStoreTest, TheLogIsFoldedIntoTheMirror) {
  put("editlog", fmt::format("{}{}", kAddA, kAssignA));
  EXPECT_EQ(loaded(), stored_sample());
  EXPECT_EQ(get("editlog"), "");
  EXPECT_EQ(get("mirror"), fmt::format("{}{}", kAddA.substr(4), kAssignA.substr(4)));

  put("editlog", kRemoveA);
  EXPECT_EQ(loaded(), LabelMap());
}

TEST_F(LabelStoreTest, ATornLastRecordIsLeftOutAndKept) {
  for (std::size_t size = 1; size < kRemoveA.size(); ++size) {
    const std::string log = fmt::format("{}{}{}", kAddA, kAssignA, kRemoveA.substr(0, size));
    put("editlog", log);
    EXPECT_EQ(loaded(), stored_sample()) << size;
    EXPECT_EQ(get("editlog.torn"), log);
  }
}

TEST_F(LabelStoreTest, AnInterruptedRewriteLosesNothing) {
  put("mirror.old", kAddA.substr(4));
  put("mirror.writing", "\x07");
  put("editlog", kAssignA);
  EXPECT_EQ(loaded(), stored_sample());
  EXPECT_FALSE(std::filesystem::exists(folder / "nodelabel.mirror.old"));

  put("mirror.old", encode_mirror({}));
  EXPECT_EQ(loaded(), stored_sample());
}

TEST_F(LabelStoreTest, DamageIsRefusedAndLeftAsItIs) {
  const std::string whole = encode_mirror(stored_sample());
  for (const std::string& mirror : {std::string(), whole.substr(0, 3), whole + "x",
                                    whole.substr(0, whole.size() - 1), std::string("\2\xff\xff")}) {
    put("mirror", mirror);
    EXPECT_THAT(refusal(), HasSubstr("nodelabel.mirror is damaged"));
    EXPECT_EQ(get("mirror"), mirror);
  }
  put("mirror", encode_mirror({}));
  put("editlog", fmt::format("{}junk{}", kAddA, kAssignA));
  EXPECT_THAT(refusal(), HasSubstr("nodelabel.editlog is damaged: the record at byte 12"));
  put("editlog", kAssignA);
  EXPECT_THAT(refusal(), HasSubstr("h:7 has the label a, which was never added"));
}

TEST_F(LabelStoreTest, AFailedWriteChangesNothing) {
  const std::filesystem::path obstacle = folder / "nodelabel.mirror.writing";
  {
    LabelStore store = open().value();
    std::filesystem::create_directory(obstacle);
    EXPECT_FALSE(store.save(stored_sample()));
    EXPECT_EQ(store.labels(), LabelMap());
  }
  std::filesystem::remove(obstacle);
  EXPECT_EQ(loaded(), LabelMap());
}

TEST_F(LabelStoreTest, OnlyOneManagerHasTheFolder) {
  const LabelStore first = open().value();
  EXPECT_THAT(refusal(), HasSubstr("another manager"));
}

TEST_F(LabelStoreTest, WhatOtherAccountsMayWriteIsRefused) {
  using std::filesystem::perms;
  put("mirror", encode_mirror({}));
  std::filesystem::permissions(folder / "nodelabel.mirror", perms::all);
  EXPECT_THAT(refusal(), HasSubstr("another account may write"));
  std::filesystem::permissions(folder, perms::all);
  EXPECT_THAT(refusal(), HasSubstr("any account may write"));
}

}  // namespace
}  // namespace heddle::store
