#include "cli/table.h"

#include <gtest/gtest.h>

namespace heddle::cli {
namespace {

TEST(Table, LinesUpColumnsByCharactersAndEndsNoLineInSpaces) {
  const std::vector<Cells> rows{{"QUEUE", "USED", "APPS"}, {"größe", "1", "22"}, {"a"}};
  EXPECT_EQ(table_text(rows, {.indent = " ", .columns = {Align::kLeft, Align::kRight}}),
            " QUEUE  USED  APPS\n"
            " größe     1    22\n"
            " a\n");
}

TEST(Table, LetsALongCellStickOut) {
  EXPECT_EQ(table_text({{"a", "1"}, {"abcdefgh", "2"}}, {.widest = 3}), "a    1\nabcdefgh  2\n");
}

TEST(Table, DrawsAFrame) {
  EXPECT_EQ(boxed_table_text("t", {{"Name", "N"}, {"a", "10"}}),
            "+-----------+\n"
            "|     t     |\n"
            "+------+----+\n"
            "| Name | N  |\n"
            "+------+----+\n"
            "|  a   | 10 |\n"
            "+------+----+\n");
}

}  // namespace
}  // namespace heddle::cli
