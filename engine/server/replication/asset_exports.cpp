#include "engine/server/replication/asset_exports.hpp"

#include "engine/protocol/update_format.hpp"
#include "engine/schema/value_codec.hpp"

namespace throng::server {

void list_assets(const schema::Layout& layout, wire::Bytes message, std::vector<AssetId>& assets) {
  wire::BitReader reader(message);
  static_cast<void>(protocol::read_message_head(reader, 0));
  const protocol::CallHead head = protocol::read_call_head(reader, layout, false);
  schema::list_assets(layout.calls[head.call].arguments, reader, assets);
}

}  // namespace throng::server
