#include "rpc/sasl.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <sasl/sasl.h>
#include <sasl/saslplug.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <mutex>
#include <set>
#include <vector>

#include "base/text.h"

namespace heddle::rpc {
namespace {

constexpr const char* kPasswordPlugin = "heddle";

// With every limit at zero, only authentication is offered or accepted.
constexpr sasl_security_properties_t kNoSecurityLayer{};

// Cyrus asks a process-wide plugin for the password, from within SaslServer::verify.
struct Verification {
  const TokenLookup& lookup;
  std::string identifier;
  Result<TokenSecret> secret = fail("the response to the challenge is malformed");
};
thread_local Verification* this_threads_verification = nullptr;

// Cyrus leaks the first value of a directive that comes twice. No real value holds a comma.
bool repeats_a_directive(std::string_view response) {
  std::set<std::string> names;
  return std::ranges::any_of(split_list(response), [&](const std::string& directive) {
    const auto end = std::ranges::find_if_not(directive, absl::ascii_isalpha);
    return !names.insert(to_lower({directive.begin(), end})).second;
  });
}

int look_up_password(void* /*plugin*/, sasl_server_params_t* server, unsigned flags,
                     const char* user, unsigned user_size) {
  if ((flags & SASL_AUXPROP_AUTHZID) != 0) {
    return SASL_OK;
  }
  Verification& verification = *this_threads_verification;
  if (!absl::Base64Unescape({user, user_size}, &verification.identifier)) {
    return SASL_BADAUTH;
  }
  verification.secret = verification.lookup(verification.identifier);
  if (!verification.secret) {
    return SASL_BADAUTH;
  }
  const std::string password = absl::Base64Escape(verification.secret->password);
  return server->utils->prop_set(server->propctx, SASL_AUX_PASSWORD, password.data(),
                                 static_cast<int>(password.size()));
}

int describe_password_plugin(const sasl_utils_t* /*utils*/, int /*newest_version*/, int* version,
                             sasl_auxprop_plug_t** plugin, const char* /*name*/) {
  static sasl_auxprop_plug_t description{.auxprop_lookup = look_up_password,
                                         .name = const_cast<char*>(kPasswordPlugin)};
  *version = SASL_AUXPROP_PLUG_VERSION;
  *plugin = &description;
  return SASL_OK;
}

int get_sasl_option(void* /*context*/, const char* /*plugin*/, const char* option,
                    const char** value, unsigned* size) {
  if (std::string_view(option) != "auxprop_plugin") {
    return SASL_FAIL;
  }
  *value = kPasswordPlugin;
  if (size != nullptr) {
    *size = static_cast<unsigned>(std::strlen(*value));
  }
  return SASL_OK;
}

// Loads the one mechanism, and no configuration file.
int choose_sasl_file(void* /*context*/, const char* path, sasl_verify_type_t type) {
  const bool wanted = type == SASL_VRFY_PLUGIN && std::string_view(path).contains("digestmd5");
  return wanted ? SASL_OK : SASL_CONTINUE;
}

// Left alone, Cyrus writes each failure to syslog.
int ignore_sasl_log(void* /*context*/, int /*level*/, const char* /*message*/) { return SASL_OK; }

template <class Function>
sasl_callback_t sasl_callback(unsigned long id, Function* function, void* context = nullptr) {
  // Cyrus casts it back to the type that goes with the id.
  return {id, std::bit_cast<int (*)()>(function), context};
}

void give_sasl_mutexes() {
  sasl_set_mutex([]() -> void* { return new std::mutex; },
                 [](void* mutex) {
                   static_cast<std::mutex*>(mutex)->lock();
                   return 0;
                 },
                 [](void* mutex) {
                   static_cast<std::mutex*>(mutex)->unlock();
                   return 0;
                 },
                 [](void* mutex) { delete static_cast<std::mutex*>(mutex); });
}

bool initialise_sasl() {
  static const std::array callbacks{sasl_callback(SASL_CB_GETOPT, get_sasl_option),
                                    sasl_callback(SASL_CB_VERIFYFILE, choose_sasl_file),
                                    sasl_callback(SASL_CB_LOG, ignore_sasl_log),
                                    sasl_callback_t{SASL_CB_LIST_END, nullptr, nullptr}};
  give_sasl_mutexes();
  if (sasl_server_init(callbacks.data(), "heddle") != SASL_OK ||
      sasl_auxprop_add_plugin(kPasswordPlugin, describe_password_plugin) != SASL_OK ||
      sasl_client_init(callbacks.data()) != SASL_OK) {
    return false;
  }
  for (const char** name = sasl_global_listmech(); name != nullptr && *name != nullptr; ++name) {
    if (std::string_view(*name) == kSaslMechanism) {
      return true;
    }
  }
  return false;
}

std::unexpected<Error> sasl_failure(int code) {
  return fail("SASL: {}", sasl_errstring(code, nullptr, nullptr));
}

}  // namespace

Result<> start_sasl() {
  static const bool ready = initialise_sasl();
  if (!ready) {
    return fail("Cyrus SASL has no {} mechanism: install libsasl2-modules", kSaslMechanism);
  }
  return {};
}

void SaslDisposer::operator()(sasl_conn* connection) const { sasl_dispose(&connection); }

Result<std::string> SaslServer::challenge() {
  HEDDLE_TRY(start_sasl());
  sasl_conn_t* made = nullptr;
  // Without SASL_SUCCESS_DATA the confirmation would take a round of its own, which Java refuses.
  int code = sasl_server_new(kSaslProtocol, kSaslServerId, nullptr, nullptr, nullptr, nullptr,
                             SASL_SUCCESS_DATA, &made);
  if (code != SASL_OK) {
    return sasl_failure(code);
  }
  connection_.reset(made);
  sasl_setprop(made, SASL_SEC_PROPS, &kNoSecurityLayer);
  const char* text = nullptr;
  unsigned size = 0;
  code = sasl_server_start(made, kSaslMechanism, nullptr, 0, &text, &size);
  if (code != SASL_CONTINUE) {
    return sasl_failure(code);
  }
  return std::string(text, size);
}

Result<SaslServer::Proof> SaslServer::verify(std::string_view response, const TokenLookup& lookup) {
  if (repeats_a_directive(response)) {
    return fail("the response to the challenge is malformed: it says something twice");
  }
  Verification verification{.lookup = lookup};
  const char* text = nullptr;
  unsigned size = 0;
  this_threads_verification = &verification;
  const int code = sasl_server_step(connection_.get(), response.data(),
                                    static_cast<unsigned>(response.size()), &text, &size);
  this_threads_verification = nullptr;
  TokenSecret secret = HEDDLE_TRY(std::move(verification.secret));
  if (code != SASL_OK) {
    return fail("the token's password is wrong");
  }
  return Proof{std::move(verification.identifier), std::move(secret.owner), {text, size}};
}

// Cyrus keeps pointers to all of this.
struct SaslClient::Secrets {
  std::string name;
  std::vector<std::byte> password;  // a sasl_secret_t, which ends in an array of any length
  std::array<sasl_callback_t, 4> callbacks;

