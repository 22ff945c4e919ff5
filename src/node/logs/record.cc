#include "node/logs/record.h"

#include "protocol/writable.h"

namespace heddle::node {
namespace {

constexpr std::string_view kLogRecordMagic = "Heddle logs 1\n";

}  // namespace

std::string pack(const LogRecord& record) {
  const LogTerms& terms = record.terms;
  std::string bytes(kLogRecordMagic);
  for (const std::string& item :
       {to_string(record.tenant.application), to_string(record.tenant.identity),
        to_string(record.node), record.tenant.user, terms.viewers, terms.modifiers,
        terms.at_end.include, terms.at_end.exclude, terms.rolled.include, terms.rolled.exclude,
        terms.policy}) {
    protocol::put_item(bytes, item);
  }
  protocol::put_vint(bytes, record.is_uploaded ? 1 : 0);
  if (terms.policy_parameters) {
    protocol::put_item(bytes, *terms.policy_parameters);
  }
  return bytes;
}

Result<LogRecord> unpack_log_record(std::string_view bytes) {
  if (HEDDLE_TRY(protocol::take_bytes(bytes, kLogRecordMagic.size())) != kLogRecordMagic) {
    return fail("it is of another format");
  }
  const auto application = parse_application_id(HEDDLE_TRY(protocol::take_item(bytes)));
  const auto identity = parse_identity(HEDDLE_TRY(protocol::take_item(bytes)));
  const auto node = parse_node_id(HEDDLE_TRY(protocol::take_item(bytes)));
  if (!application || !identity || !node) {
    return fail("an id in it is malformed");
  }
  LogRecord record{.tenant = {.application = *application, .identity = *identity}, .node = *node};
  LogTerms& terms = record.terms;
  for (std::string* item :
       {&record.tenant.user, &terms.viewers, &terms.modifiers, &terms.at_end.include,
        &terms.at_end.exclude, &terms.rolled.include, &terms.rolled.exclude, &terms.policy}) {
    *item = HEDDLE_TRY(protocol::take_item(bytes));
  }
  record.is_uploaded = HEDDLE_TRY(protocol::take_vint(bytes)) == 1;
  if (!bytes.empty()) {
    terms.policy_parameters = HEDDLE_TRY(protocol::take_item(bytes));
  }
  return record;
}

}  // namespace heddle::node
