#pragma once

#include <span>
#include <string_view>

namespace throng::host::admin {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

/// The files of page/, which CMake builds in.
[[nodiscard]] std::span<const PageFile> page_files();

}  // namespace throng::host::admin
