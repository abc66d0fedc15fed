#include <cstdio>
#include <exception>
#include <iostream>

#include <throng/error.hpp>

#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "cli/huge_pages.hpp"
#include "host/config/text_file.hpp"

namespace {

using throng::cli::ExitStatus;

throng::cli::Command all_commands() {
  throng::cli::Command root{.name = "throng",
                            .help = "Serves, load-tests and checks a replicated game world."};
  add_serve(root);
  add_bots(root);
  add_bench(root);
  add_check(root);
  add_ticket(root);
  add_replay(root);
  add_tune(root);
  add_world(root);
  add_schema(root);
  return root;
}

int complain(const char* message, ExitStatus status) {
  std::cerr << "throng: " + throng::host::on_one_line(message) + '\n';
  return static_cast<int>(status);
}

}  // namespace

int main(int argc, char** argv) {
  throng::cli::use_huge_pages();
  try {
    const ExitStatus status = run_command_line(all_commands(), argc, argv);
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
