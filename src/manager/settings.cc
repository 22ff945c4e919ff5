#include "manager/settings.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <string>
#include <thread>

#include "manager/pair/settings.h"
#include "protocol/serving.h"

namespace heddle::manager {
namespace {

using namespace std::chrono_literals;

constexpr config::Bounds kPositiveInt{1, std::numeric_limits<std::int32_t>::max()};

std::string manager_key(std::string_view name) {
  return fmt::format("yarn.resourcemanager.{}", name);
}

Duration positive_ms(config::Site& site, std::string_view key, Duration fallback) {
  return site.duration(key, fallback, 1ms, 1ms);
}

Addresses listen_addresses(config::Site& site, const config::ManagerAddresses& configured,
                           const access::Policy& policy) {
  const auto listen = [&](const Sourced<config::Address>& address) {
    return policy.listen_address(site, address, configured.bind_host);
  };
  return {.client = listen(configured.client),
          .scheduler = listen(configured.scheduler),
          .resource_tracker = listen(configured.resource_tracker),
          .admin = listen(configured.admin),
          .web = listen(configured.web)};
}

cluster::Settings read_cluster_settings(config::Site& site) {
  cluster::Settings read;
  read.master_expiry =
      positive_ms(site, "yarn.am.liveness-monitor.expiry-interval-ms", read.master_expiry);
  read.node_expiry =
      positive_ms(site, "yarn.nm.liveness-monitor.expiry-interval-ms", read.node_expiry);
  read.container_expiry = positive_ms(
      site, manager_key("rm.container-allocation.expiry-interval-ms"), read.container_expiry);
  read.heartbeat_interval =
      positive_ms(site, manager_key("nodemanagers.heartbeat-interval-ms"), read.heartbeat_interval);
  read.unlisted_node_lifetime =
      site.duration(manager_key("node-removal-untracked.timeout-ms"), read.unlisted_node_lifetime);
  read.startup_wait =
      site.duration(manager_key("work-preserving-recovery.scheduling-wait-ms"), read.startup_wait);

  read.default_attempts = static_cast<std::int32_t>(
      site.integer(manager_key("am.max-attempts"), read.default_attempts, kPositiveInt));
  read.maximum_attempts = static_cast<std::int32_t>(
      site.integer(manager_key("am.global.max-attempts"), read.default_attempts, kPositiveInt));
  read.master_blacklist_share =
      site.ratio(manager_key("am-scheduling.node-blacklisting-disable-threshold"),
                 read.master_blacklist_share);
  if (!site.boolean(manager_key("am-scheduling.node-blacklisting-enabled"), true)) {
    read.master_blacklist_share = {};
  }

  read.logs_are_aggregated = site.boolean("yarn.log-aggregation-enable", false);
  if (const Duration patience = site.duration("yarn.log-aggregation-status.time-out.ms",
                                              read.log_patience, Duration(1), Duration::min());
      patience > Duration::zero()) {
    read.log_patience = std::min<Duration>(patience, std::chrono::days(7));
  }

  read.acls_enabled = site.boolean("yarn.acl.enable", read.acls_enabled);
  read.finished_applications = site.integer(manager_key("max-completed-applications"), 1000);
  read.diagnostics_bytes = site.integer("yarn.app.attempt.diagnostics.limit.kc", 64, {1, 16 << 10})
                           << 10;
  return read;
}

// A new key takes over once every holder that is still alive must have heard of it.
protocol::KeyRing::Schedule read_key_schedule(config::Site& site, const std::string& key,
                                              Duration holder_expiry) {
  const protocol::KeyRing::Schedule schedule{.roll_interval = site.duration(key, 24h, 1s, 1s),
                                             .activation_delay = holder_expiry * 3 / 2};
  if (schedule.roll_interval <= schedule.activation_delay * 2) {
    site.reject(key, fmt::format("keys must roll less often than every {}, which is three times "
                                 "the expiry interval of those who hold them",
                                 describe(schedule.activation_delay * 2)));
  }
  return schedule;
}

}  // namespace

Settings read_settings(config::Site& site, const access::Policy& policy) {
  const config::ManagerAddresses addresses = own_addresses(site, config::read_managers(site));
  Settings read{.listen = listen_addresses(site, addresses, policy),
                .web_host = policy.advertised_host(addresses.web.value),
                .cluster = read_cluster_settings(site),
                .rpc = protocol::read_server_limits(site),
                .web = web::read_settings(site, "yarn.resourcemanager"),
                .proxy = web::read_proxy_settings(site, addresses.web.value),
                .takes_rest_submissions = site.boolean(kRestSubmitKey, true)};
  read.web.extra_patience = read.proxy.patience;
  read.web.known_hosts.push_back(read.web_host);

  read.store = read_store_settings(site);
  read.cluster.has_rival = read.store.pair.has_value();
  read.labels = read_label_settings(site, policy.daemon().name);
  read.cluster.labels_enabled = read.labels.is_enabled;

  read.submissions.tags = site.integer(manager_key("application.max-tags"), 10);
  read.submissions.tag_bytes = site.integer(manager_key("application.max-tag.length"), 100);
  read.submissions.lowers_tags =
      site.boolean(manager_key("application-tag-based-placement.force-lowercase"), true);
  read.launch.total = site.duration("yarn.client.nodemanager-connect.max-wait-ms", 3min);
  read.launch.between_tries =
      positive_ms(site, "yarn.client.nodemanager-connect.retry-interval-ms", 10s);

  read.master_keys =
      read_key_schedule(site, manager_key("am-rm-tokens.master-key-rolling-interval-secs"),
                        read.cluster.master_expiry);
  read.node_token_keys = read_key_schedule(
      site, manager_key("nm-tokens.master-key-rolling-interval-secs"), read.cluster.node_expiry);
  read.container_keys =
      read_key_schedule(site, manager_key("container-tokens.master-key-rolling-interval-secs"),
                        read.cluster.node_expiry);

  // One core is the owner's.
  const std::int64_t spare_cores = std::int64_t{std::thread::hardware_concurrency()} - 1;
  read.network_threads =
      site.integer("heddle.manager.network-threads", std::clamp(spare_cores, 1L, 8L), {1, 256});
  return read;
}

}  // namespace heddle::manager
