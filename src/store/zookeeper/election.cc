#include "store/zookeeper/election.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "base/sleep.h"
#include "store/zookeeper.pb.h"
#include "store/zookeeper/tree.h"

namespace heddle::store {
namespace {

// Hadoop's lock is never written after its creation, and ours is at once. So removing ours can
// never remove one that a Java manager has made meanwhile.
constexpr std::int32_t kOwnLockVersion = 1;

// Hadoop's other elector, Curator's, gives the lead to the child that has least after "latch-".
constexpr std::string_view kLatchMark = "latch-";
constexpr std::string_view kOwnLatch = "heddle-latch-";

constexpr int kRenewalsPerTimeout = 10;

std::string lock_path(const Session& session) {
  return session.settings().election_path + "/ActiveStandbyElectorLock";
}

std::string latch_path(const Session& session) {
  return fmt::format("{}/{}", session.settings().election_path, kOwnLatch);
}

// The id of a Java manager that has one.
Result<std::optional<std::string>> find_java_latch(Session& session) {
  const std::string& election = session.settings().election_path;
  std::vector<std::string> names = HEDDLE_TRY(session.children(election));
  std::erase_if(names,
                [](const auto& name) { return name == kOwnLatch || !name.contains(kLatchMark); });
  if (names.empty()) {
    return std::nullopt;
  }
  const std::string first = std::ranges::min(
      names, {}, [](const std::string& name) { return name.substr(name.rfind(kLatchMark)); });
  return HEDDLE_TRY(session.read({election + "/" + first})).front().value_or(Znode()).data;
}

std::vector<Step> steps_to_take(const Session& session, const Seat& seen,
                                const Leadership::Claim& claim) {
  using enum Step::Kind;
  stored::Lock lock;
  lock.set_cluster_id(session.settings().cluster_id);
  lock.set_manager_id(claim.manager_id);
  lock.set_machine(claim.machine);
  lock.set_timeout_ms(session.timeout().count());

  const Tree tree(session.settings());
  std::vector<Step> steps{{kSet, tree.term, claim.manager_id, seen.term},
                          {kSet, tree.pulse, {}, claim.rests_on_silence ? seen.pulse : -1}};
  if (seen.holder == Seat::Holder::kHeddle) {
    steps.push_back({kRemove, lock_path(session), {}, kOwnLockVersion});
  }
  if (seen.has_latch) {
    steps.push_back({kRemove, latch_path(session)});
  }
  steps.push_back({kCreateEphemeral, lock_path(session)});
  steps.push_back({kSet, lock_path(session), lock.SerializeAsString()});
  steps.push_back({kCreateEphemeral, latch_path(session), claim.manager_id});
  return steps;
}

}  // namespace

Result<Seat> look_at_seat(Session& session) {
  // The term comes first: if the rest is newer, taking the seat fails.
  const Tree tree(session.settings());
  const auto znodes =
      HEDDLE_TRY(session.read({tree.term, tree.pulse, lock_path(session), latch_path(session)}));
  if (!znodes[0] || !znodes[1]) {
    return fail("{} is missing", znodes[0] ? tree.pulse : tree.term);
  }
  Seat seat{
      .term = znodes[0]->version, .pulse = znodes[1]->version, .has_latch = znodes[3].has_value()};
  if (const std::optional<Znode>& held = znodes[2]) {
    stored::Lock lock;
    const bool is_heddles = lock.ParseFromString(held->data) && lock.has_timeout_ms();
    seat.holder = is_heddles ? Seat::Holder::kHeddle : Seat::Holder::kJava;
    seat.manager_id = lock.manager_id();
    seat.machine = lock.machine();
    seat.timeout = Duration(lock.timeout_ms());
    return seat;
  }
  HEDDLE_TRY(make_path(session, session.settings().election_path));
  if (auto java = HEDDLE_TRY(find_java_latch(session))) {
    seat.holder = Seat::Holder::kJava;
    seat.manager_id = *std::move(java);
  }
  return seat;
}

Result<std::unique_ptr<Leadership>> Leadership::take(std::shared_ptr<Session> session,
                                                     const Seat& seen, Claim claim) {
  const auto held_by_java =
      fail("a Java manager holds the election, and Heddle does not lead beside one");
  if (seen.holder == Seat::Holder::kJava) {
    return held_by_java;
  }
  const Duration sent = Lease::now();
  HEDDLE_TRY(session->transact(steps_to_take(*session, seen, claim)));
  // One that came just before ours has found itself first.
  if (seen.holder == Seat::Holder::kNobody && HEDDLE_TRY(find_java_latch(*session))) {
    return held_by_java;
  }
  // The last third is for the news of a renewal to reach the server that expires sessions.
  auto lease = std::make_shared<Lease>(sent, session->timeout() * 2 / 3);
  Step check{Step::Kind::kCheck, Tree(session->settings()).term, {}, seen.term + 1};
  return std::make_unique<Leadership>(Fence{std::move(session), std::move(check), std::move(lease)},
                                      std::move(claim));
}

Leadership::Leadership(Fence fence, Claim claim)
    : fence_(std::move(fence)),
      thread_([this, lost = std::move(claim.lost)](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "lease");
        const Result<> kept = keep_renewing(stop);
        fence_.lease->end();
        if (!kept) {
          lost(kept.error().message);
        }
      }) {}

// A write, since a server that is cut off from the others would still answer a read.
Result<> Leadership::keep_renewing(const std::stop_token& stop) {
  Session& session = *fence_.session;
  const std::vector<Step> renewal{fence_.check,
                                  {Step::Kind::kCheck, lock_path(session), {}, kOwnLockVersion},
                                  {Step::Kind::kSet, Tree(session.settings()).pulse}};
  const Duration interval = session.timeout() / kRenewalsPerTimeout;
  for (Duration pause = interval; sleep_for(pause, stop);) {
    if (!fence_.lease->holds()) {
      return fail("its lease has lapsed, because it was frozen or ZooKeeper did not answer");
    }
    const Duration sent = Lease::now();
    const ZooKeeperResult<> renewed = session.transact(renewal);
    if (renewed) {
      fence_.lease->renew(sent);
    } else if (renewed.error().kind != ZooKeeperFailure::Kind::kNoAnswer) {
      return fail("it no longer holds the election ({})", renewed.error().message);
    }
    pause = renewed ? interval : interval / 10;
  }
  return {};
}

}  // namespace heddle::store
