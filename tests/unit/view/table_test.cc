#include "view/table.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace heddle::view {
namespace {

struct Cell {
  int id = 0;
  int value = 0;
};

using Cells = std::map<int, int>;

void expect_same(const Table<Cell>& table, const Cells& model, int id_limit) {
  std::vector<Cells::value_type> listed;
  for (const Cell& cell : table) {
    listed.emplace_back(cell.id, cell.value);
  }
  EXPECT_TRUE(std::ranges::equal(listed, model));
  EXPECT_EQ(table.size(), model.size());
  for (int id = -1; id <= id_limit; ++id) {
    const Cell* found = table.find(id);
    ASSERT_EQ(found != nullptr, model.contains(id));
    EXPECT_TRUE(found == nullptr || found->value == model.at(id));
  }
}

TEST(Table, EachPublishedTableStaysEqualToAMapOfItsTime) {
  constexpr int kIds = 1500;
  std::mt19937 random(1);
  TableBuilder<Cell> builder;
  Cells model;
  std::vector<std::pair<Table<Cell>, Cells>> history{{builder.publish(), model}};
  for (const unsigned percent_puts : {90, 30, 0, 60}) {
    for (int step = 0; step < 15'000; ++step) {
      const int id = static_cast<int>(random() % kIds);
      if (random() % 100 < percent_puts) {
        builder.put({id, step});
        model[id] = step;
      } else {
        builder.erase(id);
        model.erase(id);
      }
      if (random() % 1000 == 0) {
        history.emplace_back(builder.publish(), model);
      }
    }
  }
  for (const auto& [table, then] : history) {
    expect_same(table, then, kIds);
  }
}

TEST(Table, UnchangedRowsAreShared) {
  TableBuilder<Cell> builder;
  builder.put({1, 1});
  builder.put({2, 1});
  const Table<Cell> before = builder.publish();
  builder.put({2, 2});
  const Table<Cell> after = builder.publish();
  EXPECT_EQ(before.find(1), after.find(1));
  EXPECT_NE(before.find(2), after.find(2));

  builder.erase(1);
  builder.erase(2);
  const Table<Cell> empty = builder.publish();
  EXPECT_EQ(empty.begin(), empty.end());
}

}  // namespace
}  // namespace heddle::view
