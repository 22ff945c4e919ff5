#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/fault.h"
#include "model/queue_names.h"
#include "model/queue_plan.h"
#include "scheduler/admission.h"
#include "scheduler/ledger.h"
#include "scheduler/line.h"
#include "scheduler/locator.h"
#include "scheduler/node_index.h"
#include "scheduler/records.h"
#include "scheduler/refusal.h"
#include "scheduler/shape_table.h"

namespace heddle::scheduler {

// For each application.
inline constexpr std::size_t kMaxAsks = 100'000;
inline constexpr std::size_t kMaxNamedPlaces = 1'000'000;
inline constexpr std::size_t kMaxShapes = 256;
inline constexpr std::size_t kMaxBlacklist = 1'000'000;
inline constexpr std::int64_t kMaxPendingAmount = std::int64_t{1} << 45;

// One of YARN's resource requests. Its count replaces the last one for that key and place.
struct AskRow {
  AskKey key;
  std::string place{kAnywhere};  // or a host, or a rack
  Resources size;
  std::int32_t count = 0;
  bool relax_locality = true;
};

// The checks that update_asks() and update_blacklist() begin with.
Outcome<> check_sizes(std::span<const AskRow> rows, const Resources& maximum,
                      const ResourceTypes& types);
Outcome<> check_blacklist(const Blacklist& blacklist, std::span<const std::string> additions);

struct Decisions {
  std::vector<AppRef> admitted;
  std::vector<ContainerRef> granted;
  std::vector<NodeRef> freed;  // those on which room has come free since the last call
};

enum class Progress { kIdle, kMore };

// Decides which container runs where. One thread calls it, and equal calls give equal decisions.
//
// Events record a fact and place nothing; one that is refused changes nothing. decide() does the
// placing. Limits and explanations are as of the last decide().
class Scheduler {
 public:
  explicit Scheduler(std::shared_ptr<const QueuePlan> plan);

  // Fails, with one obstacle on each line, if the plan cannot take over the work in hand.
  Result<> replan(std::shared_ptr<const QueuePlan> plan);

  NodeRef add_node(NodeSpec spec);
  void resize_node(NodeRef node, const Resources& size);

  // Its collected containers must have been released. The others are wanted again.
  void remove_node(NodeRef node, Instant now);

  Outcome<AppRef> add_application(QueueIndex leaf, ApplicationSpec spec);
  Outcome<> move_application(AppRef application, QueueIndex leaf);
  void set_priority(AppRef application, std::int32_t priority);

  // Its collected containers must have been released or disowned.
  void remove_application(AppRef application);

  // A master's counts cannot know of the grants that it has yet to collect. So those are taken off,
  // and taken back if they are more than it now wants. Sizes are rounded, and at most `maximum`.
  Outcome<> update_asks(AppRef application, std::span<const AskRow> rows, const Resources& maximum,
                        Instant now);
  Outcome<> update_blacklist(AppRef application, std::span<const std::string> additions,
                             std::span<const std::string> removals);

  // Drops all asks, the blacklist and the uncollected grants.
  void withdraw(AppRef application);

  // Hands over the grants that were made since the last call.
  std::vector<ContainerRef> collect(AppRef application);

  // Credits a collected container to its application and queues. The node stays charged until
  // release(), because a container that is being stopped still holds its memory.
  void disown(ContainerRef container);
  void release(ContainerRef container);

  // Appends to `out`, and stops when it has tried `budget` placements. Call again on kMore.
  Progress decide(Instant now, std::size_t budget, Decisions& out);

  // When decide() is next due, if no event comes first.
  [[nodiscard]] std::optional<Instant> next_deadline() const;

  // Empty if the application waits for nothing.
  [[nodiscard]] std::optional<Wait> explain(AppRef application, Instant now) const;

  // Recounts every total and index from scratch, and names what differs. Slow: for tests.
  [[nodiscard]] std::vector<std::string> audit() const;

  [[nodiscard]] const QueueNames& queue_names() const { return queue_names_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  [[nodiscard]] const NodeIndex& nodes() const { return nodes_; }
  [[nodiscard]] const Application& application(AppRef ref) const { return applications_[ref]; }
  [[nodiscard]] const Container& container(ContainerRef ref) const { return containers_[ref]; }
  [[nodiscard]] QueueIndex queue_of(AppRef application) const;

 private:
  // scheduler.cc: applications, containers and placement.
  void attach(AppRef ref, QueueIndex leaf);
  void detach(AppRef ref);
  void admit(AppRef ref);
  [[nodiscard]] Admission::Candidate candidacy(AppRef ref) const;
  void settle(Instant now, Decisions& out);
  void adopt_total();
  ContainerRef grant(AskRef ref, NodeRef node, Instant now);
  void take_back(ContainerRef ref);

  // asks.cc
  [[nodiscard]] Outcome<> check_bounds(const Application& application,
                                       std::span<const AskRow> rows) const;
  void discount_uncollected(Application& application, std::vector<AskRow>& rows);
  void apply_row(AppRef ref, const AskRow& row, Instant now);
  void set_wanted(AskRef ref, const Resources& size, std::int32_t count);
  void want_again(ContainerRef container, Instant now);
  void seat(AskRef ref, bool parked = false);
  void unseat(Ask& ask);
  void drop_if_spent(AskRef ref);

  // explain.cc
  [[nodiscard]] Refusal explain_ask(const Ask& ask, Instant now) const;
  [[nodiscard]] std::optional<Refusal> explain_maximums(const Ask& ask) const;

  QueueNames queue_names_;
  Ledger ledger_;
  Admission admission_;
  Line line_;
  ShapeTable shapes_;
  NodeIndex nodes_;
  Locator locator_;
  Slab<Application> applications_;
  Slab<Ask> asks_;
  Slab<Container> containers_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace heddle::scheduler
