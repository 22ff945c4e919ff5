#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <limits>
#include <map>
#include <sstream>

#include "base/text.h"
#include "config/text_file.h"
#include "sim/sls.h"

namespace heddle::sim {
namespace {

constexpr std::int64_t kLongestTime = Duration(std::chrono::years(90)).count();
constexpr config::Bounds kTimes{0, kLongestTime};
constexpr config::Bounds kPriorities{std::numeric_limits<std::int32_t>::min(),
                                     std::numeric_limits<std::int32_t>::max()};

// One object. As in Hadoop, a number may stand in quotes, and text may be a number.
class SlsFields {
 public:
  explicit SlsFields(const nlohmann::json& object) : object_(object) {}

  [[nodiscard]] bool has(const std::string& key) const {
    return object_.contains(key) && !object_[key].is_null();
  }

  [[nodiscard]] Result<std::string> text(const std::string& key, std::string fallback = "") const {
    if (!has(key)) {
      return fallback;
    }
    const nlohmann::json& value = object_[key];
    if (value.is_structured()) {
      return fail("{} must be text or a number", key);
    }
    return value.is_string() ? std::string(trim(value.get_ref<const std::string&>()))
                             : value.dump();
  }

  [[nodiscard]] Result<std::optional<std::string>> text_if_given(const std::string& key) const {
    return has(key) ? std::optional(HEDDLE_TRY(text(key))) : std::nullopt;
  }

  [[nodiscard]] Result<std::int64_t> number(const std::string& key, std::int64_t fallback,
                                            config::Bounds bounds) const {
    if (!has(key)) {
      return fallback;
    }
    const std::string written = HEDDLE_TRY(text(key));
    const auto value = parse_number<std::int64_t>(written);
    if (!value || *value < bounds.least || *value > bounds.most) {
      return fail("{} is \"{}\", and must be a whole number from {} to {}", key,
                  keep_tail(written, 40), bounds.least, bounds.most);
    }
    return *value;
  }

  [[nodiscard]] Result<Duration> time(const std::string& key) const {
    return Duration(HEDDLE_TRY(number(key, 0, kTimes)));
  }

  [[nodiscard]] Result<Resources> size(const std::string& prefix, const ResourceTypes& types,
                                       Resources amounts) const {
    for (std::size_t type = 0; type < types.size(); ++type) {
      amounts[type] =
          HEDDLE_TRY(number(prefix + types[type].name, amounts[type], {0, kMaxResourceAmount}));
    }
    return amounts;
  }

  [[nodiscard]] Result<std::vector<SlsFields>> list(const std::string& key) const {
    if (!has(key)) {
      return {};
    }
    const nlohmann::json& items = object_[key];
    if (!items.is_array() || !std::ranges::all_of(items, &nlohmann::json::is_object)) {
      return fail("{} must be a list of objects", key);
    }
    return std::vector<SlsFields>(items.begin(), items.end());
  }

 private:
  const nlohmann::json& object_;
};

Result<Duration> read_task_duration(const SlsFields& fields) {
  Duration duration =
      HEDDLE_TRY(fields.time("container.end.ms")) - HEDDLE_TRY(fields.time("container.start.ms"));
  for (const char* key : {"duration.ms", "container.duration.ms"}) {
    duration = fields.has(key) ? HEDDLE_TRY(fields.time(key)) : duration;
  }
  if (duration <= Duration()) {
    return fail("a task needs a container.duration.ms above 0, or a start and a later end");
  }
  return duration;
}

Result<Job::Kind> read_job_kind(const SlsFields& fields) {
  static const std::map<std::string, Job::Kind> kinds{{"mapreduce", Job::Kind::kMapReduce},
                                                      {"stream", Job::Kind::kStream},
                                                      {"dag", Job::Kind::kDag}};
  const std::string name = HEDDLE_TRY(fields.text("am.type", "mapreduce"));
  if (!kinds.contains(to_lower(name))) {
    return fail("am.type is \"{}\", and must be mapreduce, stream or dag", name);
  }
  return kinds.at(to_lower(name));
}

class SlsReader {
 public:
  SlsReader(const ResourceTypes& types, const UsualSizes& usual) : types_(types), usual_(usual) {}

