#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "manager/label_settings.h"
#include "manager/owner.h"
#include "model/label_edits.h"
#include "store/label_store.h"

namespace heddle::manager {

// Changes the labels, one edit at a time: checked, then stored, and only then in force.
class LabelKeeper {
 public:
  // Gives the cluster the labels that are stored. The owner must outlive the keeper.
  static Result<std::shared_ptr<LabelKeeper>> open(const LabelSettings& settings, Owner& owner);

  LabelKeeper(std::optional<store::LabelStore> store, bool is_distributed, Owner& owner)
      : store_(std::move(store)), is_distributed_(is_distributed), owner_(owner) {}

  // Blocks on the disk and on the owner.
  Outcome<> change(const LabelEdit& edit);

 private:
  void enforce();

  std::mutex mutex_;
  std::optional<store::LabelStore> store_;  // none while labels are off
  bool is_distributed_;
  Owner& owner_;
};

}  // namespace heddle::manager
