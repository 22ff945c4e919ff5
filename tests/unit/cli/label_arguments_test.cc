#include "cli/label_arguments.h"

#include <gtest/gtest.h>

#include "protocol/labels.h"

namespace heddle::cli {
namespace {

template <class Request>
std::string meaning_of(const Result<Request>& request) {
  return request ? to_string(LabelEdit(protocol::read(*request))) : "refused";
}

TEST(LabelArguments, LabelsToAdd) {
  EXPECT_EQ(meaning_of(parse_labels_to_add("a(exclusive=false),b,c(exclusive=true)")),
            "add a(exclusive=false),b,c");
  EXPECT_EQ(meaning_of(parse_labels_to_add(" a ( exclusive = FALSE ) ,, b ")),
            "add a(exclusive=false),b");
  for (const char* bad : {"", " , ", "a(", "a(exclusive=no)", "a(shared=true)", "a()b"}) {
    EXPECT_EQ(meaning_of(parse_labels_to_add(bad)), "refused") << bad;
  }
}

TEST(LabelArguments, LabelsToRemove) {
  EXPECT_EQ(meaning_of(parse_labels_to_remove("b, a,")), "remove a,b");
  EXPECT_EQ(meaning_of(parse_labels_to_remove(",")), "refused");
}

TEST(LabelArguments, NodesAndTheirLabels) {
  EXPECT_EQ(meaning_of(parse_node_labels("h1=a h2:8041=b\r\nh3= h4 #h5=a h6,a h7=a,b")),
            "assign h1=a h2:8041=b h3= h4= h6=a h7=a,b");
  for (const char* bad : {"", "#h=a", "=a", "h:x=a", "h:=a"}) {
    EXPECT_EQ(meaning_of(parse_node_labels(bad)), "refused") << bad;
  }
}

}  // namespace
}  // namespace heddle::cli
