#include "manager/node_keeper.h"

#include <pthread.h>

#include <chrono>
#include <utility>

#include "base/address.h"
#include "base/log.h"
#include "config/host_lists.h"
#include "manager/ask_owner.h"

namespace heddle::manager {
namespace {

using cluster::Cluster;

// None if it has none: its name may still be listed.
std::vector<std::string> addresses_of(const std::string& host) {
  std::vector<std::string> texts;
  const Result<std::vector<IpAddress>> addresses = resolve(plain_host(host));
  if (!addresses) {
    log::folded(log::Level::kWarn, "Lists and racks know a node only by its name: {}",
                addresses.error().message);
  }
  for (const IpAddress& address : addresses.value_or(std::vector<IpAddress>())) {
    texts.push_back(to_string(address));
  }
  return texts;
}

Duration read_default_grace(config::Site& site) {
  return site.duration("yarn.resourcemanager.nodemanager-graceful-decommission-timeout-secs",
                       std::chrono::hours(1), std::chrono::seconds(1), Duration::min());
}

Result<> approve_refresh(const config::Site& site) {
  HEDDLE_TRY(site.verdict());
  for (const config::Problem& warning : site.warnings()) {
    log::warn("{}", to_string(warning));
  }
  return {};
}

}  // namespace

NodeFiles::NodeFiles(config::Site& site)
    : lists(config::read_host_lists(site, config::MissingExcludeFile::kWarn)),
      sizes(config::read_node_sizes(site)),
      racks(site) {
  read_default_grace(site);  // checked now, and read again when it is needed
}

NodeKeeper::NodeKeeper(Owner& owner, config::Site site, NodeFiles files)
    : owner_(owner),
      site_(std::move(site)),
      racks_(std::move(files.racks)),
      lists_name_addresses_(config::names_addresses(files.lists)),
      thread_(std::bind_front(&NodeKeeper::run, this)) {
  owner_.post([lists = std::move(files.lists), sizes = std::move(files.sizes)](Cluster& cluster) {
    cluster.set_first_lists(lists);
    cluster.fix_node_sizes(sizes);
  });
}

void NodeKeeper::receive(cluster::NodeRegistration registration, Arrival arrival) {
  const std::scoped_lock lock(waiting_mutex_);
  waiting_.push_back({std::move(registration), std::move(arrival)});
  has_newcomers_.notify_one();
}

// All who came meanwhile are taken together, so that a cluster's start runs the script seldom.
void NodeKeeper::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "nodes");
  while (!stop.stop_requested()) {
    std::unique_lock lock(waiting_mutex_);
    has_newcomers_.wait(lock, stop, [this] { return !waiting_.empty(); });
    std::vector<Newcomer> newcomers = std::exchange(waiting_, {});
    lock.unlock();
    pass_on(std::move(newcomers), stop);
  }
}

void NodeKeeper::pass_on(std::vector<Newcomer> newcomers, const std::stop_token& stop) {
  const std::scoped_lock lock(files_mutex_);
  std::vector<config::Host> hosts;
  for (Newcomer& newcomer : newcomers) {
    cluster::NodeRegistration& registration = newcomer.registration;
    if ((lists_name_addresses_ || racks_.is_configured()) && !stop.stop_requested()) {
      registration.addresses = addresses_of(registration.id.host);
    }
    hosts.push_back({registration.id.host, registration.addresses});
  }
  std::vector<std::string> racks = racks_.find(hosts, stop);
  for (std::size_t index = 0; index < newcomers.size() && !stop.stop_requested(); ++index) {
    newcomers[index].registration.rack = std::move(racks[index]);
    owner_.post([newcomer = std::move(newcomers[index])](Cluster& cluster) mutable {
      newcomer.arrival(newcomer.registration, cluster);
    });
  }
}

Applied NodeKeeper::refresh_lists(bool is_graceful, std::optional<Duration> timeout) {
  config::Site site = site_.reload();
  cluster::NodeRefresh refresh{
      .lists = config::read_host_lists(site, config::MissingExcludeFile::kReject)};
  if (is_graceful) {
    refresh.grace = timeout ? *timeout : read_default_grace(site);
  }
  config::Racks racks(site);
  HEDDLE_TRY(approve_refresh(site));

  const std::scoped_lock lock(files_mutex_);
  racks_ = std::move(racks);
  lists_name_addresses_ = config::names_addresses(refresh.lists);
  if (lists_name_addresses_) {
    for (const NodeId& id :
         ask_owner(owner_, [](Cluster& cluster) { return cluster.present_nodes(); })) {
      // If the name service fails now, what it said before still holds.
      if (std::vector<std::string> addresses = addresses_of(id.host); !addresses.empty()) {
        refresh.addresses[id.host] = std::move(addresses);
      }
    }
  }
  return tell_owner(owner_, [&](Cluster& cluster) {
    cluster.refresh_nodes(std::move(refresh));
    return Result<>();
  });
}

Applied NodeKeeper::refresh_sizes() {
  config::Site site = site_.reload();
  NodeSizes sizes = config::read_node_sizes(site);
  HEDDLE_TRY(approve_refresh(site));
  return tell_owner(owner_, [&](Cluster& cluster) {
    cluster.fix_node_sizes(std::move(sizes));
    return Result<>();
  });
}

}  // namespace heddle::manager
