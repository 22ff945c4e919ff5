#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::cli {

using Cells = std::vector<std::string>;

enum class Align { kLeft, kRight, kCentre };

struct TableStyle {
  std::string_view indent;
  std::vector<Align> columns{Align::kLeft};  // the last holds for all further columns
  std::size_t widest = 60;                   // a longer cell sticks out, and widens no other row
};

inline constexpr std::size_t kAnyWidth = std::numeric_limits<std::size_t>::max();

// Columns two spaces apart. A heading is a row like any other, and a row may be short of cells.
// Users' text must have been through printable().
std::string table_text(const std::vector<Cells>& rows, const TableStyle& style = {});

// In a frame, as `yarn queue -list` draws it. The first row is the heading.
std::string boxed_table_text(std::string_view title, const std::vector<Cells>& rows);

// For a cell: "512 MB", "1.5 GB", "2.0 TB".
std::string memory_text(std::int64_t megabytes);

}  // namespace heddle::cli
