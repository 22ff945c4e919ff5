#include "node/shuffle/settings.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <thread>

namespace heddle::node {
namespace {

constexpr std::string_view kAuxServicesKey = "yarn.nodemanager.aux-services";
constexpr std::string_view kShuffleClass = "org.apache.hadoop.mapred.ShuffleHandler";

// It becomes part of the name of a variable.
bool is_service_name(std::string_view name) {
  return std::ranges::all_of(
      name, [](char letter) { return absl::ascii_isalnum(letter) || letter == '_'; });
}

std::vector<std::string> read_shuffle_names(config::Site& site) {
  std::vector<std::string> names;
  for (std::string& name : site.list(kAuxServicesKey)) {
    const std::string_view usual_class = name == "mapreduce_shuffle" ? kShuffleClass : "";
    const std::string java_class =
        site.text(fmt::format("{}.{}.class", kAuxServicesKey, name), usual_class);
    if (java_class == kShuffleClass && is_service_name(name)) {
      names.push_back(std::move(name));
    } else {
      site.warn(kAuxServicesKey,
                fmt::format("Heddle lacks the auxiliary service {}, so containers that need it "
                            "will fail on this node",
                            name));
    }
  }
  return names;
}

int read_shuffle_threads(config::Site& mapred) {
  const auto given = mapred.integer("mapreduce.shuffle.max.threads", 0, {0, 4096});
  // They only open files, so a few are enough for many cores.
  const auto usual = std::clamp(std::thread::hardware_concurrency(), 2U, 8U);
  return static_cast<int>(given > 0 ? given : usual);
}

}  // namespace

ShuffleSettings read_shuffle_settings(config::Site& site, const std::string& listen_host) {
  constexpr std::chrono::seconds kSecond(1);
  ShuffleSettings settings{.names = read_shuffle_names(site)};
  if (settings.names.empty()) {
    return settings;
  }
  config::Site mapred = site.with_file("mapred-site.xml");
  settings.listen = {listen_host, static_cast<std::uint16_t>(
                                      mapred.integer("mapreduce.shuffle.port", 13562, {0, 65535}))};
  settings.threads = read_shuffle_threads(mapred);
  settings.most_connections = mapred.integer("mapreduce.shuffle.max.connections", 0);
  settings.keeps_alive = mapred.boolean("mapreduce.shuffle.connection-keep-alive.enable", false);
  settings.keep_alive_time = std::max<Duration>(
      mapred.duration("mapreduce.shuffle.connection-keep-alive.timeout", 5 * kSecond, kSecond),
      kSecond);
  settings.index_cache_bytes =
      config::kMegabyte *
      mapred.size("mapreduce.reduce.shuffle.indexcache.mb", 10, config::kMegabyte, {0, 1 << 20});
  if (constexpr auto kKey = "mapreduce.shuffle.ssl.enabled"; mapred.boolean(kKey, false)) {
    mapred.reject(kKey,
                  "this asks for protection, and Heddle has no HTTPS; set it to false to run "
                  "without");
  }
  for (const config::Problem& problem : mapred.problems()) {
    site.reject(problem);
  }
  return settings;
}

}  // namespace heddle::node
