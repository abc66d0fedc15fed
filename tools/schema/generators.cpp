#include "tools/schema/generators.hpp"

#include <algorithm>
#include <cctype>

#include <throng/error.hpp>

#include "host/config/schema_words.hpp"

namespace throng::tools {

ValueType type_of(const SchemaJson& value) {
  const auto* const word = std::ranges::find(host::type_words, value.at("type").get<std::string>());
  if (word == host::type_words.end()) {
    throw Error("there is no type " + value.at("type").dump());
  }
  return static_cast<ValueType>(word - host::type_words.begin());
}

bool has_c_type(const SchemaJson& value) {
  return !value.contains("item") || !value.at("item").contains("item");
}

std::string Identifiers::claim(std::string_view name) {
  std::string stem;
  bool starts_word = true;
  for (const char letter : name) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_kept = code < 128 && std::isalnum(code) != 0;
    if (is_kept) {
      stem += starts_word ? static_cast<char>(std::toupper(code)) : letter;
    }
    starts_word = !is_kept;
  }
  if (stem.empty() || stem[0] <= '9') {
    stem.insert(0, "N");
  }
  std::string identifier = stem;
  for (int number = 2; !taken_.insert(identifier).second; ++number) {
    identifier = stem + std::to_string(number);
  }
  return identifier;
}

}  // namespace throng::tools
