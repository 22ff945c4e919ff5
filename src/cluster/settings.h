#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/time.h"
#include "model/ratio.h"

namespace heddle::cluster {

// The defaults are YARN's.
struct Settings {
  Duration master_expiry = std::chrono::minutes(15);
  Duration node_expiry = std::chrono::minutes(10);
  Duration container_expiry = std::chrono::minutes(10);  // for one that is never started

  Duration heartbeat_interval = std::chrono::seconds(1);
  Duration explanation_interval = std::chrono::seconds(1);  // for readers, of why work waits

  // How long a departed node is remembered if the include file leaves it out.
  Duration unlisted_node_lifetime = std::chrono::minutes(1);

  // Until this long after the start, a request may be larger than the nodes that have come so far.
  Duration startup_wait = std::chrono::seconds(10);

  std::int32_t default_attempts = 2;
  std::int32_t maximum_attempts = 2;

  // A master avoids the hosts on which it has failed, while they are under this share of all.
  Ratio master_blacklist_share = Ratio::percent(20);

  bool logs_are_aggregated = false;
  Duration log_patience = std::chrono::minutes(10);  // from an application's end

  bool acls_enabled = false;
  bool labels_enabled = false;
  bool has_rival = false;  // another manager may have taken over without this one's knowing
  std::size_t finished_applications = 1000;  // how many are remembered
  std::size_t departed_nodes = 10'000;
  std::size_t diagnostics_bytes = 64 << 10;

  // For a cluster whose nodes and masters are make-believe, and need not be heard from.
  [[nodiscard]] Settings without_expiry() const {
    Settings patient = *this;
    patient.master_expiry = patient.node_expiry = patient.container_expiry =
        std::chrono::years(100);
    return patient;
  }

  // A node whose heartbeats say nothing new is reported as alive only this often.
  [[nodiscard]] Duration quiet_report_interval() const { return node_expiry / 10; }
};

}  // namespace heddle::cluster
