#include "manager/label_keeper.h"

#include <future>

namespace heddle::manager {

Result<std::shared_ptr<LabelKeeper>> LabelKeeper::open(const LabelSettings& settings,
                                                       Owner& owner) {
  if (!settings.is_enabled) {
    return std::make_shared<LabelKeeper>(std::nullopt, false, owner);
  }
  Result<store::LabelStore> store = store::LabelStore::open(settings.folder);
  if (!store) {
    return fail("{}: {}", kLabelFolderKey, store.error().message);
  }
  auto keeper = std::make_shared<LabelKeeper>(*std::move(store), settings.is_distributed, owner);
  keeper->enforce();
  return keeper;
}

Outcome<> LabelKeeper::change(const LabelEdit& edit) {
  const std::scoped_lock lock(mutex_);
  if (!store_) {
    return refuse(FaultKind::kRefused, "Node-label-based scheduling is disabled; set {} to true",
                  kLabelsEnabledKey);
  }
  if (is_distributed_ && std::holds_alternative<AssignLabels>(edit)) {
    return refuse(FaultKind::kRefused,
                  "Each node names its own label, because {} is distributed, not centralized",
                  kLabelSourceKey);
  }
  LabelMap next = HEDDLE_TRY(edit_labels(store_->labels(), edit));

  std::promise<Outcome<>> checked;
  std::future<Outcome<>> verdict = checked.get_future();
  owner_.post([&next, checked = std::move(checked)](cluster::Cluster& cluster) mutable {
    checked.set_value(cluster.check_labels(next));
  });
  HEDDLE_TRY(verdict.get());

  if (const Result<> saved = store_->save(std::move(next)); !saved) {
    return refuse(FaultKind::kRefused, "The labels stay as they were: {}", saved.error().message);
  }
  enforce();
  return {};
}

// The owner takes tasks in order, so whatever is asked of it after this sees the labels.
void LabelKeeper::enforce() {
  LabelMap labels = store_.value().labels();
  if (is_distributed_) {
    // They stay in the store, for a site that goes back.
    labels.assignments.clear();
  }
  owner_.post([labels = std::move(labels)](cluster::Cluster& cluster) mutable {
    cluster.set_labels(std::move(labels));
  });
}

}  // namespace heddle::manager
