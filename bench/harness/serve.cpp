#include "bench/harness/serve.hpp"

#include "bench/harness/server_run.hpp"

namespace throng::bench {

ServerReport serve(const ServeOptions& options) {
  ServerRun run(options.workload, options.host);
  const Tick last = options.seconds ? ticks_in(*options.seconds, run.tick_rate()) : never;
  run.start_measuring();
  while (run.run_tick()) {
    if (run.server().tick() >= last) {
      run.server().stop();
    }
  }
  run.stop_measuring();
  return run.report();
}

}  // namespace throng::bench
