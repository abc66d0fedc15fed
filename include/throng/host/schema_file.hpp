#pragma once

#include <string>

#include <throng/schema.hpp>

namespace throng::host {

/// The schema as JSON, for `throng schema` and the JavaScript client. It leaves out the fields for
/// Audience::nobody. Throws Error for an invalid schema.
[[nodiscard]] std::string schema_json(const Schema& schema);

}  // namespace throng::host
