#pragma once

#include "base/result.h"
#include "node/system/folder.h"

namespace heddle::node {

inline constexpr const char* kOpenCopyName = "heddle";

// Heddle's three executables, which are installed side by side.
struct Programs {
  Path heddle;
  Path supervisor;
  Path localizer;

  // Beside the running executable.
  static Result<Programs> find();

  // Containers run `heddle` under other accounts. If those cannot reach it, it is copied into
  // `open_folder`, and then names the copy.
  Result<> open_to_all(const Folder& open_folder);
};

}  // namespace heddle::node
