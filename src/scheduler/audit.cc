// The part of Scheduler that counts everything again, the slow way.

#include <map>

#include "scheduler/scheduler.h"

namespace heddle::scheduler {
namespace {

class Findings {
 public:
  template <class... Args>
  void expect(bool holds, fmt::format_string<Args...> subject, Args&&... args) {
    if (!holds) {
      lines_.push_back(fmt::format(subject, std::forward<Args>(args)...) + " is wrong");
    }
  }

  std::vector<std::string> take() { return std::move(lines_); }

 private:
  std::vector<std::string> lines_;
};

struct Recount {
  std::map<AppRef, Usage> applications;
  std::map<AskRef, std::int32_t> uncollected;
};

void audit_nodes(const NodeIndex& nodes, const Slab<Container>& containers,
                 const ShapeTable& shapes, Findings& findings) {
  Resources total;
  Resources all_free;
  ShapeSet fits;
  std::size_t listed = 0;
  for (const NodeRef ref : nodes.all().handles()) {
    const Node& node = nodes.all()[ref];
    Resources free = node.spec.size;
    for (std::size_t position = 0; position < node.containers.size(); ++position) {
      const Container& container = containers[node.containers[position]];
      findings.expect(container.node == ref && container.position_on_node == position,
                      "the list of containers on {}", node.spec.host);
      free -= container.size;
    }
    findings.expect(free == node.free, "the free room of {}", node.spec.host);
    findings.expect(shapes.fitting(free) == node.fits, "what fits on {}", node.spec.host);
    total += node.spec.size;
    all_free += free;
    fits |= node.fits;
    listed += node.containers.size();
  }
  findings.expect(total == nodes.total() && all_free == nodes.free(), "the cluster's size");
  findings.expect(fits == nodes.fits(), "what fits somewhere");
  findings.expect(listed == containers.size(), "the number of containers");
}

Recount recount(const Slab<Container>& containers, const Slab<Ask>& asks) {
  Recount counts;
  for (const ContainerRef ref : containers.handles()) {
    const Container& container = containers[ref];
    counts.applications[container.application].add_containers(container.size, 1);
    ++counts.uncollected[container.ask];
  }
  for (const AskRef ref : asks.handles()) {
    counts.applications[asks[ref].application].add_pending(asks[ref].size, asks[ref].wanted);
  }
  return counts;
}

void audit_asks(const Application& application, const Slab<Ask>& asks, const ShapeTable& shapes,
                Recount& counts, Findings& findings) {
  const std::string name = to_string(application.spec.id);
  std::size_t places = 0;
  absl::btree_map<ShapeId, std::int32_t> by_shape;
  for (const auto& [key, ref] : application.asks) {
    const Ask& ask = asks[ref];
    places += ask.wishes.size();
    if (ask.shape) {
      ++by_shape[*ask.shape];
    }
    findings.expect(ask.uncollected == counts.uncollected[ref], "uncollected grants of {}", name);
    findings.expect(ask.shape == (ask.wanted > 0 ? shapes.find(ask.size) : std::nullopt),
                    "a shape of {}", name);
    findings.expect(ask.ticket.has_value() == (ask.wanted > 0 && application.admitted),
                    "a place in the line of {}", name);
    findings.expect(ask.wanted > 0 || ask.uncollected > 0 || ask.wishes.size() > 0,
                    "an empty ask of {}", name);
  }
  findings.expect(places == application.named_places, "the count of places of {}", name);
  findings.expect(by_shape == application.asks_by_shape, "the count of shapes of {}", name);
}

void audit_ledger(const Ledger& ledger, const Slab<Application>& applications, Findings& findings) {
  const std::vector<QueueSpec>& queues = ledger.plan().queues;
  std::map<MemberRef, Member> members;
  std::vector<Account> accounts(queues.size());
  for (const AppRef ref : applications.handles()) {
    const Application& application = applications[ref];
    Usage usage = application.usage;
    usage.masters = application.admitted ? application.spec.master_size : Resources();
    Member& member = members[application.member];
    member.usage.add(usage);
    ++member.applications;
    member.admitted += application.admitted ? 1 : 0;
    const QueueIndex leaf = ledger.members()[application.member].queue;
    for (std::optional queue = leaf; queue; queue = queues[*queue].parent) {
      accounts[*queue].usage.add(usage);
      ++accounts[*queue].applications;
    }
  }
  findings.expect(members.size() == ledger.members().size(), "the number of users");
  for (const auto& [ref, counted] : members) {
    const Member& member = ledger.members()[ref];
    findings.expect(member.usage == counted.usage && member.admitted == counted.admitted &&
                        member.applications == counted.applications,
                    "the usage of {} in {}", member.user, queues[member.queue].path);
  }
  for (QueueIndex queue = 0; queue < queues.size(); ++queue) {
    findings.expect(ledger.account(queue).usage == accounts[queue].usage &&
                        ledger.account(queue).applications == accounts[queue].applications,
                    "the usage of {}", queues[queue].path);
  }
}

}  // namespace

std::vector<std::string> Scheduler::audit() const {
  Findings findings;
  audit_nodes(nodes_, containers_, shapes_, findings);
  audit_ledger(ledger_, applications_, findings);
  Recount counts = recount(containers_, asks_);
  for (const AppRef ref : applications_.handles()) {
    const Application& application = applications_[ref];
    findings.expect(application.usage == counts.applications[ref], "the usage of {}",
                    to_string(application.spec.id));
    audit_asks(application, asks_, shapes_, counts, findings);
  }
  return findings.take();
}

}  // namespace heddle::scheduler
