// The least of a game that links the client.
#include <throng/client.hpp>

int main() {
  throng::Client client(throng::Schema("game"));
  client.update();
  return client.state() == throng::ClientState::disconnected ? 0 : 1;
}
