#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "model/resources.h"
#include "node/journal/saved.h"

namespace heddle::node {

// Between what is saved and the bytes of a record: see journal.proto.
//
// Local directories and resource types are saved by name, since the next daemon's settings may list
// them otherwise. A tenant that had a directory which is no longer listed comes back with none.
class Codec {
 public:
  static constexpr unsigned kFormat = 1;

  Codec() = default;
  Codec(std::vector<Path> local_folders, ResourceTypes types, std::string boot)
      : local_folders_(std::move(local_folders)),
        types_(std::move(types)),
        boot_(std::move(boot)) {}

  [[nodiscard]] static std::string encode(const SavedHome& home);
  [[nodiscard]] static std::string encode(KeyKind kind,
                                          const std::vector<protocol::MasterKey>& keys);
  [[nodiscard]] static std::string encode(const AttemptId& id, const protocol::MasterKey& key);
  [[nodiscard]] std::string encode(const ApplicationId& id, const SavedApplication& saved) const;
  [[nodiscard]] std::string encode(const SavedContainer& saved) const;
  [[nodiscard]] static std::string encode(const ContainerId& id, const LaunchContext& context);
  [[nodiscard]] static std::string encode_use(const ContainerId& id, Timestamp expires);
  [[nodiscard]] std::string encode(const SavedCopy& saved) const;
  [[nodiscard]] static std::string encode(const ContainerId& id, const SavedHold& hold);
  [[nodiscard]] std::string encode(const ContainerId& id, const SavedKeeping& saved) const;
  [[nodiscard]] static std::string encode_command(const ApplicationId& id, Duration delay);
  [[nodiscard]] static std::string encode(const ContainerId& id, const SavedUpload& saved);
  [[nodiscard]] static std::string encode_closing(const ApplicationId& id, Timestamp closed);

  // Adds one record to `past`.
  Result<> decode(const std::string& bytes, Past& past) const;

 private:
  std::vector<Path> local_folders_;
  ResourceTypes types_;
  std::string boot_;
};

}  // namespace heddle::node
