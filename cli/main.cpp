#include <cstdio>
#include <exception>
#include <iostream>

#include <throng/error.hpp>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "host/text_file.hpp"

namespace {

using throng::cli::ExitStatus;

int complain(const char* message, ExitStatus status) {
  std::cerr << "throng: " + throng::host::on_one_line(message) + '\n';
  return static_cast<int>(status);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const ExitStatus status = throng::cli::run(throng::cli::parse_arguments(argc, argv));
    // A key or a report that went to a full disk must not look like success.
    if (std::fflush(stdout) != 0) {
      return complain("cannot write to standard output", ExitStatus::run_failed);
    }
    return static_cast<int>(status);
  } catch (const throng::Error& error) {
    return complain(error.what(), ExitStatus::bad_usage);
  } catch (const std::exception& error) {
    return complain(error.what(), ExitStatus::run_failed);
  }
}
