// `throng schema`: a game's schema, for clients in other languages.
#pragma once

#include <cstdint>
#include <string>

namespace throng::tools {

enum class SchemaLanguage : std::uint8_t { json, typescript, csharp };

/// `source` is a file of JSON, or the address or URL of a server that allows tools. Throws Error.
[[nodiscard]] std::string translate_schema(const std::string& source, const std::string& ticket,
                                           SchemaLanguage language);

}  // namespace throng::tools
