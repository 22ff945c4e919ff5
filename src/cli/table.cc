#include "cli/table.h"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::cli {
namespace {

// In characters of UTF-8.
std::size_t cell_width(std::string_view cell) {
  return std::ranges::count_if(cell, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::vector<std::size_t> column_widths(const std::vector<Cells>& rows, std::size_t widest) {
  std::vector<std::size_t> widths;
  for (const Cells& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], std::min(cell_width(row[column]), widest));
    }
  }
  return widths;
}

std::string padded_cell(std::string_view cell, std::size_t width, Align align) {
  const std::size_t spare = width - std::min(width, cell_width(cell));
  const std::size_t before = align == Align::kLeft ? 0 : align == Align::kRight ? spare : spare / 2;
  return fmt::format("{:{}}{}{:{}}", "", before, cell, "", spare - before);
}

}  // namespace

std::string table_text(const std::vector<Cells>& rows, const TableStyle& style) {
  const std::vector<std::size_t> widths = column_widths(rows, style.widest);
  std::string text;
  for (const Cells& row : rows) {
    std::string line(style.indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      const Align align = style.columns[std::min(column, style.columns.size() - 1)];
      line += padded_cell(row[column], widths[column], align) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

std::string boxed_table_text(std::string_view title, const std::vector<Cells>& rows) {
  const std::vector<std::size_t> widths = column_widths(rows, kAnyWidth);
  std::string rule = "+";
  for (const std::size_t width : widths) {
    rule += std::string(width + 2, '-') + "+";
  }
  const std::size_t inside = rule.size() - 2;
  std::string text = fmt::format("+{}+\n|{}|\n{}\n", std::string(inside, '-'),
                                 padded_cell(title, inside, Align::kCentre), rule);
  for (const Cells& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += "|" + padded_cell(row[column], widths[column] + 2, Align::kCentre);
    }
    text += &row == &rows.front() || &row == &rows.back() ? "|\n" + rule + "\n" : "|\n";
  }
  return text;
}

std::string memory_text(std::int64_t megabytes) {
  if (megabytes < 1024) {
    return fmt::format("{} MB", megabytes);
  }
  const double gigabytes = static_cast<double>(megabytes) / 1024;
  return gigabytes < 1024 ? fmt::format("{:.1f} GB", gigabytes)
                          : fmt::format("{:.1f} TB", gigabytes / 1024);
}

}  // namespace heddle::cli