  Result<> read_file(const std::filesystem::path& file) {
    std::istringstream stream(HEDDLE_TRY(config::read_text_file(file, kMaxWorkloadBytes)));
    const std::string_view text = stream.view();
    std::int64_t line = 1;
    for (std::size_t counted_to = 0; !(stream >> std::ws).eof();) {
      const auto start = static_cast<std::size_t>(stream.tellg());
      line += std::ranges::count(text.substr(counted_to, start - counted_to), '\n');
      counted_to = start;
      if (const Result<> read = read_value(stream); !read) {
        return fail("{}:{}: {}", file.string(), line, printable(read.error().message));
      }
    }
    return {};
  }

  // As in Hadoop, the hosts that tasks name are the cluster, unless racks are listed.
  Workload finish() && {
    if (workload_.machines.empty()) {
      for (const auto& [host, rack] : implied_hosts_) {
        workload_.machines.push_back({.host = host, .rack = rack, .size = usual_.node});
      }
    }
    return std::move(workload_);
  }

 private:
  Result<> read_value(std::istream& stream) {
    nlohmann::json value;
    try {
      stream >> value;
    } catch (const nlohmann::json::exception& error) {
      return fail("what begins here is not JSON: {}", keep_tail(error.what(), 300));
    }
    if (!value.is_array()) {
      return read_object(value);
    }
    for (const nlohmann::json& item : value) {
      HEDDLE_TRY(read_object(item));
    }
    return {};
  }

  Result<> read_object(const nlohmann::json& object) {
    const SlsFields fields(object);
    if (fields.has("job.tasks")) {
      return read_job(fields);
    }
    if (fields.has("nodes")) {
      return read_rack(fields);
    }
    if (fields.has("num.nodes")) {
      return read_node_count(fields);
    }
    return fail("this is no job (with job.tasks), rack (with nodes) or count of nodes (num.nodes)");
  }

  Result<> read_node_count(const SlsFields& fields) {
    const std::int64_t nodes = HEDDLE_TRY(fields.number("num.nodes", 0, {0, kMaxNodes}));
    const std::int64_t racks = HEDDLE_TRY(fields.number("num.racks", 1, {1, kMaxNodes}));
    for (; counted_nodes_ < nodes; ++counted_nodes_) {
      implied_hosts_.emplace(fmt::format("node{}", counted_nodes_),
                             fmt::format("/rack{}", counted_nodes_ % racks));
    }
    return {};
  }

  Result<> read_rack(const SlsFields& fields) {
    const std::string name = HEDDLE_TRY(fields.text("rack", "default-rack"));
    for (const SlsFields& node : HEDDLE_TRY(fields.list("nodes"))) {
      workload_.machines.push_back({.host = HEDDLE_TRY(node.text("node")),
                                    .rack = name.starts_with('/') ? name : "/" + name,
                                    .size = HEDDLE_TRY(node.size("", types_, usual_.node)),
                                    .label = HEDDLE_TRY(read_label(node))});
      if (workload_.machines.back().host.empty()) {
        return fail("each of a rack's nodes needs its name, as \"node\"");
      }
    }
    if (std::ssize(workload_.machines) > kMaxNodes) {
      return fail("a workload may have {} nodes", kMaxNodes);
    }
    return {};
  }

  // "gpu", or "spare(exclusive=false)".
  Result<std::string> read_label(const SlsFields& node) {
    const std::string written = HEDDLE_TRY(node.text("labels"));
    if (written.contains(',')) {
      return fail("a node has one label, and \"{}\" is more", written);
    }
    const std::size_t open = std::min(written.find('('), written.size());
    std::string label(trim(written.substr(0, open)));
    if (!label.empty()) {
      workload_.is_exclusive[label] = !to_lower(written.substr(open)).contains("false");
    }
    return label;
  }

