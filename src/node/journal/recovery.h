#pragma once

#include <optional>
#include <set>

#include "base/result.h"
#include "config/site.h"
#include "node/journal/journal.h"
#include "node/storage/leftovers.h"

// Finds a node's journal, and decides what in it still counts.
namespace heddle::node {

struct RecoverySettings {
  bool is_enabled = true;
  bool is_supervised = true;   // whoever stops the daemon will start another
  std::optional<Path> folder;  // the site's; else the journal is in a local directory
};

// Bad settings become problems of `site`.
RecoverySettings read_recovery_settings(config::Site& site);

struct Recovery {
  Past past;
  Spared spared;  // the files that belong to it
};

// Opens the journal, unless recovery is off. It changes no file but the journal, and it blocks.
Result<Recovery> recover(Journal& journal, const RecoverySettings& settings, const Disks& disks,
                         const ResourceTypes& types);

// A daemon may die between two records that belong together, and the next may have other local
// directories. This leaves, in `past` and in the journal, only what is whole.
void mend(Past& past, Journal& journal);

}  // namespace heddle::node
