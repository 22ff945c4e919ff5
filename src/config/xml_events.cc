#include "config/xml_events.h"

#include <fcntl.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/uri.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "base/text.h"
#include "base/unique_fd.h"
#include "config/xml.h"

namespace heddle::config {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSyntaxErrors = 20;

// What each use of an entity costs beside its text, so that empty ones cannot be used without end.
constexpr std::size_t kEntityUseBytes = 512;

const char* chars(const xmlChar* text) { return reinterpret_cast<const char*>(text); }
const xmlChar* xml_chars(const char* text) { return reinterpret_cast<const xmlChar*>(text); }

std::string take_string(void* allocated) {
  const std::unique_ptr<void, xmlFreeFunc> owner(allocated, xmlFree);
  return allocated == nullptr ? "" : static_cast<const char*>(allocated);
}

// libxml2 knows files by URI.
std::string to_uri(const fs::path& file) {
  return take_string(xmlURIEscapeStr(xml_chars(file.c_str()), xml_chars("/")));
}

std::string from_uri(const char* uri) { return take_string(xmlURIUnescapeString(uri, 0, nullptr)); }

// Fails on a device or a pipe, which could be read for ever.
Result<std::size_t> regular_file_size(const fs::path& file) {
  std::error_code error;
  const std::size_t size = fs::file_size(file, error);
  if (error == std::errc::not_supported) {
    return fail("it is not a regular file");
  }
  if (error) {
    return fail_errno("cannot read it", error.value());
  }
  return size;
}

// One file's parse. libxml2 makes a further context for each entity, and all point back to this.
struct Parse {
  XmlListener& listener;
  std::size_t& budget;
  std::vector<Problem>& problems;
  xmlParserCtxt* outermost = nullptr;
  std::size_t syntax_errors = 0;
  int last_error_line = 0;
  bool tags_are_tangled = false;
  bool stopped = false;

  static Parse& of(void* context) {
    return *static_cast<Parse*>(static_cast<xmlParserCtxt*>(context)->_private);
  }

  // The text of an internal entity has no file, so it counts as being where it is used.
  [[nodiscard]] Origin position(void* context) const {
    const xmlParserInput* input = static_cast<xmlParserCtxt*>(context)->input;
    if (input == nullptr || input->filename == nullptr) {
      input = outermost->inputTab[0];
    }
    return {.file = from_uri(input->filename), .line = input->line};
  }

