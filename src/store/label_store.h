#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "model/labels.h"
#include "store/label_folder.h"

namespace heddle::store {

// The node labels, in the files that Hadoop's manager keeps. It reads both the mirror and the edit
// log, and writes each change as a new mirror, so that a crash leaves either all of it or none.
// Every method blocks on the folder.
class LabelStore {
 public:
  // Reads the folder and folds its edit log into its mirror. Fails if the files are damaged.
  static Result<LabelStore> open(std::unique_ptr<LabelFolder> folder);

  // Reads it, and changes nothing but for the copy of a torn edit log.
  static Result<LabelMap> read(std::unique_ptr<LabelFolder> folder);

  [[nodiscard]] const LabelMap& labels() const { return labels_; }

  // They are on disk when it returns. If it fails, labels() is as before.
  Result<> save(LabelMap labels);

 private:
  explicit LabelStore(std::unique_ptr<LabelFolder> folder) : folder_(std::move(folder)) {}

  Result<> load();
  Result<> load_log();
  Result<> replace(const char* name, std::string_view bytes);

  [[nodiscard]] std::unexpected<Error> damage(const char* name, const Error& error) const;

  std::unique_ptr<LabelFolder> folder_;
  LabelMap labels_;
};

}  // namespace heddle::store
