// Why the work of a queue waits.

#include "advice/waits.h"
#include "base/text.h"
#include "model/labels.h"
#include "model/rounded_amounts.h"

namespace heddle::advice {
namespace {

void note_holdings(const scheduler::Scheduler& scheduler, scheduler::QueueIndex queue,
                   Answer& answer) {
  const ResourceTypes& types = scheduler.plan().resource_types;
  for (scheduler::PoolIndex index = 0; index < scheduler.pools().size(); ++index) {
    const scheduler::Pool& pool = scheduler.pools()[index];
    const scheduler::Account& account = pool.ledger.account(queue);
    const bool has_work = account.usage.containers + account.usage.pending_containers > 0;
    if (index == scheduler::kDefaultPool || (pool.is_defined && has_work)) {
      answer.notes.push_back(fmt::format(
          "In {}, it holds {}; its guarantee is {}; its maximum is {}.",
          scheduler::describe_partition(pool.label), describe_rounded(types, account.usage.used),
          describe_rounded(types, account.fair_share),
          describe_rounded(types, account.limits.maximum)));
    }
  }
}

// These refuse a submission, so no application is there to wait on them.
void note_closed_doors(const scheduler::Scheduler& scheduler, scheduler::QueueIndex queue,
                       Answer& answer) {
  const QueueSpec& spec = scheduler.plan().queues[queue];
  const auto note_if_full = [&](std::int64_t count, std::int64_t most, const Origin& origin,
                                const char* subject) {
    if (count >= most) {
      answer.notes.push_back(
          fmt::format("{} takes no more applications: it has {} and may have {} "
                      "({}, {}).",
                      subject, count, most, origin.key, describe_source(origin, answer.folder)));
    }
  };
  if (spec.stopped) {
    answer.notes.emplace_back("It is stopped, and takes no new applications.");
  } else if (spec.is_leaf()) {
    note_if_full(scheduler.roster().of(queue).applications, scheduler.maximum_applications(queue),
                 spec.maximum_applications.origin, "It");
  }
  const Sourced<std::int64_t>& in_cluster = scheduler.plan().maximum_applications;
  note_if_full(static_cast<std::int64_t>(scheduler.applications().size()), in_cluster.value,
               in_cluster.origin, "The cluster");
}

}  // namespace

void explain_queue(const Live& live, scheduler::QueueIndex queue, const cluster::Requester& asker,
                   Answer& answer) {
  const scheduler::Scheduler& scheduler = live.cluster.scheduler();
  std::vector<scheduler::AskRef> asks;
  for (const scheduler::AppRef ref : scheduler.applications().handles()) {
    const scheduler::Application& application = scheduler.applications()[ref];
    if (application.usage.pending_containers > 0 &&
        scheduler.plan().is_under(application.user.leaf, queue)) {
      asks.push_back(wanted_asks(scheduler, ref).front());
    }
  }
  answer.kind = SubjectKind::kQueue;
  answer.subject = scheduler.plan().queues[queue].path;
  answer.summary = fmt::format("Queue {} has {}, of which {} waiting.", answer.subject,
                               counted(scheduler.roster().of(queue).applications, "application"),
                               asks.size() == 1 ? "1 is" : fmt::format("{} are", asks.size()));
  note_holdings(scheduler, queue, answer);
  note_closed_doors(scheduler, queue, answer);
  explain_samples(live, asks, asker, answer);
}

}  // namespace heddle::advice
