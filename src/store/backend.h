#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/result.h"

namespace heddle::store {

// Only a launch or the queue edits come near this. Most records have a few hundred bytes.
inline constexpr std::size_t kMaxRecordBytes = std::size_t{20} << 20;

struct Record {
  std::uint32_t format = 0;
  std::string bytes;

  bool operator==(const Record&) const = default;
};

// By key: a kind, one slash, and a name of printable ASCII with no slash.
using Records = std::map<std::string, Record>;

// A key without a record is to be removed, if it is there.
using Batch = std::map<std::string, std::optional<Record>>;

struct Verdict {
  enum class Kind {
    kDone,     // all of the batch will outlast a crash or a power cut
    kRefused,  // none of it is there, and it may be tried again
    kUnknown,  // all or none of it is there, or another manager leads: make no more calls
  };

  Kind kind = Kind::kDone;
  std::string cause;
};

// Where one manager keeps its state. While it exists no other manager can write there, or else
// commit() says so. Every method blocks, and they are called one at a time.
class Backend {
 public:
  virtual ~Backend() = default;

  // Everything, once, before any commit. It fails rather than leave out what is damaged.
  virtual Result<Records> load() = 0;

  virtual Verdict commit(const Batch& batch) = 0;

  // Fails while what room is left should go to the work in hand. It is asked about once a second.
  virtual Result<> check_room() = 0;

  // For messages.
  [[nodiscard]] virtual std::string place() const = 0;
};

}  // namespace heddle::store
