#include "config/racks.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <chrono>

#include "base/log.h"
#include "base/text.h"
#include "config/host_lists.h"
#include "config/queue_keys.h"
#include "config/site_program.h"
#include "config/text_file.h"
#include "model/node_plan.h"

namespace heddle::config {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxRackBytes = 255;
constexpr std::size_t kMaxRackScriptOutput = std::size_t{1} << 20;

// As masters spell it: no slash is doubled or comes last.
Result<std::string> read_rack(const std::string& word) {
  std::string rack = "/" + absl::StrJoin(split_list(word, '/'), "/");
  if (!word.starts_with('/') || rack == "/" || rack.size() > kMaxRackBytes ||
      rack != printable(rack)) {
    return fail("\"{}\" is no rack: that is a path such as /dc1/rack7, of up to {} bytes",
                printable(keep_tail(word, kMaxRackBytes)), kMaxRackBytes);
  }
  return rack;
}

}  // namespace

Racks::Racks(Site& site) : environment_(site.environment()) {
  constexpr std::string_view kKey = "net.topology.node.switch.mapping.impl";
  const std::string kind = plain_class_name(site.text(kKey, "ScriptBasedMapping"));
  if (kind == "tablemapping") {
    read_table(site);
  } else if (kind == "scriptbasedmapping" || kind == "scriptbasedmappingwithdependency") {
    script_ = site.text("net.topology.script.file.name", "");
    hosts_per_run_ =
        std::min(site.integer("net.topology.script.number.args", 100, {.least = 1}), 1000L);
    timeout_ = site.duration("heddle.manager.rack-script-timeout", 10s, 1s, 1ms);
  } else {
    site.warn(kKey, fmt::format("Heddle has only ScriptBasedMapping and TableMapping, so all nodes "
                                "are in {}",
                                kDefaultRack));
  }
}

void Racks::read_table(Site& site) {
  constexpr std::string_view kKey = "net.topology.table.file.name";
  const std::optional<std::string> file = site.text(kKey);
  const Result<std::string> text = file ? read_text_file(*file) : fail("TableMapping needs this");
  if (!text) {
    site.warn(kKey, fmt::format("{}; all nodes are in {}", text.error().message, kDefaultRack));
    return;
  }
  for (const auto& [number, words] : split_into_words(*text)) {
    const Origin origin{.file = *file, .line = number};
    const Result<std::string> rack =
        words.size() == 2 ? read_rack(words[1]) : fail("a line has a host and a rack");
    if (!rack) {
      site.warn({origin, "this is ignored: " + rack.error().message});
      continue;
    }
    const std::string before = std::exchange(table_[plain_entry(words[0])], *rack);
    if (!before.empty() && before != *rack) {
      site.warn({origin, fmt::format("{} is listed before, in {}; the last rack counts",
                                     printable(words[0]), before)});
    }
  }
}

std::string Racks::look_up(const Host& host) const {
  std::vector<std::string> names = host.addresses;
  names.push_back(plain_host(host.name));
  for (const std::string& name : names) {
    if (const auto found = table_.find(name); found != table_.end()) {
      return found->second;
    }
  }
  return kDefaultRack;
}

Result<std::vector<std::string>> Racks::ask_script(const std::vector<std::string>& hosts,
                                                   const std::stop_token& stop) const {
  // The shell searches the PATH, and runs a script that has no #! line, as Java does.
  std::vector<std::string> command{"/bin/sh", "-c", R"(exec "$0" "$@")", script_};
  command.insert(command.end(), hosts.begin(), hosts.end());
  const ProgramOutput run =
      HEDDLE_TRY(run_site_program(command, environment_, {timeout_, kMaxRackScriptOutput}, stop));
  if (run.exit_code != 0) {
    return fail("it exited with {}: {}", run.exit_code, run.complaints);
  }
  std::vector<std::string> racks =
      absl::StrSplit(run.output, absl::ByAnyChar(" \t\r\n\f"), absl::SkipEmpty());
  if (racks.size() != hosts.size()) {
    return fail("it printed {} racks for {} hosts", racks.size(), hosts.size());
  }
  return racks;
}

std::vector<std::string> Racks::find(const std::vector<Host>& hosts,
                                     const std::stop_token& stop) const {
  std::vector<std::string> racks;
  if (script_.empty()) {
    std::ranges::transform(hosts, std::back_inserter(racks),
                           [this](const Host& host) { return look_up(host); });
  }
  while (racks.size() < hosts.size()) {
    // Scripts are written for addresses, which is what YARN gives them.
    std::vector<std::string> names;
    for (std::size_t at = racks.size(); at < hosts.size() && names.size() < hosts_per_run_; ++at) {
      names.push_back(hosts[at].addresses.empty() ? hosts[at].name : hosts[at].addresses.front());
    }
    const Result<std::vector<std::string>> words = ask_script(names, stop);
    for (std::size_t at = 0; at < names.size(); ++at) {
      const Result<std::string> rack =
          words ? read_rack((*words)[at]) : std::unexpected(words.error());
      if (!rack) {
        log::folded(log::Level::kWarn, "{} is put in {}, because the rack script {} failed: {}",
                    names[at], kDefaultRack, script_, rack.error().message);
      }
      racks.push_back(rack.value_or(kDefaultRack));
    }
  }
  return racks;
}

}  // namespace heddle::config
