#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "base/result.h"
#include "protocol/records.pb.h"

namespace heddle::protocol {

// A launch context's `tokens`, and the file that HADOOP_TOKEN_FILE_LOCATION names.
struct Credentials {
  static constexpr std::size_t kMaxEntries = 10'000;  // of each sort

  std::map<std::string, proto::Token> tokens;  // by alias; a master token's alias is empty
  std::map<std::string, std::string> secrets;

  // Reads both of Hadoop's formats. No bytes at all are no credentials.
  static Result<Credentials> parse(std::string_view bytes);

  // In format 0, which every version of Hadoop reads.
  [[nodiscard]] std::string serialize() const;

  [[nodiscard]] const proto::Token* find_kind(std::string_view kind) const;
};

}  // namespace heddle::protocol
