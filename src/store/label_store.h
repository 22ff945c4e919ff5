#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "base/unique_fd.h"
#include "model/labels.h"

namespace heddle::store {

// The node labels in a local folder, in the files that Hadoop's manager keeps there. It reads both
// the mirror and the edit log, and writes each change as a new mirror, so that a crash leaves
// either all of it or none. Every method blocks on the disk.
class LabelStore {
 public:
  // Reads the folder and folds its edit log into its mirror. Fails if the files are damaged, if
  // another account could change them, or while another LabelStore has them open.
  static Result<LabelStore> open(const std::filesystem::path& folder);

  [[nodiscard]] const LabelMap& labels() const { return labels_; }

  // They are on disk when it returns. If it fails, labels() is as before.
  Result<> save(LabelMap labels);

 private:
  LabelStore(UniqueFd folder, std::filesystem::path path)
      : folder_(std::move(folder)), path_(std::move(path)) {}

  Result<> load();
  Result<> load_log();

  // Empty if there is no such file.
  [[nodiscard]] Result<std::optional<std::string>> read(const char* name) const;
  Result<> replace(const char* name, std::string_view bytes) const;
  Result<> remove(const char* name) const;

  [[nodiscard]] std::unexpected<Error> failure(std::string_view verb, const char* name) const;
  [[nodiscard]] std::unexpected<Error> damage(const char* name, const Error& error) const;

  UniqueFd folder_;
  std::filesystem::path path_;
  LabelMap labels_;
};

}  // namespace heddle::store
