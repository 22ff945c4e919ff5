#include <gmock/gmock.h>

#include "config/folder.h"

namespace heddle::config {
namespace {

using AddedFile = FolderTest;

TEST_F(AddedFile, IsReadLikeTheFoldersOwnAndAgainAtAReload) {
  write_xml("yarn-site.xml", property("a", "1", "<final>true</final>") + property("b", "1"));
  write_xml("more/extra.xml", property("a", "2") + property("b", "2"));
  Site site = load();
  site.add_file(folder / "more/extra.xml");
  EXPECT_EQ(site.text("a"), "1");
  EXPECT_EQ(site.origin("b"), (Origin{"b", folder / "more/extra.xml", 3}));
  EXPECT_THAT(lines_of(site.warnings()), testing::ElementsAre(testing::HasSubstr("extra.xml:2")));

  write_xml("more/extra.xml", property("b", "3"));
  EXPECT_EQ(site.reload().text("b"), "3");
}

}  // namespace
}  // namespace heddle::config
