#include "cli/commands.hpp"

namespace throng::cli {

void add_replay(Command& /*root*/) {}

}  // namespace throng::cli