  void stop(void* context, std::string cause) {
    if (!std::exchange(stopped, true)) {
      problems.push_back({position(context), std::move(cause)});
    }
  }
};

void on_open(void* context, const xmlChar* name, const xmlChar* /*prefix*/, const xmlChar* /*uri*/,
             int /*namespace_count*/, const xmlChar** /*namespaces*/, int attribute_count,
             int /*defaulted_count*/, const xmlChar** fields) {
  Attributes attributes;
  // Each attribute is five pointers: name, prefix, URI, and the two ends of the value.
  for (int index = 0; index < attribute_count; ++index, fields += 5) {
    attributes[chars(fields[0])].assign(chars(fields[3]), chars(fields[4]));
  }
  Parse& parse = Parse::of(context);
  parse.listener.open(chars(name), attributes, parse.position(context));
}

void on_text(void* context, const xmlChar* text, int length) {
  Parse::of(context).listener.text({chars(text), static_cast<std::size_t>(length)});
}

void on_close(void* context, const xmlChar* /*name*/, const xmlChar* /*prefix*/,
              const xmlChar* /*uri*/) {
  Parse::of(context).listener.close();
}

// An external entity is declared only if it is a local regular file.
void on_entity_declared(void* context, const xmlChar* name, int type, const xmlChar* public_id,
                        const xmlChar* system_id, xmlChar* content) {
  if (system_id == nullptr) {
    xmlSAX2EntityDecl(context, name, type, public_id, nullptr, content);
    return;
  }
  Parse& parse = Parse::of(context);
  const Origin where = parse.position(context);
  const auto file = local_file(chars(system_id), fs::path(where.file).parent_path());
  const auto size = file ? regular_file_size(*file) : std::unexpected(file.error());
  if (!size) {
    parse.problems.push_back({where, fmt::format("the entity {} is \"{}\": {}", chars(name),
                                                 chars(system_id), size.error().message)});
    return;
  }
  xmlSAX2EntityDecl(context, name, type, nullptr, xml_chars(to_uri(*file).c_str()), nullptr);
}

xmlEntity* charge_for(void* context, xmlEntity* entity) {
  Parse& parse = Parse::of(context);
  if (entity != nullptr && !parse.stopped) {
    const std::size_t size = entity->SystemID == nullptr
                                 ? entity->length
                                 : regular_file_size(from_uri(chars(entity->SystemID))).value_or(0);
    if (size + kEntityUseBytes > parse.budget) {
      parse.stop(context, fmt::format("entities expand to more than {} MB", kMaxXmlBytes >> 20));
    } else {
      parse.budget -= size + kEntityUseBytes;
    }
  }
  return parse.stopped ? nullptr : entity;
}

xmlEntity* on_entity_used(void* context, const xmlChar* name) {
  return charge_for(context, xmlGetDocEntity(Parse::of(context).outermost->myDoc, name));
}

xmlEntity* on_parameter_entity_used(void* context, const xmlChar* name) {
  return charge_for(context, xmlSAX2GetParameterEntity(context, name));
}

std::string cause_of(const xmlError& error) {
  const std::string_view message = error.message == nullptr ? "bad XML" : error.message;
  if (message.contains("not proper UTF-8")) {
    return "these bytes are not UTF-8, and the file declares no other encoding: save it as UTF-8, "
           "or name its encoding, as in <?xml version=\"1.0\" encoding=\"GBK\"?>";
  }
  if (error.code == XML_ERR_ENTITYREF_SEMICOL_MISSING || message.contains("EntityRef: no name")) {
    return "a bare & is not XML: write &amp;";
  }
  return std::string(trim(message.substr(0, message.find('\n'))));
}

void on_error(void* context, xmlError* error) {
  Parse& parse = Parse::of(context);
  if (error->level == XML_ERR_WARNING || parse.stopped) {
    return;
  }
  if (error->code == XML_ERR_ENTITY_LOOP) {
    parse.stop(context, "entities refer to themselves, or expand too far");
    return;
  }
  // One unclosed tag makes every later end tag wrong, and one slip makes several errors on a line.
  const bool is_tangle = error->code == XML_ERR_TAG_NAME_MISMATCH ||
                         error->code == XML_ERR_TAG_NOT_FINISHED ||
                         error->code == XML_ERR_DOCUMENT_END;
  const bool was_tangled = parse.tags_are_tangled;
  parse.tags_are_tangled |= is_tangle;
  const Origin where = parse.position(context);
  if ((is_tangle && was_tangled) ||
      std::exchange(parse.last_error_line, where.line) == where.line) {
    return;
  }
  if (++parse.syntax_errors > kMaxSyntaxErrors) {
    parse.stop(context, "there are more errors from here on");
    return;
  }
  parse.problems.push_back({where, cause_of(*error)});
}

// The default handlers keep the DTD. These replace the ones that would build a tree.
void install_handlers(xmlSAXHandler& handlers) {
  handlers.startElementNs = on_open;
  handlers.endElementNs = on_close;
  handlers.characters = handlers.ignorableWhitespace = handlers.cdataBlock = on_text;
  handlers.entityDecl = on_entity_declared;
  handlers.getEntity = on_entity_used;
  handlers.getParameterEntity = on_parameter_entity_used;
  handlers.serror = on_error;
  handlers.comment = nullptr;
  handlers.processingInstruction = nullptr;
  handlers.reference = nullptr;
  handlers.externalSubset = nullptr;
}

using Context = std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)>;

Context new_context(Parse& parse) {
  static std::once_flag initialized;
  std::call_once(initialized, xmlInitParser);

  Context context(xmlNewParserCtxt(), xmlFreeParserCtxt);
  parse.outermost = context.get();
  context->_private = &parse;
  install_handlers(*context->sax);
  return context;
}

