#include "manager/label_keeper.h"

#include <future>

#include "base/log.h"

namespace heddle::manager {
namespace {

Result<std::unique_ptr<store::LabelFolder>> open_label_folder(const LabelSettings& settings,
                                                              std::stop_token stop) {
  const hdfs::Url& url = settings.folder;
  return url.scheme == "file"
             ? store::open_local_folder(url.path)
             : store::open_hdfs_folder(url, settings.file_systems, settings.user, std::move(stop));
}

}  // namespace

Result<LabelMap> read_stored_labels(const LabelSettings& settings) {
  // To open a folder makes it, perhaps for an account other than the manager's.
  if (std::error_code error;
      !settings.is_enabled || (settings.folder.scheme == "file" &&
                               !std::filesystem::exists(settings.folder.path, error) && !error)) {
    return LabelMap();
  }
  return store::LabelStore::read(HEDDLE_TRY(open_label_folder(settings, {})));
}

Result<> LabelKeeper::open(const LabelSettings& settings, const std::stop_token& stop) {
  if (!settings.is_enabled) {
    return {};
  }
  log::info("Reading the node labels in {}", to_string(settings.folder));
  const std::stop_callback on_stop(stop, [this] { thread_.request_stop(); });
  auto folder = open_label_folder(settings, thread_.get_stop_token());
  Result<store::LabelStore> store =
      folder ? store::LabelStore::open(*std::move(folder)) : std::unexpected(folder.error());
  if (!store) {
    return fail("{}: {}", kLabelFolderKey, store.error().message);
  }
  store_ = *std::move(store);
  is_distributed_ = settings.is_distributed;
  enforce();
  return {};
}

void LabelKeeper::change(LabelEdit edit, Done done) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({std::move(edit), std::move(done)});
  has_work_.notify_one();
}

void LabelKeeper::serve(const std::stop_token& stop) {
  while (std::optional<Waiting> change = next(stop)) {
    change->done(change->edit, commit(change->edit));
  }
}

std::optional<LabelKeeper::Waiting> LabelKeeper::next(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  has_work_.wait(lock, stop, [this] { return !waiting_.empty(); });
  if (stop.stop_requested()) {
    return std::nullopt;
  }
  Waiting first = std::move(waiting_.front());
  waiting_.pop_front();
  return first;
}

Outcome<> LabelKeeper::commit(const LabelEdit& edit) {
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
