#include "base/version.h"

#include "cli/command.h"

namespace heddle::cli {

Action version_command(CLI::App& /*command*/) {
  return [](const Invocation& /*invocation*/) {
    fmt::print("Heddle {}\nSpeaks the protocols of Apache Hadoop YARN {}\n", version(),
               kHadoopVersion);
    return 0;
  };
}

}  // namespace heddle::cli