  Result<> read_job(const SlsFields& fields) {
    const Duration start = HEDDLE_TRY(fields.time("job.start.ms"));
    Job job{
        .kind = HEDDLE_TRY(read_job_kind(fields)),
        .name = HEDDLE_TRY(fields.text("job.id", fmt::format("job {}", workload_.jobs.size() + 1))),
        .count = std::max(HEDDLE_TRY(fields.number("job.count", 1, {0, kMaxJobs})), 1L),
        .start = start,
        .span = HEDDLE_TRY(fields.time("job.end.ms")) - start,
        .linger = HEDDLE_TRY(fields.time("heddle.linger.ms")),
        .queue = HEDDLE_TRY(fields.text("job.queue.name", "default")),
        .user = HEDDLE_TRY(fields.text("job.user", "default")),
        .label = HEDDLE_TRY(fields.text_if_given("job.label.expression")),
        .master = HEDDLE_TRY(fields.size("am.", types_, usual_.master))};
    if (fields.has("heddle.priority")) {
      job.priority = HEDDLE_TRY(fields.number("heddle.priority", 0, kPriorities));
    }
    if (job.kind == Job::Kind::kStream && job.span <= Duration()) {
      return fail("a stream needs a job.end.ms after its job.start.ms");
    }
    jobs_ += job.count;
    for (const SlsFields& task : HEDDLE_TRY(fields.list("job.tasks"))) {
      job.tasks.push_back(HEDDLE_TRY(read_task(task)));
      HEDDLE_TRY(count_containers(job, job.tasks.back()));
    }
    if (jobs_ > kMaxJobs) {
      return fail("a workload may have {} jobs", kMaxJobs);
    }
    workload_.jobs.push_back(std::move(job));
    return {};
  }

  Result<> count_containers(const Job& job, const Task& task) {
    const std::int64_t rounds = job.kind == Job::Kind::kStream ? (job.span / task.duration) + 1 : 1;
    containers_ += __int128{job.count} * task.count * rounds;
    if (containers_ > kMaxContainers) {
      return fail("a workload may have {} containers", kMaxContainers);
    }
    return {};
  }

  Result<Task> read_task(const SlsFields& fields) {
    const std::string place = HEDDLE_TRY(fields.text("container.host"));
    const std::size_t slash = place.rfind('/');
    Task task{.count = std::max(HEDDLE_TRY(fields.number("count", 1, {0, kMaxContainers})), 1L),
              .duration = HEDDLE_TRY(read_task_duration(fields)),
              .delay = HEDDLE_TRY(fields.time("container.request.delay")),
              .size = HEDDLE_TRY(fields.size("container.", types_, usual_.container)),
              .priority = static_cast<std::int32_t>(
                  HEDDLE_TRY(fields.number("container.priority", Task().priority, kPriorities))),
              .is_reduce = to_lower(HEDDLE_TRY(fields.text("container.type"))) == "reduce",
              .label = HEDDLE_TRY(fields.text_if_given("heddle.label")),
              .host = place.substr(slash + 1)};
    if (!task.host.empty()) {
      task.rack = place.starts_with('/') && slash > 0 ? place.substr(0, slash) : "/default-rack";
      implied_hosts_.emplace(task.host, task.rack);
    }
    return task;
  }

  const ResourceTypes& types_;
  const UsualSizes& usual_;
  Workload workload_;
  std::map<std::string, std::string> implied_hosts_;  // with their racks
  std::int64_t counted_nodes_ = 0;
  std::int64_t jobs_ = 0;
  __int128 containers_ = 0;
};

}  // namespace

Result<UsualSizes> read_usual_sizes(const config::Site& site, const ResourceTypes& types) {
  config::Site runner = site.with_file("sls-runner.xml");
  const auto read = [&](const std::string& name, std::int64_t fallback) {
    return runner.integer("yarn.sls." + name, fallback, {0, kMaxResourceAmount});
  };
  UsualSizes usual{
      .node = Resources::of(read("nm.memory.mb", 10'240), read("nm.vcores", 10)),
      .master = Resources::of(read("am.container.memory", 1024), read("am.container.vcores", 1)),
      .container = Resources::of(read("container.memory.mb", 1024), read("container.vcores", 1))};
  for (std::size_t type = kVcores + 1; type < types.size(); ++type) {
    usual.node[type] = read("nm." + types[type].name, 0);
  }
  HEDDLE_TRY(runner.verdict());
  return usual;
}

Result<Workload> read_workload(const std::vector<std::filesystem::path>& files,
                               const ResourceTypes& types, const UsualSizes& usual) {
  SlsReader reader(types, usual);
  for (const std::filesystem::path& file : files) {
    HEDDLE_TRY(reader.read_file(file));
  }
  return std::move(reader).finish();
}

}  // namespace heddle::sim
