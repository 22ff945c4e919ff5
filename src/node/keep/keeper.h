#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "node/keep/own_files.h"
#include "node/keep/rules.h"
#include "node/keep/shelf.h"
#include "node/keep/wishes.h"
#include "node/launch/launcher.h"
#include "node/localization/cache.h"
#include "node/logs/logs.h"

namespace heddle::node {

// Keeps the files of containers that have ended, for as long as their jobs ask and the site allows.
// The files stay where they are: a kept container goes on holding its resources and its logs. For
// the owner thread only.
class Keeper {
 public:
  static constexpr std::size_t kMostContainers = 100'000;

  struct Tools {
    Threads& threads;
    const Disks& disks;
    const Launcher& launcher;
    Cache& cache;
    Logs& logs;
    Journal& journal;
    const NodeAddress& node;
    std::function<void(const ApplicationId&, Wishes::TagsFound)> find_tags;
  };

  struct Verdict {
    bool is_kept = false;  // if so, removing and releasing are now the keeper's business
    std::string note;      // for the user
  };

  // A container whose files are there.
  struct Entry {
    ContainerId id;
    Path folder;
    const Shelf::Item* kept = nullptr;  // none while it runs
  };

  Keeper(Tools tools, KeepRules rules);

  // After the cache's restore(), and before the logs' adopt_leftovers().
  void restore(const Past& past);

  void set_rules(KeepRules rules);

  // A container is being launched, with this wish in its environment.
  void enter(const Grant& grant, const Tenant& tenant, Wish own, const std::vector<Link>& links);

  // A container has ended, whether or not it entered. Unless files may be kept, `done` runs at
  // once.
  using Decided = std::move_only_function<void(Verdict)>;
  void decide(const ContainerId& id, bool has_failed, Decided done);

  // All of its containers have ended. Gives the entries of its folders that must stay. If there are
  // any, its cache and its folders are the keeper's to remove.
  std::set<std::string> close(const ApplicationId& id);

  // `heddle keep`: for what is kept the delay counts from now, and for the rest from their ends.
  // The asker must have been checked against owner_of(). Gives a note if less is granted.
  std::string command(const ApplicationId& id, const Asker& asker, Duration delay);

  // See DiskCheck::MakeRoom.
  bool make_room(dev_t device, std::int64_t bytes, std::function<void()> done);

  [[nodiscard]] std::optional<std::string> owner_of(const ApplicationId& id) const;
  [[nodiscard]] std::vector<Entry> entries(const ApplicationId& id) const;

  // For any thread to read with; and where the working directory is.
  [[nodiscard]] std::optional<std::pair<OwnFiles, Path>> files_of(const ContainerId& id) const;

 private:
  struct Container {
    Tenant tenant;
    Wish own;
    bool holds_logs = false;
  };

  struct Application {
    std::string user;
    std::map<ContainerId, Container> containers;
    bool is_closed = false;
  };

  struct Removal {
    Footprint footprint;
    std::vector<std::function<void()>> waiting;
  };

  struct Case {
    ContainerId id;
    bool has_failed = false;
    Timestamp ended;
    Decided done;
  };

  void hold_logs_if_wanted(const ContainerId& id, Container& container);
  void weigh(Case pending);
  void shelve(Case pending, Result<Footprint> footprint);
  void let_go(Case pending, const std::string& reason = "");
  void save(const ContainerId& id);
  void enforce();
  void drop(const ContainerId& id, std::string_view cause);
  void end_removal(const ContainerId& id);
  [[nodiscard]] std::string remarks_on(const Case& pending) const;
  [[nodiscard]] Wish wish_of(const ContainerId& id) const;
  [[nodiscard]] const Container* find(const ContainerId& id) const;
  [[nodiscard]] Path folder_of(const ContainerId& id, const Tenant& tenant) const;

  Tools tools_;
  KeepRules rules_;
  Wishes wishes_;
  Shelf shelf_;
  std::map<ApplicationId, Application> applications_;
  std::map<ContainerId, Removal> removals_;  // under way
  std::optional<Timestamp> alarm_;
};

}  // namespace heddle::node
