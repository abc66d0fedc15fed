#include <set>
#include <string>

#include <throng/address.hpp>
#include <throng/error.hpp>

#include "io/address_hash.hpp"
#include "tests/io/traffic.hpp"
#include "tests/support/catch.hpp"

namespace throng::io::test {

using Family = Address::Family;

TEST_CASE("an address prints as it was written") {
  const std::string text = GENERATE("127.0.0.1:7777", "0.0.0.0:0", "203.0.113.255:65535", "[::]:1",
                                    "[::1]:7777", "[2001:db8::5]:80", "[fe80::1%3]:9");
  CHECK(at(text).to_string() == text);
}

TEST_CASE("an address holds its parts in network order") {
  CHECK(at("192.0.2.9:258") == Address{.family = Family::ipv4, .port = 258, .ip = {192, 0, 2, 9}});
  CHECK(at("[fe80::%7]:1") ==
        Address{.family = Family::ipv6, .port = 1, .ip = {0xfe, 0x80}, .scope = 7});
  CHECK(at("[::ffff:192.0.2.9]:5") == at("192.0.2.9:5"));
  CHECK(at("[fe80::1%lo]:5").scope != 0);
}

TEST_CASE("addresses without an IP still print") {
  CHECK(Address{}.to_string() == "none");
  CHECK(Address{.family = Family::local, .port = 3}.to_string() == "local:3");
}

TEST_CASE("what is not an IP address and a port does not parse") {
  const std::string text = GENERATE(
      as<std::string>{}, "", ":", ":7777", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536",
      "127.0.0.1:-1", "127.0.0.1:+1", "127.0.0.1:7x", "127.0.0.1: 7", " 127.0.0.1:7", "127.1:7",
      "256.0.0.1:7", "::1:7777", "[::1]", "[::1:7", "[]:7", "[:7", "[127.0.0.1]:7", "[fe80::1%]:7",
      "[fe80::1%no-such-card]:7", "localhost:7", std::string("127.0.0.1\0x:7", 13));
  CAPTURE(text);
  CHECK_FALSE(Address::parse(text).has_value());
}

TEST_CASE("localhost resolves to where a server listens by default") {
  CHECK(Address::resolve("localhost:7777") == at("127.0.0.1:7777"));
  CHECK(Address::resolve("[::1]:7777") == at("[::1]:7777"));
}

TEST_CASE("resolving a malformed address shows the right form on one line") {
  const std::string text = GENERATE("localhost", "localhost:port", "::1:7777", "local\nhost:7");
  CHECK_THROWS_WITH(Address::resolve(text),
                    Catch::Contains("write HOST:PORT") && !Catch::Contains("\n"));
}

TEST_CASE("only addresses of this machine or process count as loopback") {
  CHECK(at("127.9.9.9:1").is_loopback());
  CHECK(at("[::1]:1").is_loopback());
  CHECK(Address{.family = Family::local}.is_loopback());
  for (const char* text : {"0.0.0.0:1", "128.0.0.1:1", "[::]:1", "[7f00::1]:1"}) {
    CHECK_FALSE(at(text).is_loopback());
  }
  CHECK_FALSE(Address{}.is_loopback());
}

TEST_CASE("every part of an address changes its hash") {
  const Address base{.family = Family::ipv6};
  std::set<std::uint64_t> hashes{hash_address(base), hash_address(base, 1),
                                 hash_address({.family = Family::ipv4}),
                                 hash_address({.family = Family::ipv6, .port = 1}),
                                 hash_address({.family = Family::ipv6, .scope = 1})};
  for (std::size_t i = 0; i < base.ip.size(); ++i) {
    Address changed = base;
    changed.ip[i] = 1;
    hashes.insert(hash_address(changed));
  }
  CHECK(hashes.size() == 5 + base.ip.size());
}

}  // namespace throng::io::test
