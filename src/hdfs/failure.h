#pragma once

#include <utility>

#include "base/result.h"

namespace heddle::hdfs {

// An Error that also says its kind. HEDDLE_TRY turns either into the other.
struct Failure : Error {
  enum class Kind {
    kOther,
    kNotFound,
    kDenied,
    kCorrupt,      // the bytes do not match their checksum
    kUnsupported,  // Hadoop's own client might manage it
  };

  Failure(Error error, Kind of_kind = Kind::kOther) : Error(std::move(error)), kind(of_kind) {}

  Kind kind;
};

template <class T = void>
using FileResult = Result<T, Failure>;

template <class... Args>
[[nodiscard]] std::unexpected<Failure> fail_as(Failure::Kind kind,
                                               fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Failure({fmt::format(format, std::forward<Args>(args)...)}, kind));
}

}  // namespace heddle::hdfs
