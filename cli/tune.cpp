#include "cli/commands.hpp"

namespace throng::cli {

void add_tune(Command& /*root*/) {}

}  // namespace throng::cli
