#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "node/keep/wish.h"
#include "node/lifecycle/container.h"
#include "node/localization/resource.h"
#include "node/storage/disks.h"
#include "node/system/threads.h"

namespace heddle::node {

// Whose word a request has.
struct Asker {
  std::string name;
  bool is_administrator = false;

  [[nodiscard]] bool may_act_for(const std::string& owner) const {
    return is_administrator || name == owner;
  }
};

// Gathers what each application wishes for all of its containers: from its tags, its job.xml and
// `heddle keep`. For the owner thread only.
class Wishes {
 public:
  using TagsFound = std::move_only_function<void(Result<std::vector<std::string>>)>;

  struct Listener {
    // Gives the tags that a container's token does not carry, on the owner thread, and soon.
    std::function<void(const ApplicationId&, TagsFound)> find_tags;
    std::function<void(const ApplicationId&)> changed;
  };

  Wishes(Threads& threads, const Disks& disks, Listener listener)
      : threads_(threads), disks_(disks), listener_(std::move(listener)) {}

  // For each container, as it is launched. It starts whatever look-ups its application needs.
  void learn_from(const Grant& grant, const Tenant& tenant, const std::vector<Link>& links);

  // For an application that is not here, it is remembered in case that comes, and counts if it then
  // proves to be the asker's.
  void command(const ApplicationId& id, const Asker& asker, Duration delay);

  // Runs the task once the look-ups have ended, which is usually at once.
  void when_known(const ApplicationId& id, Executor::Task task);

  // With a container's own wish.
  [[nodiscard]] Wish of(const ApplicationId& id, const Wish& own) const;

  void forget(const ApplicationId& id);

 private:
  struct Application {
    Wish wish;
    std::optional<Duration> command;
    bool has_job_xml = false;
    int look_ups = 0;
    std::vector<Executor::Task> waiting;
  };

  struct EarlyCommand {
    ApplicationId id;
    Asker asker;
    Duration delay;
  };

  void ask_for_tags(const ApplicationId& id, Duration last_pause);
  void read_job_xml(const Tenant& tenant, const Path& file, Application& application);
  void found(const ApplicationId& id, const Wish& wish, bool is_awaited);

  Threads& threads_;
  const Disks& disks_;
  Listener listener_;
  std::map<ApplicationId, Application> applications_;
  std::deque<EarlyCommand> early_;
};

}  // namespace heddle::node
