#include "config/forms.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "base/text.h"
#include "config/text_file.h"
#include "config/values.h"

namespace heddle::config {
namespace {

using Form = Quota::Form;

constexpr Ratio kHeaviestWeight = Ratio::whole(10'000);
constexpr Quota kAllOfParent{.ratio = Ratio::whole()};
constexpr std::string_view kNumberCharacters = "0123456789.";

constexpr std::string_view kCapacityExamples =
    R"(a percentage ("25"), a weight ("2w") or amounts ("[memory=8192,vcores=4]"))";
constexpr std::string_view kMaximumExamples =
    R"(a share of the parent's maximum ("50", "50%", "30% cpu, 50% memory", )"
    R"("vcores=30%, memory-mb=50%"), amounts ("8192 mb, 4 vcores", "vcores=4, memory-mb=8192"), )"
    R"(a vector ("[memory=8192,vcores=4]", "[memory=50%,vcores=4]"), a share of the cluster )"
    R"(("c:50%", or "c:50%, c:30%" for vcores and memory), or -1 for no limit)";

// One figure of a list: "vcores" and "30%".
struct Term {
  std::string resource;
  std::string figure;
};

bool is_blank(char character) { return std::isspace(static_cast<unsigned char>(character)) != 0; }

// In lower case, and without spaces. Those within a number stay, so that "5 0" is not 50.
std::string squeezed(std::string_view text) {
  std::string kept;
  bool follows_blank = false;
  for (const char character : absl::StrReplaceAll(to_lower(text), {{kNoBreakSpace, " "}})) {
    if (follows_blank && !kept.empty() && kNumberCharacters.contains(kept.back()) &&
        kNumberCharacters.contains(character)) {
      kept += ' ';
    }
    follows_blank = is_blank(character);
    if (!follows_blank) {
      kept += character;
    }
  }
  return kept;
}

// For messages: as it was written, on one line.
std::string as_written(std::string_view text) {
  std::string line;
  for (const char character : trim(text)) {
    if (!is_blank(character) || line.back() != ' ') {
      line += is_blank(character) ? ' ' : character;
    }
  }
  return line;
}

Result<Ratio> parse_percent(std::string_view figure) {
  if (figure.ends_with('%')) {
    figure.remove_suffix(1);
  }
  const Ratio share{HEDDLE_TRY(parse_ratio(figure)).billionths / 100};
  if (share < Ratio{}) {
    return fail("{} is negative", figure);
  }
  return share;
}

Result<Quota> parse_weight(std::string_view figure) {
  figure.remove_suffix(1);
  const Ratio weight = HEDDLE_TRY(parse_ratio(figure));
  if (weight < Ratio{} || weight > kHeaviestWeight) {
    return fail("a weight is between 0 and {}", to_string(kHeaviestWeight));
  }
  return Quota{.form = Form::kWeight, .ratio = weight};
}

// As in Hadoop, "8G" is in powers of 1000 and "8Gi" in powers of 1024. "8 GB" is the latter.
std::string yarn_units(std::string_view suffix) {
  std::string units(suffix);
  if (units != "k") {
    units[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(units[0])));
  }
  if (units.size() > 1 && (suffix.substr(1) == "b" || suffix.substr(1) == "ib")) {
    units = {units[0], 'i'};
  }
  return units;
}

Result<Quota> parse_amount_of(std::string_view figure, const ResourceType& type) {
  const std::size_t end = std::min(figure.find_first_not_of(kNumberCharacters), figure.size());
  const auto number = parse_number<double>(figure.substr(0, end));
  const std::string units = end == figure.size() ? type.units : yarn_units(figure.substr(end));
  if (!number || !convert_units(0, units, type.units)) {
    return fail("\"{}\" is not an amount of {}", figure, type.name);
  }
  // In thousandths, so that "1.5 GB" loses nothing.
  const auto fine = *number <= static_cast<double>(kMaxResourceAmount)
                        ? convert_units(std::llround(*number * 1000), units, type.units)
                        : std::nullopt;
  if (!fine || *fine / 1000 > kMaxResourceAmount) {
    return fail("{} is too much {}", figure, type.name);
  }
  return Quota{.form = Form::kAmount, .amount = *fine / 1000};
}

Result<Quota> parse_figure(std::string_view figure, const ResourceType& type, Form percent_form) {
  if (figure.ends_with('%')) {
    return Quota{.form = percent_form, .ratio = HEDDLE_TRY(parse_percent(figure))};
  }
  return figure.ends_with('w') ? parse_weight(figure) : parse_amount_of(figure, type);
}

Result<std::size_t> type_named(const std::string& name, const ResourceTypes& types) {
  for (const std::string& candidate : {name, "yarn.io/" + name}) {
    for (std::size_t type = 0; type < types.size(); ++type) {
      if (to_lower(types[type].name) == candidate) {
        return type;
      }
    }
  }
  if (name == "memory") {
    return kMemory;
  }
  if (name == "cpu" || name == "vcore") {
    return kVcores;
  }
  return fail("\"{}\" is not a resource type", name);
}

// "vcores=4,memory-mb=50%".
Result<std::vector<Term>> split_pairs(std::string_view text) {
  std::vector<Term> terms;
  for (const std::string& pair : split_list(text)) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      return fail("\"{}\" is not resource=figure", pair);
    }
    terms.push_back({pair.substr(0, equals), pair.substr(equals + 1)});
  }
  return terms;
}

