// `heddle manual`: the man page, made from the options as they are declared.

#include <CLI/CLI.hpp>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <span>

#include "base/version.h"
#include "cli/command.h"
#include "cli/outline.h"

namespace heddle::cli {
namespace {

constexpr const char* kManualPage = R"(.TH HEDDLE 1 "" "Heddle {version}"
.nh
.ad l
.SH NAME
heddle \- run and operate a cluster that speaks Apache Hadoop YARN
.SH SYNOPSIS
\fBheddle\fR [\fIOPTION\fR...] \fICOMMAND\fR [\fIARGUMENT\fR...]
.SH DESCRIPTION
Heddle is the manager, the node and the command line of a YARN cluster, in one program.
It reads Hadoop's XML files, and takes the commands and options of \fByarn\fR.
A long option may have one dash or two.
.SH OPTIONS
All but \fB\-\-daemon\fR may also follow the command.
{options}.SH COMMANDS
{commands}.SH ENVIRONMENT
.TP
.B HADOOP_CONF_DIR
The folder of yarn\-site.xml and the rest.
.TP
.B HADOOP_USER_NAME
The name to call as, in place of the account's.
.TP
.B HADOOP_PROXY_USER
The user to act for.
.SH EXIT STATUS
0 for success, 1 for a failure and 2 for wrong usage.
The commands that \fByarn\fR has exit as it does, which is often with 255.
.SH SEE ALSO
The manual in share/doc/heddle, beginning with commands.md.
)";

// The mark in front keeps a dot at the start of a line from being a request.
std::string roff_text(const std::string& text) {
  return "\\&" +
         absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\n", "\n\\&"}});
}

std::string roff_option(const OptionOutline& option) {
  std::string heading = fmt::format("\\fB{}\\fR", roff_text(absl::StrJoin(option.names, ", ")));
  if (option.is_positional() ? !option.choices.empty() : !option.value.empty()) {
    heading += fmt::format(" \\fI{}\\fR", roff_text(option.value));
  }
  return fmt::format(".TP\n{}\n{}\n", heading, roff_text(option.summary));
}

std::string roff_command(const CommandOutline& command) {
  std::string text =
      fmt::format(".SS heddle {}\n{}.\n", roff_text(absl::StrJoin(command.names, ", ")),
                  roff_text(command.summary));
  for (const OptionOutline& option : command.options) {
    text += option.is_common ? "" : roff_option(option);
  }
  return command.footer.empty()
             ? text
             : fmt::format("{}.PP\n.nf\n{}\n.fi\n", text, roff_text(command.footer));
}

}  // namespace

Action manual_command(CLI::App& command) {
  return [&command](const Invocation& /*invocation*/) {
    const std::vector<CommandOutline> outlines = outline_of(*command.get_parent());
    std::string options;
    for (const OptionOutline& option : outlines.front().options) {
      options += roff_option(option);
    }
    std::string commands;
    for (const CommandOutline& each : std::span(outlines).subspan(1)) {
      commands += roff_command(each);
    }
    fmt::print(kManualPage, fmt::arg("version", version()), fmt::arg("options", options),
               fmt::arg("commands", commands));
    return 0;
  };
}

}  // namespace heddle::cli
