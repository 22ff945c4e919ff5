#include "access/audit.h"

#include <absl/strings/ascii.h>

#include "base/log.h"
#include "base/text.h"

namespace heddle::access {
namespace {

constexpr std::size_t kMaxAuditValueBytes = 16 << 10;

void add_audit_field(std::string& line, std::string_view key, std::string_view value) {
  line.append(line.empty() ? "" : " ").append(key).append("=");
  for (const char letter : printable(keep_tail(value, kMaxAuditValueBytes))) {
    const bool would_end_key = letter == '=' && absl::ascii_isupper(line.back());
    would_end_key ? line += "\\x3d" : line += letter;
  }
}

}  // namespace

std::string audit_line(const Act& act, std::optional<std::string_view> refusal) {
  std::string line;
  add_audit_field(line, "USER", act.actor.name);
  add_audit_field(line, "IP", to_string(act.actor.peer.address));
  add_audit_field(line, "OPERATION", act.operation);
  add_audit_field(line, "TARGET", act.target);
  add_audit_field(line, "RESULT", refusal ? "FAILURE" : "SUCCESS");
  if (refusal) {
    add_audit_field(line, "DESCRIPTION", *refusal);
  }
  for (const auto& [key, value] : act.details) {
    add_audit_field(line, key, value);
  }
  return line;
}

void audit(const Act& act, std::optional<std::string_view> refusal) {
  log::write_always(refusal ? log::Level::kWarn : log::Level::kInfo, audit_line(act, refusal));
}

}  // namespace heddle::access