// "8192mb,4vcores" or "30%cpu,50%memory". Hadoop does without the comma, and so do we.
Result<std::vector<Term>> split_phrases(std::string_view text) {
  std::vector<Term> terms;
  while (!text.empty()) {
    const std::size_t word_at = std::min(text.find_first_not_of("0123456789.%"), text.size());
    const std::size_t end = std::min(text.find_first_of("0123456789,", word_at), text.size());
    const std::string figure(text.substr(0, word_at));
    const std::string word(text.substr(word_at, end - word_at));
    if (figure.empty() || word.empty()) {
      return fail("\"{}\" is not a figure and a resource", text.substr(0, end));
    }
    const bool is_size = word == "mb" || word == "gb" || word == "tb";
    terms.push_back(is_size ? Term{"memory", figure + word} : Term{word, figure});
    text.remove_prefix(std::min(text.find_first_not_of(',', end), text.size()));
  }
  return terms;
}

Result<Capacity> from_terms(const std::vector<Term>& terms, const ResourceTypes& types,
                            Form percent_form, Quota unnamed) {
  if (terms.empty()) {
    return fail("it names no resource");
  }
  Capacity capacity = Capacity::uniform(unnamed);
  std::set<std::size_t> named;
  for (const auto& [resource, figure] : terms) {
    const std::size_t type = HEDDLE_TRY(type_named(resource, types));
    if (!named.insert(type).second) {
      return fail("it names {} twice", types[type].name);
    }
    capacity.quotas[type] = HEDDLE_TRY(parse_figure(figure, types[type], percent_form));
  }
  capacity.binds_vcores = named.contains(kVcores);
  return capacity;
}

Result<Capacity> from_vector(std::string_view text, const ResourceTypes& types, Quota unnamed) {
  if (!text.ends_with(']')) {
    return fail("the closing bracket is missing");
  }
  const auto terms = HEDDLE_TRY(split_pairs(text.substr(1, text.size() - 2)));
  Capacity capacity = HEDDLE_TRY(from_terms(terms, types, Form::kShare, unnamed));
  capacity.binds_vcores = false;  // Hadoop has this form, and leaves vcores to the calculator
  return capacity;
}

