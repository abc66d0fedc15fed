#pragma once

namespace throng::cli {

/// Asks the kernel to back the heap with huge pages. A tick visits every connection's memory once,
/// and with small pages much of that is the processor looking up addresses.
void use_huge_pages();

}  // namespace throng::cli
