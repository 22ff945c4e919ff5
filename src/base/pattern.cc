#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "base/text.h"

namespace heddle {
namespace {

constexpr std::uint32_t kMostMatchSteps = 100'000;

template <class T>
using PcreOwned = std::unique_ptr<T, void (*)(T*)>;

}  // namespace

struct Pattern::Code {
  PcreOwned<pcre2_code> code;
  PcreOwned<pcre2_match_context> limits;
};

Result<Pattern> Pattern::compile(std::string_view text) {
  int error = 0;
  PCRE2_SIZE where = 0;
  Code made{{pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                           PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &error, &where, nullptr),
             pcre2_code_free},
            {pcre2_match_context_create(nullptr), pcre2_match_context_free}};
  if (!made.code) {
    std::array<char, 256> cause{};
    pcre2_get_error_message(error, reinterpret_cast<PCRE2_UCHAR*>(cause.data()), cause.size());
    return fail("\"{}\" is not a regular expression: {}", printable(text), cause.data());
  }
  pcre2_set_match_limit(made.limits.get(), kMostMatchSteps);
  return Pattern(std::make_shared<const Code>(std::move(made)));
}

std::optional<bool> Pattern::is_in(std::string_view text) const { return search(text, 0); }

std::optional<bool> Pattern::matches(std::string_view text) const {
  return search(text, PCRE2_ANCHORED | PCRE2_ENDANCHORED);
}

std::optional<bool> Pattern::search(std::string_view text, std::uint32_t options) const {
  const PcreOwned<pcre2_match_data> match(pcre2_match_data_create(1, nullptr),
                                          pcre2_match_data_free);
  const int outcome = pcre2_match(code_->code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                  text.size(), 0, options, match.get(), code_->limits.get());
  return outcome >= PCRE2_ERROR_NOMATCH ? std::optional(outcome >= 0) : std::nullopt;
}

}  // namespace heddle