Result<Capacity> from_cluster_shares(std::string_view text) {
  std::vector<Quota> shares;
  for (const std::string& piece : split_list(text)) {
    if (!piece.starts_with("c:") || !piece.ends_with('%') || shares.size() == 2) {
      return fail("\"{}\" is not one of at most two shares of the cluster", piece);
    }
    shares.push_back(
        {.form = Form::kClusterShare, .ratio = HEDDLE_TRY(parse_percent(piece.substr(2)))});
  }
  if (shares.size() == 1) {
    return Capacity::uniform(shares.front());
  }
  Capacity capacity = Capacity::uniform(kAllOfParent);
  capacity.quotas[kVcores] = shares.front();
  capacity.quotas[kMemory] = shares.back();
  capacity.binds_vcores = true;
  return capacity;
}

Result<Capacity> from_list(std::string_view text, const ResourceTypes& types, Form percent_form,
                           Quota unnamed) {
  if (const auto share = parse_percent(text); share && text.ends_with('%')) {
    return Capacity::uniform({.form = percent_form, .ratio = *share});
  }
  const auto terms = HEDDLE_TRY(text.contains('=') ? split_pairs(text) : split_phrases(text));
  return from_terms(terms, types, percent_form, unnamed);
}

Result<Capacity> without_weights(Result<Capacity> parsed) {
  if (parsed && parsed->has(Form::kWeight)) {
    return fail("a weight sets no limit");
  }
  return parsed;
}

Result<Capacity> capacity_from(std::string_view text, const ResourceTypes& types) {
  if (text.ends_with('w')) {
    return Capacity::uniform(HEDDLE_TRY(parse_weight(text)));
  }
  Capacity capacity = text.starts_with('[')
                          ? HEDDLE_TRY(from_vector(text, types, {.form = Form::kAmount}))
                          : Capacity::share(HEDDLE_TRY(parse_percent(text)));
  for (const Quota& quota : capacity.quotas) {
    if (quota.form == Form::kShare && quota.ratio > Ratio::whole()) {
      return fail("{} is not between 0 and 100%", to_percent_string(quota.ratio));
    }
  }
  return capacity;
}

Result<Capacity> maximum_from(std::string_view text, const ResourceTypes& types) {
  if (text.starts_with('[')) {
    return from_vector(text, types, kAllOfParent);
  }
  if (text.starts_with("c:")) {
    return from_cluster_shares(text);
  }
  if (const auto number = parse_ratio(text)) {
    return Capacity::share(*number == Ratio::whole(-1) ? Ratio::whole()
                                                       : HEDDLE_TRY(parse_percent(text)));
  }
  return from_list(text, types, Form::kShare, kAllOfParent);
}

// A plain percentage keeps the text that it has, with its sign.
Capacity with_text(Capacity capacity, std::string_view text) {
  if (capacity.text.empty()) {
    capacity.text = as_written(text);
  }
  return capacity;
}

}  // namespace

Result<Capacity> parse_capacity(std::string_view text, const ResourceTypes& types) {
  auto parsed = capacity_from(squeezed(text), types);
  if (!parsed) {
    return fail("\"{}\" is not a capacity: {}. Write {}", as_written(text), parsed.error().message,
                kCapacityExamples);
  }
  return with_text(std::move(*parsed), text);
}

Result<Capacity> parse_maximum(std::string_view text, const ResourceTypes& types) {
  auto parsed = without_weights(maximum_from(squeezed(text), types));
  if (!parsed) {
    return fail("\"{}\" is not a maximum capacity: {}. Write {}", as_written(text),
                parsed.error().message, kMaximumExamples);
  }
  return with_text(std::move(*parsed), text);
}

Result<Capacity> parse_resource_list(std::string_view text, const ResourceTypes& types,
                                     Quota::Form percent_form, Quota unnamed) {
  auto parsed = without_weights(from_list(squeezed(text), types, percent_form, unnamed));
  if (!parsed) {
    return fail(R"("{}": {}. Write "8192 mb, 4 vcores", "vcores=4, memory-mb=8192", "50%", )"
                R"("30% cpu, 50% memory" or "vcores=30%, memory-mb=50%")",
                as_written(text), parsed.error().message);
  }
  return with_text(std::move(*parsed), text);
}

}  // namespace heddle::config
