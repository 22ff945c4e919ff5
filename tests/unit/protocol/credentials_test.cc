#include "protocol/credentials.h"

#include <gmock/gmock.h>

#include "protocol/tokens.pb.h"
#include "rpc/frame.h"

namespace heddle::protocol {
namespace {

using namespace std::string_literals;

// One token with an identifier of 130 bytes, and one secret of 300.
std::string written_by_hand() {
  return "HDTS\0\1\1a\x8f\x82"s + std::string(130, 'i') + "\2pw\4kind\0\1\1s\x8e\x01\x2c"s +
         std::string(300, 'v');
}

TEST(Credentials, ReadsAndWritesHadoopsLengths) {
  const auto credentials = Credentials::parse(written_by_hand()).value();
  EXPECT_EQ(credentials.find_kind("kind")->identifier(), std::string(130, 'i'));
  EXPECT_EQ(credentials.find_kind("other"), nullptr);
  EXPECT_EQ(credentials.secrets.at("s"), std::string(300, 'v'));
  EXPECT_EQ(credentials.serialize(), written_by_hand());
  EXPECT_EQ(Credentials::parse("").value().serialize(), "HDTS\0\0\0"s);
}

TEST(Credentials, ReadsTheProtobufFormat) {
  proto::Credentials message;
  message.add_secrets()->set_alias("s");
  message.mutable_secrets(0)->set_secret("v");
  std::string frame;
  rpc::FrameWriter(frame).add(message);
  const auto credentials = Credentials::parse("HDTS\1" + frame.substr(rpc::kLengthBytes));
  EXPECT_EQ(credentials.value().secrets.at("s"), "v");
}

TEST(Credentials, RefusesWhatIsCutShortOrImpossible) {
  const std::string whole = written_by_hand();
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_FALSE(Credentials::parse(whole.substr(0, size))) << size;
  }
  for (const auto& bytes : {"PK\3\4\0\0\0"s, "HDTS\2\0\0"s, "HDTS\0\xff"s, "HDTS\1\x7f"s,
                            "HDTS\0\x8c\x7f\xff\xff\xff"s}) {
    EXPECT_FALSE(Credentials::parse(bytes));
  }
}

}  // namespace
}  // namespace heddle::protocol