// libxml2 compares each attribute with all before it, and only then reports the element. So it gets
// a user's text in pieces, and no more once its table of attributes has outgrown the limit.
bool read_from_user(xmlParserCtxt& context, std::string_view text, const char* encoding) {
  struct Source {
    const xmlParserCtxt& context;
    std::string_view rest;
  } source{context, text};
  const auto read = [](void* opaque, char* buffer, int size) {
    auto& [parser, rest] = *static_cast<Source*>(opaque);
    // Five entries for each attribute, in a table that grows by doubling; two for a namespace.
    if (parser.maxatts / 20 > kMaxXmlAttributes || parser.nsNr / 2 > kMaxXmlAttributes) {
      rest = {};
    }
    const std::size_t count = rest.copy(buffer, size);
    rest.remove_prefix(count);
    return static_cast<int>(count);
  };
  context.sax->startElementNs = [](void* current, const xmlChar* name, const xmlChar* prefix,
                                   const xmlChar* uri, int namespace_count,
                                   const xmlChar** namespaces, int attribute_count,
                                   int defaulted_count, const xmlChar** fields) {
    if (attribute_count + (static_cast<xmlParserCtxt*>(current)->nsNr / 2) > kMaxXmlAttributes) {
      Parse::of(current).stopped = true;
    }
    on_open(current, name, prefix, uri, namespace_count, namespaces, attribute_count,
            defaulted_count, fields);
  };
  xmlFreeDoc(xmlCtxtReadIO(&context, read, nullptr, &source, "text", encoding, XML_PARSE_NONET));
  return context.wellFormed != 0 && !Parse::of(&context).stopped;
}

Result<UniqueFd> open_within(const fs::path& file, std::size_t& budget) {
  const std::size_t size = HEDDLE_TRY(regular_file_size(file));
  if (size > budget) {
    return fail("a file and all that it includes may have {} MB", kMaxXmlBytes >> 20);
  }
  budget -= size;
  UniqueFd fd(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) {
    return fail_errno("cannot read it");
  }
  return fd;
}

}  // namespace

void parse_xml(const fs::path& file, XmlListener& listener, std::size_t& budget,
               std::vector<Problem>& problems) {
  const auto fd = open_within(file, budget);
  if (!fd) {
    problems.push_back({{.file = file}, fd.error().message});
    return;
  }
  Parse parse{listener, budget, problems};
  const Context context = new_context(parse);
  const std::size_t known_problems = problems.size();
  xmlFreeDoc(xmlCtxtReadFd(context.get(), fd->get(), to_uri(file).c_str(), nullptr,
                           XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_RECOVER));
  if (context->wellFormed == 0 && problems.size() == known_problems) {
    problems.push_back({{.file = file}, "it is not well-formed XML"});
  }
}

bool parse_xml_element(std::string_view text, XmlListener& listener) {
  // Once an element has begun, it is too late for a DOCTYPE.
  if (text.size() < 2 || text.size() > kMaxXmlBytes || text[0] != '<' ||
      std::isalpha(static_cast<unsigned char>(text[1])) == 0) {
    return false;
  }
  std::size_t budget = 0;
  std::vector<Problem> problems;
  Parse parse{listener, budget, problems};
  const Context context = new_context(parse);
  return read_from_user(*context, text, "UTF-8");
}

bool parse_xml_document(std::string_view text, XmlListener& listener) {
  if (text.size() > kMaxXmlBytes) {
    return false;
  }
  std::size_t budget = 0;
  std::vector<Problem> problems;
  Parse parse{listener, budget, problems};
  const Context context = new_context(parse);
  // This is called as a DOCTYPE begins, before anything in it is read.
  context->sax->internalSubset = [](void* current, const xmlChar*, const xmlChar*, const xmlChar*) {
    Parse::of(current).stopped = true;
    xmlStopParser(static_cast<xmlParserCtxt*>(current));
  };
  return !text.empty() && read_from_user(*context, text, nullptr);
}

Result<fs::path> local_file(std::string_view reference, const fs::path& folder) {
  if (reference.starts_with("file:")) {
    reference.remove_prefix(reference.starts_with("file:///") ? 7 : 5);
    if (!reference.starts_with("//")) {
      return folder / from_uri(std::string(reference).c_str());
    }
  } else if (!reference.contains("://")) {
    return folder / reference;
  }
  return fail("only local files are read");
}

}  // namespace heddle::config
