// The examples of docs/cluster.md.
#include "cluster.inc"
#include "tests/host/scratch_folder.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

TEST_CASE("the manual's knight crosses") {
  CHECK(knight_crosses(ScratchFolder().path(), 1));
}

}  // namespace
}  // namespace throng::test
