// Compiled as strict C99, with padding an error: a member that is added later must not land where
// an older program has unset bytes. A struct may grow at its end; nothing here may change.
#include <throng/throng.h>
// The header comes first, to show that it needs no other.
#include <stddef.h>

#define HAS_SIZE(type, bytes) typedef char type##_size[sizeof(type) == (bytes) ? 1 : -1]
#define LIES_AT(type, member, bytes) \
  typedef char type##_##member[offsetof(type, member) == (bytes) ? 1 : -1]

HAS_SIZE(throng_actor, 12);
HAS_SIZE(throng_player, 8);
HAS_SIZE(throng_lasting_id, 16);
HAS_SIZE(throng_found, 32);
HAS_SIZE(throng_drawn, 44);
HAS_SIZE(throng_pose, 28);
HAS_SIZE(throng_bytes, 16);
HAS_SIZE(throng_array, 16);

// The last member of each in the first release.
LIES_AT(throng_class_options, rewind_seconds, 32);
LIES_AT(throng_call_options, audience_number, 16);
LIES_AT(throng_channel_options, share, 8);
LIES_AT(throng_field_options, custom_name, 80);
LIES_AT(throng_event, user_data, 168);
LIES_AT(throng_actor_info, world_position, 48);
LIES_AT(throng_connection_stats, clamped_values, 88);
LIES_AT(throng_claims, expires_at, 56);
LIES_AT(throng_client_options, transport, 48);
LIES_AT(throng_login, ticket, 32);
LIES_AT(throng_client_info, tick_rate, 16);
LIES_AT(throng_input_progress, due, 40);
LIES_AT(throng_faults, jitter_seconds, 40);
LIES_AT(throng_server_options, transport, 48);
LIES_AT(throng_spawn_options, audience_number, 48);
LIES_AT(throng_viewpoint, cone_scale, 44);
LIES_AT(throng_player_info, user_value, 16);
LIES_AT(throng_server_info, seconds_until_stop, 32);
LIES_AT(throng_server_stats, clamped_values, 80);