  static int get_name(void* context, int id, const char** value, unsigned* size) {
    // The other name asked for is one to act as, and there is none.
    *value = id == SASL_CB_AUTHNAME ? static_cast<Secrets*>(context)->name.c_str() : "";
    if (size != nullptr) {
      *size = static_cast<unsigned>(std::strlen(*value));
    }
    return SASL_OK;
  }

  static int get_password(sasl_conn_t* /*connection*/, void* context, int /*id*/,
                          sasl_secret_t** secret) {
    *secret = reinterpret_cast<sasl_secret_t*>(static_cast<Secrets*>(context)->password.data());
    return SASL_OK;
  }
};

SaslClient::SaslClient(const Token& token) : secrets_(std::make_unique<Secrets>()) {
  secrets_->name = absl::Base64Escape(token.identifier);
  const std::string password = absl::Base64Escape(token.password);
  const sasl_secret_t head{.len = password.size()};
  secrets_->password.resize(sizeof head + password.size());
  std::memcpy(secrets_->password.data(), &head, sizeof head);
  std::memcpy(&secrets_->password[offsetof(sasl_secret_t, data)], password.data(), password.size());
  secrets_->callbacks = {sasl_callback(SASL_CB_AUTHNAME, Secrets::get_name, secrets_.get()),
                         sasl_callback(SASL_CB_USER, Secrets::get_name, secrets_.get()),
                         sasl_callback(SASL_CB_PASS, Secrets::get_password, secrets_.get()),
                         sasl_callback_t{SASL_CB_LIST_END, nullptr, nullptr}};
}

SaslClient::~SaslClient() = default;

Result<std::unique_ptr<SaslClient>> SaslClient::create(const Token& token) {
  HEDDLE_TRY(start_sasl());
  std::unique_ptr<SaslClient> client(new SaslClient(token));
  sasl_conn_t* made = nullptr;
  int code = sasl_client_new(kSaslProtocol, kSaslServerId, nullptr, nullptr,
                             client->secrets_->callbacks.data(), SASL_SUCCESS_DATA, &made);
  if (code != SASL_OK) {
    return sasl_failure(code);
  }
  client->connection_.reset(made);
  sasl_setprop(made, SASL_SEC_PROPS, &kNoSecurityLayer);
  // Given room for a first message, Cyrus would try to resume its last session with "default",
  // which is what every Hadoop server is called.
  code = sasl_client_start(made, kSaslMechanism, nullptr, nullptr, nullptr, nullptr);
  if (code != SASL_CONTINUE) {
    return sasl_failure(code);
  }
  return client;
}

Result<std::string> SaslClient::respond(std::string_view challenge) {
  const char* text = nullptr;
  unsigned size = 0;
  const int code = sasl_client_step(connection_.get(), challenge.data(),
                                    static_cast<unsigned>(challenge.size()), nullptr, &text, &size);
  if (code != SASL_CONTINUE) {
    return sasl_failure(code);
  }
  return std::string(text, size);
}

Result<> SaslClient::confirm(std::string_view confirmation) {
  const char* text = nullptr;
  unsigned size = 0;
  if (sasl_client_step(connection_.get(), confirmation.data(),
                       static_cast<unsigned>(confirmation.size()), nullptr, &text,
                       &size) != SASL_OK) {
    return fail("the server did not prove that it knows the token");
  }
  return {};
}

}  // namespace heddle::rpc
