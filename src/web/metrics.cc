#include "web/metrics.h"

#include <absl/container/flat_hash_map.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "base/version.h"
#include "web/json.h"

namespace heddle::web {
namespace {

// One byte that is not UTF-8 would make Prometheus refuse the whole page.
std::string label_value(const std::string& text) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  return is_ascii ? text : Json::parse(to_text(text)).get<std::string>();
}

double seconds_in(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

struct Metrics::Families {
  std::vector<prometheus::MetricFamily> all;
  absl::flat_hash_map<std::string_view, std::size_t> index;

  prometheus::ClientMetric& add(Family family, prometheus::MetricType type) {
    const auto [entry, is_new] = index.try_emplace(family.name, all.size());
    if (is_new) {
      all.push_back({std::string(family.name), std::string(family.help), type, {}});
    }
    return all[entry->second].metric.emplace_back();
  }
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {
  add({"heddle_build_info", "Always 1."}, {{"version", std::string(version())}}, 1);
  if (rusage usage{}; ::getrusage(RUSAGE_SELF, &usage) == 0) {
    add({"process_cpu_seconds_total", "The daemon's CPU time."}, {},
        seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime));
  }
  std::int64_t all_pages = 0;
  if (std::int64_t pages = 0; std::ifstream("/proc/self/statm") >> all_pages >> pages) {
    add({"process_resident_memory_bytes", "The daemon's memory."}, {}, pages * ::getpagesize());
  }
}

Metrics::~Metrics() = default;

void Metrics::add_sample(Family family, const Labels& labels, double value) {
  using enum prometheus::MetricType;
  auto& sample = families_->add(family, family.name.ends_with("_total") ? Counter : Gauge);
  sample.counter.value = sample.gauge.value = value;
  for (const auto& [name, text] : labels) {
    sample.label.push_back({name, label_value(text)});
  }
}

void Metrics::add(Family family, Labels labels, const Resources& amounts,
                  const ResourceTypes& types) {
  constexpr double kBytesInMegabyte = 1 << 20;
  labels.emplace_back("resource", "");
  for (std::size_t type = 0; type < types.size(); ++type) {
    labels.back().second = type == kMemory ? "memory_bytes" : types[type].name;
    add(family, labels,
        static_cast<double>(amounts[type]) * (type == kMemory ? kBytesInMegabyte : 1));
  }
}

void Metrics::add(Family family, const Histogram& histogram) {
  auto& sample = families_->add(family, prometheus::MetricType::Histogram).histogram;
  for (std::size_t bucket = 0; bucket < histogram.counts().size(); ++bucket) {
    const double bound = bucket < histogram.bounds().size()
                             ? std::chrono::duration<double>(histogram.bounds()[bucket]).count()
                             : std::numeric_limits<double>::infinity();
    sample.sample_count += histogram.counts()[bucket];
    sample.bucket.push_back({sample.sample_count, bound});
  }
  sample.sample_sum = histogram.sum().count();
}

Response Metrics::response() const {
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
          .body = prometheus::TextSerializer().Serialize(families_->all)};
}

}  // namespace heddle::web
