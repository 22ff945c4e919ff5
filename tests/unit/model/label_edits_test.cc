#include "model/label_edits.h"

#include <gmock/gmock.h>

#include <random>

namespace heddle {
namespace {

using testing::HasSubstr;

LabelMap two_labels() { return {.is_exclusive = {{"gpu", true}, {"spare", false}}}; }

LabelMap edited(LabelMap labels, const std::vector<LabelEdit>& edits) {
  for (const LabelEdit& edit : edits) {
    labels = edit_labels(std::move(labels), edit).value();
  }
  return labels;
}

std::string refusal_of(const LabelEdit& edit) {
  const Outcome<LabelMap> outcome = edit_labels(two_labels(), edit);
  return outcome ? "accepted" : outcome.error().message;
}

AssignLabels assign(const NodeId& node, const std::set<std::string>& names) {
  return {.nodes = {{node, names}}};
}

AddLabels add_label(const std::string& name, bool is_exclusive = true) {
  return {.labels = {NodeLabel{name, is_exclusive}}};
}

TEST(LabelEdits, NamesFollowHadoopsRule) {
  for (const char* good : {"a", "7", "GPU", "a-b_c"}) {
    EXPECT_TRUE(check_label_name(good)) << good;
  }
  for (const char* bad : {"", "-a", "_a", "a.b", "a b", "*", "a&&b", "é", "<DEFAULT_PARTITION>"}) {
    EXPECT_THAT(refusal_of(add_label(bad)), HasSubstr("is not a label's name")) << bad;
  }
  EXPECT_TRUE(check_label_name(std::string(255, 'a')));
  EXPECT_FALSE(check_label_name(std::string(256, 'a')));
}

TEST(LabelEdits, ALabelMayBeAddedAgainButNotChanged) {
  EXPECT_EQ(edited(two_labels(), {add_label("gpu")}), two_labels());
  EXPECT_THAT(refusal_of(add_label("gpu", false)), HasSubstr("Exclusivity cannot be modified"));
  EXPECT_THAT(refusal_of(AddLabels{{{"new", true}, {"new", false}}}), HasSubstr("Exclusivity"));
}

TEST(LabelEdits, OnlyKnownLabelsAreRemovedOrAssignedAndOneToANode) {
  EXPECT_THAT(refusal_of(RemoveLabels{{"gpu", "tpu"}}), HasSubstr("no label \"tpu\""));
  EXPECT_THAT(refusal_of(assign({"h", 0}, {"GPU"})), HasSubstr("no label \"GPU\""));
  EXPECT_THAT(refusal_of(assign({"h", 0}, {"gpu", "spare"})), HasSubstr("only one"));
}

TEST(LabelEdits, APortOverridesItsHostUntilTheHostIsAssignedAgain) {
  LabelMap labels = edited(two_labels(), {assign({"h", 0}, {"gpu"}), assign({"h", 1}, {"spare"}),
                                          assign({"h", 2}, {}), assign({"h2", 1}, {"spare"})});
  EXPECT_EQ(labels.label_of({"h", 1}), "spare");
  EXPECT_EQ(labels.label_of({"h", 2}), "");
  EXPECT_EQ(labels.label_of({"h", 3}), "gpu");
  EXPECT_EQ(edited(labels, {RemoveLabels{{"spare"}}}).label_of({"h", 1}), "");

  labels = edited(labels, {assign({"h", 0}, {"gpu"})});
  EXPECT_EQ(labels.label_of({"h", 1}), "gpu");
  EXPECT_EQ(labels.label_of({"h", 2}), "gpu");
  EXPECT_EQ(labels.label_of({"h2", 1}), "spare");
}

TEST(LabelEdits, APortWinsOverItsHostInOneEdit) {
  AssignLabels both = assign({"h", 1}, {"spare"});
  both.nodes[{"h", 0}] = {"gpu"};
  EXPECT_EQ(edited(two_labels(), {both}).label_of({"h", 1}), "spare");
}

TEST(LabelEdits, ARemovedLabelDoesNotReturnToItsNodes) {
  EXPECT_EQ(edited(two_labels(), {assign({"h", 0}, {"gpu"}), assign({"h", 1}, {}),
                                  RemoveLabels{{"gpu"}}, add_label("gpu")}),
            two_labels());
}

TEST(LabelEdits, TheNumberOfLabelsIsLimited) {
  AddLabels most;
  for (std::size_t number = 0; number < kMaxLabels; ++number) {
    most.labels.push_back({.name = std::to_string(number)});
  }
  const LabelMap full = edited({}, {most});
  EXPECT_TRUE(edit_labels(full, add_label("0")));
  EXPECT_THAT(edit_labels(full, add_label("more")).error().message, HasSubstr("at most 1000"));
}

LabelEdit random_label_edit(std::mt19937& random) {
  const std::string name = random() % 2 == 0 ? "gpu" : "spare";
  const NodeId node{"h", static_cast<std::int32_t>(random() % 3)};
  switch (random() % 6) {
    case 0: return add_label(name, random() % 2 == 0);
    case 1: return RemoveLabels{{name}};
    case 2: return assign(node, {});
    default: return assign(node, {name});
  }
}

// A crash can leave a log beside a mirror that already holds it.
TEST(LabelEdits, ReplayingALogAgainChangesNothing) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    LabelMap labels = two_labels();
    std::vector<LabelEdit> log;
    for (int step = 0; step < 12; ++step) {
      const LabelEdit edit = random_label_edit(random);
      if (const Outcome<LabelMap> next = edit_labels(labels, edit)) {
        labels = *next;
        if (step >= 6) {
          log.push_back(edit);
        }
      }
    }
    LabelMap again = labels;
    for (const LabelEdit& edit : log) {
      replay_edit(edit, again);
    }
    ASSERT_EQ(again, labels) << "seed " << seed;
  }
}

}  // namespace
}  // namespace heddle
