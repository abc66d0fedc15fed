// Each function adds one subcommand, and is defined in the file named after that subcommand.
#pragma once

#include "cli/command.hpp"

namespace throng::cli {

void add_serve(Command& root);
void add_bots(Command& root);
void add_bench(Command& root);
void add_check(Command& root);
void add_ticket(Command& root);
void add_replay(Command& root);
void add_schema(Command& root);
void add_tune(Command& root);
void add_world(Command& root);

}  // namespace throng::cli
