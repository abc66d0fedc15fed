/// Throng for C99, and for every language that can call C. docs/c-api.md is the guide; the C++
/// headers say more about each function and setting of the same name.
///
/// - A function that can fail returns a status. If that is an error, the call has changed nothing,
///   unless the status or the function says otherwise.
/// - A struct that starts with `struct_size` may grow. Clear it, then set that to its size. Zero is
///   always the default, and a null pointer to options stands for all zeros.
/// - Throng keeps no pointer that it is given. One that it gives out lasts until the next
///   throng_client_update() or throng_server_begin_tick() of the same handle.
/// - One thread at a time uses a handle, unless a function says otherwise.
#ifndef THRONG_THRONG_H
#define THRONG_THRONG_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming, readability-enum-initial-value): it is C.
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Results.

/// Errors are negative, and more may be added.
typedef int32_t throng_status;
enum {
  THRONG_OK = 0,
  THRONG_NOTHING = 1,         ///< There is no event, datagram or pose, or no tick is due.
  THRONG_STOPPED = 2,         ///< The server has stopped.
  THRONG_REFUSED = -1,        ///< A wrong argument or setting, or the system said no.
  THRONG_GONE = -2,           ///< The actor, player or connection is not there (any more).
  THRONG_TOO_LARGE = -3,      ///< For one message, or for the buffer given.
  THRONG_QUEUE_FULL = -4,     ///< Try again later.
  THRONG_NOT_OWNER = -5,      ///< A client may call only on actors that it owns, as a rule.
  THRONG_UNSUPPORTED = -6,    ///< This library, or the server's schema, lacks what was asked for.
  THRONG_OUT_OF_MEMORY = -7,  ///< The call may be half done. Free the handle.
  THRONG_INTERNAL = -8        ///< A fault in Throng. Free the handle.
};

/// One line on this thread's last error, until its next. Empty before the first; never null.
const char* throng_last_error(void);
/// The library's, such as "0.1.0".
const char* throng_version(void);

// Values. The structs here never grow.

typedef struct throng_schema throng_schema;
typedef struct throng_client throng_client;
typedef struct throng_server throng_server;
typedef struct throng_transport throng_transport;

/// Stands for one thing that was added to a schema: a class, a field, a call and so on. 0 is none.
typedef uint32_t throng_key;

/// Names an actor or one of its subobjects, on the server and on every client. All zeros is none.
typedef struct throng_actor {
  uint32_t slot;
  uint32_t generation;
  uint32_t subobject;  ///< 0 for the actor itself.
} throng_actor;

/// All zeros is none.
typedef struct throng_player {
  uint32_t slot;
  uint32_t generation;
} throng_player;

/// Names a lasting actor for good. All zeros is none. As a field it is a struct of two
/// THRONG_TYPE_UINT64, named "high" and "low".
typedef struct throng_lasting_id {
  uint64_t high;
  uint64_t low;
} throng_lasting_id;

typedef struct throng_vec3 {
  float x, y, z;
} throng_vec3;

typedef struct throng_quat {
  float x, y, z, w;
} throng_quat;

typedef struct throng_pose {
  throng_vec3 position;
  throng_quat rotation;
} throng_pose;

/// Text or bytes. Those that Throng gives out are followed by a 0 that `size` does not count.
typedef struct throng_bytes {
  const char* data;
  uint64_t size;
} throng_bytes;

typedef struct throng_array {
  const void* items;
  uint64_t count;
} throng_array;

// The schema.

/// How a value is held in the game's memory.
enum {
  THRONG_TYPE_BOOL = 1,  ///< One byte.
  THRONG_TYPE_INT8 = 2,
  THRONG_TYPE_UINT8 = 3,
  THRONG_TYPE_INT16 = 4,
  THRONG_TYPE_UINT16 = 5,
  THRONG_TYPE_INT32 = 6,
  THRONG_TYPE_UINT32 = 7,
  THRONG_TYPE_INT64 = 8,
  THRONG_TYPE_UINT64 = 9,
  THRONG_TYPE_FLOAT = 10,
  THRONG_TYPE_DOUBLE = 11,
  THRONG_TYPE_VEC3 = 12,         ///< throng_vec3.
  THRONG_TYPE_VEC3_DOUBLE = 13,  ///< Three doubles.
  THRONG_TYPE_QUAT = 14,         ///< throng_quat.
  THRONG_TYPE_QUAT_DOUBLE = 15,  ///< Four doubles, w last.
  THRONG_TYPE_STRING = 16,       ///< throng_bytes.
  THRONG_TYPE_BYTES = 17,        ///< throng_bytes.
  THRONG_TYPE_ACTOR = 18,        ///< throng_actor, whose `subobject` is 0.
  THRONG_TYPE_SUBOBJECT = 19,    ///< throng_actor.
  THRONG_TYPE_ASSET = 20,        ///< uint32_t, from throng_server_asset().
  THRONG_TYPE_STRUCT = 21,       ///< The struct that `structure` names.
  THRONG_TYPE_CUSTOM = 22  ///< throng_bytes: what the C++ side's custom codec reads and writes.
};

enum {
  THRONG_SINGLE = 0,
  THRONG_OPTIONAL = 1,  ///< A throng_array of 0 or 1 items.
  THRONG_ARRAY = 2      ///< A throng_array.
};

/// How a value travels, and the members of throng_field_options that say more.
/// Named "position", a position places its actor. Named "rotation", an angle or quaternion turns
/// it.
enum {
  THRONG_CODEC_EXACT = 0,      ///< `max_bytes`, for strings, bytes and custom values.
  THRONG_CODEC_RANGE = 1,      ///< Integers: `range_min` and `range_max`.
  THRONG_CODEC_QUANTIZED = 2,  ///< Reals and vectors: `min`, `max` and `precision`.
  THRONG_CODEC_ANGLE = 3,      ///< Degrees: `bits`.
  THRONG_CODEC_POSITION = 4,   ///< Vectors: `precision`.
  THRONG_CODEC_ROTATION = 5    ///< Quaternions: `bits`.
};

enum {
  THRONG_AUDIENCE_ALL = 0,
  THRONG_AUDIENCE_OWNER = 1,
  THRONG_AUDIENCE_ALL_BUT_OWNER = 2,
  THRONG_AUDIENCE_SIMULATED = 3,
  THRONG_AUDIENCE_AUTONOMOUS = 4,
  THRONG_AUDIENCE_INITIAL_ONLY = 5,
  THRONG_AUDIENCE_TEAM = 6,
  THRONG_AUDIENCE_MEMBERS = 7,
  THRONG_AUDIENCE_SWITCHED = 8,
  THRONG_AUDIENCE_NOBODY = 9
};

enum { THRONG_NOTIFY_NEVER = 0, THRONG_NOTIFY_ON_CHANGE = 1, THRONG_NOTIFY_ALWAYS = 2 };
enum { THRONG_TO_SERVER = 0, THRONG_TO_OWNER = 1, THRONG_TO_VIEWERS = 2 };

typedef struct throng_class_options {
  uint32_t struct_size;
  throng_key base;  ///< A class to extend. This one's struct starts with the base's.
  uint32_t is_subobject;
  uint32_t takes_input;
  uint32_t interpolated;
  uint32_t reserved;
  double extrapolation_seconds;  ///< 0: a quarter. Negative: none.
  double rewind_seconds;         ///< How far throng_server_rewind() goes back. 0: not at all.
  uint32_t predictable;
  uint32_t delay_events;  ///< Only with `interpolated`.
} throng_class_options;

typedef struct throng_call_options {
  uint32_t struct_size;
  uint32_t to;  ///< THRONG_TO_*.
  uint32_t unreliable;
  uint32_t audience;  ///< Narrows THRONG_TO_VIEWERS.
  uint32_t audience_number;
  uint32_t reserved;
} throng_call_options;

typedef struct throng_channel_options {
  uint32_t struct_size;
  uint32_t unreliable;
  double share;  ///< Of the budget. 0: a tenth.
} throng_channel_options;

typedef struct throng_field_options {
  uint32_t struct_size;
  uint32_t container;  ///< THRONG_SINGLE, THRONG_OPTIONAL or THRONG_ARRAY.
  uint32_t max_items;  ///< 0: 1,024.
  throng_key structure;
  uint32_t codec;      ///< THRONG_CODEC_*. In a container, that of each item.
  uint32_t bits;       ///< 0: 16 for an angle, 12 for a rotation.
  uint32_t max_bytes;  ///< 0: 255.
  uint32_t audience;   ///< THRONG_AUDIENCE_*. This and the next two are only for a class.
  uint32_t audience_number;
  uint32_t notify;  ///< THRONG_NOTIFY_*.
  int64_t range_min;
  int64_t range_max;
  double min;
  double max;
  double precision;  ///< 0: 0.01.
  const char* custom_name;
} throng_field_options;

throng_status throng_schema_create(const char* game, throng_schema** schema);
/// Clients and servers keep a copy. Every function that frees takes null too.
void throng_schema_free(throng_schema* schema);

/// Each of these declares a record: a struct of the game's, of `size` bytes, that then gets fields.
throng_status throng_schema_add_class(throng_schema* schema, const char* name, uint64_t size,
                                      const throng_class_options* options, throng_key* key);
throng_status throng_schema_add_call(throng_schema* schema, const char* name, uint64_t size,
                                     const throng_call_options* options, throng_key* key);
throng_status throng_schema_add_input(throng_schema* schema, const char* name, uint64_t size,
                                      throng_key* key);
/// Limits a call or an input to a class and those that extend it; use it again to allow another.
/// The server drops a client's call on any other.
throng_status throng_schema_set_call_on(throng_schema* schema, throng_key call,
                                        throng_key class_key);
/// The server drops a client's call or input that has an infinity or a NaN in its arguments.
throng_status throng_schema_set_call_finite(throng_schema* schema, throng_key call);
/// Lets any player who is sent the actor make the call, and not only its owner.
throng_status throng_schema_set_call_from_viewers(throng_schema* schema, throng_key call);
/// For use in a field. Its name has 1 to 64 bytes too, but stands only in error texts.
throng_status throng_schema_add_struct(throng_schema* schema, const char* name, uint64_t size,
                                       throng_key* key);
/// A value of a THRONG_TYPE_* at `offset` in the record. `key` may be null. A record gets no more
/// fields once it has defaults or an archetype, is extended, or is the type of a field.
throng_status throng_schema_add_field(throng_schema* schema, throng_key record, const char* name,
                                      uint32_t type, uint64_t offset,
                                      const throng_field_options* options, throng_key* key);
/// In place of zeros, and of the identity for a quaternion. Before the record is put to other use.
throng_status throng_schema_set_defaults(throng_schema* schema, throng_key record,
                                         const void* value, uint64_t size);
/// A preset of a class. A spawn that names it sends only what differs.
throng_status throng_schema_add_archetype(throng_schema* schema, throng_key class_key,
                                          const char* name, const void* value, uint64_t size,
                                          throng_key* key);
throng_status throng_schema_add_channel(throng_schema* schema, const char* name,
                                        const throng_channel_options* options, throng_key* key);

// Events.

/// Each kind, with the members of throng_event that it sets besides `tick`, `player`, `actor`,
/// their values and `class_key`. More kinds may be added: skip those that you do not know.
enum {
  /// Server. `seat`, `first_player`, `address`, `text` (the name), `data` (the options),
  /// `game_version`, `code` (1 if it replaces a session), and from a ticket `user_id` and
  /// `user_data`. Approved when the tick ends, unless refused or held.
  THRONG_EVENT_LOGIN_REQUESTED = 1,
  THRONG_EVENT_JOINED = 2,            ///< `seat`; on the server the texts above but `address`.
  THRONG_EVENT_REJOINED = 3,          ///< `seat`.
  THRONG_EVENT_LEFT = 4,              ///< `seat`, `code` (THRONG_CLOSE_*), `text`.
  THRONG_EVENT_MESSAGE = 5,           ///< `key` (the channel), `data`.
  THRONG_EVENT_CALL = 6,              ///< `key` (the call or input), `data` (its struct).
  THRONG_EVENT_SPAWN_REJECTED = 7,    ///< Server. `text`.
  THRONG_EVENT_LOAD_LEVEL = 8,        ///< Client, as are all up to 26. `text`.
  THRONG_EVENT_SPAWNED = 9,           ///< `key` (the archetype), `placed_key`, `prediction`.
  THRONG_EVENT_UPDATED = 10,          ///< Only with `report_updates`.
  THRONG_EVENT_CHANGED = 11,          ///< `key` (the field).
  THRONG_EVENT_ITEM_ADDED = 12,       ///< `key` (the field), `index`.
  THRONG_EVENT_ITEM_CHANGED = 13,     ///< `key`, `index`, `previous_index`.
  THRONG_EVENT_ITEM_REMOVED = 14,     ///< `key`, `previous_index`.
  THRONG_EVENT_SUBOBJECT_ADDED = 15,  ///< `parent`.
  THRONG_EVENT_SUBOBJECT_REMOVED = 16,
  THRONG_EVENT_OWNER_CHANGED = 17,  ///< `code` (its ownership), `seat`.
  THRONG_EVENT_ATTACHED = 18,       ///< `parent`, which is none after a detachment.
  THRONG_EVENT_PAUSED = 19,         ///< `code`: 1, or 0 when updates resume.
  THRONG_EVENT_WHOLE = 20,          ///< The actor and all that depend on it have spawned.
  THRONG_EVENT_PLACED_GONE = 21,    ///< `placed_key`.
  THRONG_EVENT_DESPAWNED = 22,      ///< `code` (THRONG_DESPAWN_*).
  THRONG_EVENT_VIEW_COMPLETE = 23,  ///< All that was relevant on joining has spawned.
  THRONG_EVENT_REDIRECTED = 24,     ///< `address`.
  THRONG_EVENT_DISCONNECTED = 25,   ///< `code` (THRONG_CLOSE_*), `text`.
  THRONG_EVENT_PLACED_BACK = 26,    ///< `placed_key`.
  THRONG_EVENT_LINK_LOST = 27,      ///< Both sides, as is the next. `seat`.
  THRONG_EVENT_LINK_RESUMED = 28,   ///< `seat`.
  THRONG_EVENT_LIFETIME_ENDED = 29  ///< Server.
};

/// More may be added to these two lists.
enum {
  THRONG_CLOSE_LEFT = 1,
  THRONG_CLOSE_KICKED = 2,
  THRONG_CLOSE_TIMED_OUT = 3,
  THRONG_CLOSE_SERVER_STOPPED = 4,
  THRONG_CLOSE_SERVER_FULL = 5,
  THRONG_CLOSE_LOGIN_REFUSED = 6,
  THRONG_CLOSE_JOIN_REFUSED = 7,
  THRONG_CLOSE_WRONG_GAME = 8,
  THRONG_CLOSE_CLIENT_OUTDATED = 9,
  THRONG_CLOSE_SERVER_OUTDATED = 10,
  THRONG_CLOSE_SCHEMA_MISMATCH = 11,
  THRONG_CLOSE_TICKET_REQUIRED = 12,
  THRONG_CLOSE_TICKET_INVALID = 13,
  THRONG_CLOSE_TICKET_EXPIRED = 14,
  THRONG_CLOSE_TICKET_USED = 15,
  THRONG_CLOSE_REPLACED = 16,
  THRONG_CLOSE_REDIRECTED = 17,
  THRONG_CLOSE_BACKLOG = 18,
  THRONG_CLOSE_PROTOCOL_ERROR = 19,
  THRONG_CLOSE_UNREACHABLE = 20,
  THRONG_CLOSE_SERVER_RESTARTED = 21
};
enum {
  THRONG_DESPAWN_DESTROYED = 0,
  THRONG_DESPAWN_OUT_OF_VIEW = 1,
  THRONG_DESPAWN_TRAVEL = 2,
  THRONG_DESPAWN_TORN_OFF = 3,
  THRONG_DESPAWN_DISCONNECTED = 4,
  THRONG_DESPAWN_REJECTED = 5
};

/// What an actor is to this client's players, or on the server to its owner.
enum { THRONG_UNOWNED = 0, THRONG_OWNED = 1, THRONG_POSSESSED = 2 };

/// What its kind does not set is zero, or an empty text.
typedef struct throng_event {
  uint32_t struct_size;
  uint32_t kind;
  uint64_t tick;
  throng_player player;
  throng_actor actor;
  throng_key class_key;   ///< Of `actor`.
  uint64_t player_value;  ///< The user values of the two, on this side.
  uint64_t actor_value;
  throng_key key;
  uint32_t code;
  const void* data;  ///< Aligned for any struct.
  uint64_t data_size;
  throng_bytes text;
  uint32_t seat;
  throng_actor parent;
  uint32_t index;
  uint32_t previous_index;
  uint64_t placed_key;
  throng_player first_player;
  throng_bytes address;
  throng_bytes user_id;
  throng_bytes user_data;
  uint32_t game_version;
  uint32_t prediction;
} throng_event;

// What both sides report.

typedef struct throng_actor_info {
  uint32_t struct_size;
  throng_key class_key;
  uint64_t user_value;
  throng_player owner;    ///< Server.
  throng_actor parent;    ///< What it is attached to.
  uint32_t ownership;     ///< THRONG_UNOWNED, THRONG_OWNED or THRONG_POSSESSED.
  uint32_t paused;        ///< Client.
  uint32_t has_position;  ///< It has one, and all that it is attached to are here.
  throng_vec3 world_position;
  uint32_t reserved;
  throng_actor owner_actor;  ///< Server, as are all below.
  uint32_t team;
  uint32_t group;
  uint32_t space;
  throng_lasting_id lasting_id;
} throng_actor_info;

/// Of one connection. Counts are totals, and bytes are UDP payload.
typedef struct throng_connection_stats {
  uint32_t struct_size;
  uint32_t bytes_per_second;  ///< What may be sent now.
  double round_trip_seconds;
  double jitter_seconds;
  double loss_ratio;
  uint64_t queued_bytes;
  uint64_t datagrams_sent;
  uint64_t bytes_sent;
  uint64_t datagrams_received;
  uint64_t bytes_received;
  uint64_t datagrams_dropped;
  uint64_t unreliable_dropped;
  uint64_t clamped_values;
} throng_connection_stats;

// Tickets, for a game's backend. Each writes a text and its 0, if `capacity` allows.

enum { THRONG_TICKET_BYTES = 1024 };  ///< Room enough for any key or ticket.

typedef struct throng_claims {
  uint32_t struct_size;
  uint32_t reserved;
  throng_bytes user_id;
  throng_bytes server_id;
  throng_bytes user_data;
  int64_t expires_at;  ///< In seconds since 1970 began.
} throng_claims;

throng_status throng_ticket_key_generate(char* key, uint64_t capacity);
throng_status throng_ticket_mint(const char* key, const throng_claims* claims, char* ticket,
                                 uint64_t capacity);

// A game's own transport: two queues of datagrams, for one client or server. The game numbers its
// peers, and their address is "peer#NUMBER". Any thread may push and pull at any time.

enum { THRONG_DATAGRAM_BYTES = 1024 };  ///< None is longer.

/// Each queue holds `capacity` datagrams; 0 stands for 4,096. Further ones are lost.
throng_status throng_transport_create(uint32_t capacity, throng_transport** transport);
void throng_transport_free(throng_transport* transport);
/// Hands over a datagram that came from `peer`.
throng_status throng_transport_push(throng_transport* transport, uint64_t peer, const void* data,
                                    uint64_t size);
/// Takes the next datagram that is to go to a peer, or gives THRONG_NOTHING.
throng_status throng_transport_pull(throng_transport* transport, uint64_t* peer, void* data,
                                    uint64_t capacity, uint64_t* size);

// The client.

typedef struct throng_client_options {
  uint32_t struct_size;
  uint32_t game_version;
  uint32_t bytes_per_second;  ///< 0: the server's budget.
  uint32_t manual_join;       ///< Wait for throng_client_join() after each level is named.
  uint32_t ignore_redirects;
  uint32_t report_updates;
  uint32_t max_updates_per_frame;  ///< 0: no limit.
  uint32_t no_keeper_thread;
  uint64_t inbox_bytes;            ///< 0: 16 MiB.
  double connect_timeout_seconds;  ///< 0: ten.
  throng_transport* transport;
} throng_client_options;

typedef struct throng_login {
  uint32_t struct_size;
  uint32_t reserved;
  const char* name;
  throng_bytes options;
  const char* ticket;  ///< Only for throng_client_connect().
} throng_login;

enum {
  THRONG_STATE_DISCONNECTED = 0,
  THRONG_STATE_CONNECTING = 1,
  THRONG_STATE_LOADING = 2,
  THRONG_STATE_PLAYING = 3,
  THRONG_STATE_CLOSING = 4
};

typedef struct throng_client_info {
  uint32_t struct_size;
  uint32_t state;      ///< THRONG_STATE_*.
  double server_time;  ///< In ticks.
  uint32_t tick_rate;
  uint32_t reserved;
  double interpolated_time;  ///< The tick at which an actor that is sent in every tick is shown.
} throng_client_info;

/// How far one seat's inputs have come.
typedef struct throng_input_progress {
  uint32_t struct_size;
  throng_actor actor;  ///< What they steer, or none.
  uint64_t sent;       ///< The number of the last one sent.
  uint64_t applied;    ///< The last one that the actor's fields, as they are here, include.
  double phase;        ///< From 0 to 1: the time since the last was due, in ticks.
  uint32_t due;        ///< It is time for the next.
  uint32_t reserved;
} throng_input_progress;

/// It never grows.
typedef struct throng_drawn {
  throng_actor actor;
  throng_key class_key;
  throng_pose pose;
} throng_drawn;

/// A worse network, in each direction.
typedef struct throng_faults {
  uint32_t struct_size;
  uint32_t bytes_per_second;  ///< 0: no limit.
  double loss_ratio;
  double duplicate_ratio;
  double reorder_ratio;
  double delay_seconds;
  double jitter_seconds;
} throng_faults;

throng_status throng_client_create(const throng_schema* schema,
                                   const throng_client_options* options, throng_client** client);
void throng_client_free(throng_client* client);
/// `address` is "HOST:PORT" or "peer#NUMBER". It may wait while a host's name is looked up.
throng_status throng_client_connect(throng_client* client, const char* address,
                                    const throng_login* login);
/// Here and below, a text that gives a reason may be null.
throng_status throng_client_disconnect(throng_client* client, const char* text);
/// In each frame: update, then poll until THRONG_NOTHING.
throng_status throng_client_update(throng_client* client);
throng_status throng_client_poll(throng_client* client, throng_event* event);
throng_status throng_client_flush(throng_client* client);
throng_status throng_client_join(throng_client* client);
throng_status throng_client_add_player(throng_client* client, const throng_login* login,
                                       uint32_t* seat);
throng_status throng_client_remove_player(throng_client* client, uint32_t seat);
throng_status throng_client_set_bytes_per_second(throng_client* client, uint32_t bytes_per_second);
throng_status throng_client_set_faults(throng_client* client, const throng_faults* faults);

/// `key` is a field, or a class for all its fields, and `size` is exactly that of its C type.
/// The actor's class must have the field, or be or extend the class.
throng_status throng_client_get(throng_client* client, throng_actor actor, throng_key key,
                                void* value, uint64_t size);
/// The same for the actor of the event last polled, even if that is its despawn.
throng_status throng_client_get_current(throng_client* client, throng_key key, void* value,
                                        uint64_t size);
/// The same as it was before the update, for an event that tells of a change.
throng_status throng_client_get_previous(throng_client* client, throng_key key, void* value,
                                         uint64_t size);
/// An array of throng_actor: all that are here, or those that are or extend `class_key`.
throng_status throng_client_get_actors(throng_client* client, throng_key class_key,
                                       throng_array* actors);
/// An array of throng_actor, in the order in which they were added.
throng_status throng_client_get_subobjects(throng_client* client, throng_actor actor,
                                           throng_array* subobjects);
throng_status throng_client_get_actor_info(throng_client* client, throng_actor actor,
                                           throng_actor_info* info);
throng_status throng_client_get_possessed(throng_client* client, uint32_t seat,
                                          throng_actor* actor);
throng_status throng_client_get_asset_name(throng_client* client, uint32_t asset,
                                           throng_bytes* name);
throng_status throng_client_get_info(throng_client* client, throng_client_info* info);
throng_status throng_client_get_stats(throng_client* client, throng_connection_stats* stats);

throng_status throng_client_call(throng_client* client, throng_actor actor, throng_key call,
                                 const void* arguments, uint64_t size);
/// The same for a call from viewers, which the player in `seat` makes.
throng_status throng_client_call_as(throng_client* client, uint32_t seat, throng_actor actor,
                                    throng_key call, const void* arguments, uint64_t size);
throng_status throng_client_send(throng_client* client, throng_key channel, const void* data,
                                 uint64_t size);
throng_status throng_client_place(throng_client* client, uint64_t placed_key, throng_key class_key,
                                  const void* value, uint64_t size);
throng_status throng_client_set_actor_value(throng_client* client, throng_actor actor,
                                            uint64_t value);
/// Keeps back the actor's updates and calls, or with 0 releases them.
throng_status throng_client_set_held(throng_client* client, throng_actor actor, uint32_t held);
throng_status throng_client_reject(throng_client* client, throng_actor actor, const char* text);

/// Like throng_client_get(), with positions, angles and rotations as they are to be drawn.
throng_status throng_client_get_interpolated(throng_client* client, throng_actor actor,
                                             throng_key key, void* value, uint64_t size);
/// The same in the world's frame, or THRONG_NOTHING. `shown_at` may be null. It gets the server's
/// tick at which the actor is shown, or 0 if that is not interpolated.
throng_status throng_client_get_interpolated_pose(throng_client* client, throng_actor actor,
                                                  throng_pose* pose, double* shown_at);
throng_status throng_client_get_input_progress(throng_client* client, uint32_t seat,
                                               throng_input_progress* progress);
/// Rounds `value` to what the server will get. Gives THRONG_QUEUE_FULL while no input is due. One
/// that is too large or unsupported still uses up its turn.
/// This and the next neither change nor compare a text, an array or an optional.
throng_status throng_client_send_input(throng_client* client, uint32_t seat, throng_key input,
                                       void* value, uint64_t size);
/// Gives `predicted` each of the actor's fields from which it differs by more than quantizing
/// explains. `corrected` says whether there was one.
throng_status throng_client_reconcile(throng_client* client, throng_actor actor, throng_key key,
                                      void* predicted, uint64_t size, uint32_t* corrected);
/// Says where the game has predicted an actor that it possesses, before and after the last input,
/// so that what is attached to it is drawn with it. Call it after each input and each reconciling.
/// After a correction, `ease_seconds` above 0 spreads the jump over that time.
throng_status throng_client_show_prediction(throng_client* client, throng_actor actor,
                                            throng_key key, const void* previous,
                                            const void* current, uint64_t size,
                                            double ease_seconds);
/// Where to draw such an actor, or any other. THRONG_NOTHING if it has no pose.
throng_status throng_client_get_predicted_pose(throng_client* client, throng_actor actor,
                                               throng_pose* pose);
/// An array of throng_drawn: the same for every actor that has a pose, or those of `class_key`.
throng_status throng_client_get_poses(throng_client* client, throng_key class_key,
                                      throng_array* poses);
/// A new number, for the server to give as throng_spawn_options.prediction.
throng_status throng_client_predict_spawn(throng_client* client, uint32_t* prediction);
/// The actor that confirms it. THRONG_NOTHING while there is no answer; THRONG_GONE once it is
/// refused, has had no answer for two seconds, or its actor has despawned.
throng_status throng_client_get_predicted_spawn(throng_client* client, uint32_t prediction,
                                                throng_actor* actor);

// The server. A library that was built for clients alone has none of this.

typedef struct throng_server_options {
  uint32_t struct_size;
  uint32_t handle_signals;  ///< Shut down on SIGINT and SIGTERM, and reload on SIGHUP.
  const char* settings;     ///< TOML, as docs/config.md describes it.
  /// Of `const char*`, laid over `settings`: --config, --listen, --admin, --record and --set.
  throng_array arguments;
  throng_array ticket_keys;  ///< Of `const char*`, in place of a file of keys.
  throng_transport* transport;
} throng_server_options;

typedef struct throng_spawn_options {
  uint32_t struct_size;
  uint32_t temporary;
  throng_player owner;
  uint64_t user_value;
  uint64_t placed_key;  ///< Not 0: clients have it from their level.
  /// A subobject takes only these three: the actor or subobject that it hangs on, and who has it.
  throng_actor parent;
  uint32_t audience;
  uint32_t audience_number;
  uint32_t reserved;
  uint32_t space;
  uint32_t prediction;
  uint32_t outlives_owner;
  uint32_t lasting;
  double lifetime_seconds;
} throng_spawn_options;

/// A sphere of `radius` round `from`, or with `is_ray` the line from there to `to`.
typedef struct throng_search {
  uint32_t struct_size;
  uint32_t is_ray;
  throng_vec3 from;
  throng_vec3 to;
  double radius;
  throng_key class_key;  ///< 0: any class.
  uint32_t space;
  throng_player as_seen_by;  ///< Searches their screen, in place of `space`.
} throng_search;

/// It never grows.
typedef struct throng_found {
  throng_actor actor;
  throng_vec3 position;
  double distance;  ///< From the sphere's centre, or along the ray.
} throng_found;

typedef struct throng_restored {
  uint32_t struct_size;
  uint32_t reserved;
  throng_array actors;    ///< Of throng_actor.
  throng_array problems;  ///< Of throng_bytes.
  throng_bytes rest;
} throng_restored;

/// What throng_server_get_related() lists.
enum { THRONG_CHILDREN = 0, THRONG_SUBOBJECTS = 1, THRONG_OWNED_ACTORS = 2 };

typedef struct throng_viewpoint {
  uint32_t struct_size;
  throng_actor actor;  ///< If set, `position` is an offset from it.
  throng_vec3 position;
  throng_vec3 direction;
  float cone_degrees;
  float cone_scale;  ///< 0: one.
} throng_viewpoint;

enum { THRONG_BY_POLICY = 0, THRONG_SHOWN = 1, THRONG_HIDDEN = 2 };

typedef struct throng_player_info {
  uint32_t struct_size;
  throng_actor possessed;
  uint64_t user_value;
  uint32_t team;
  uint32_t space;
  throng_bytes user_id;
} throng_player_info;

typedef struct throng_server_info {
  uint32_t struct_size;
  uint32_t tick_rate;
  uint64_t tick;
  throng_bytes address;       ///< With the port that it got.
  double seconds_until_stop;  ///< Negative until a shutdown begins.
  uint32_t has_store;         ///< The rest is zero without one.
  uint32_t store_is_new;
  uint64_t saved_tick;
  throng_bytes store_failure;
} throng_server_info;

typedef struct throng_server_stats {
  uint32_t struct_size;
  uint32_t connections;
  uint32_t players;
  uint32_t actors;
  double tick_seconds;  ///< The work of the last one.
  uint64_t skipped_ticks;
  uint64_t datagrams_sent;
  uint64_t bytes_sent;
  uint64_t datagrams_received;
  uint64_t bytes_received;
  uint64_t datagrams_dropped;
  uint64_t unreliable_dropped;
  uint64_t clamped_values;
  uint64_t waiting_players;
} throng_server_stats;

throng_status throng_server_create(const throng_schema* schema,
                                   const throng_server_options* options, throng_server** server);
void throng_server_free(throng_server* server);
/// THRONG_OK opens a tick: poll, play and end it. Unless `wait`, it may give THRONG_NOTHING.
throng_status throng_server_begin_tick(throng_server* server, uint32_t wait);
throng_status throng_server_poll(throng_server* server, throng_event* event);
throng_status throng_server_end_tick(throng_server* server);
/// Go on ticking until THRONG_STOPPED. Safe from any thread.
throng_status throng_server_shut_down(throng_server* server);
throng_status throng_server_get_info(throng_server* server, throng_server_info* info);
/// Adds up every connection: call it now and then.
throng_status throng_server_get_stats(throng_server* server, throng_server_stats* stats);
/// `keep` is an array of `count`.
throng_status throng_server_travel(throng_server* server, const char* level,
                                   const throng_actor* keep, uint64_t count);
throng_status throng_server_local_client(throng_server* server,
                                         const throng_client_options* options,
                                         const throng_login* login, throng_client** client);
throng_status throng_server_set_ticket_keys(throng_server* server, const char* const* keys,
                                            uint64_t count);
throng_status throng_server_asset(throng_server* server, const char* name, uint32_t* asset);

/// `key` is a class or an archetype. With a null `value` and size 0, it has their values. A
/// placed actor that the store has as destroyed gives THRONG_NOTHING.
throng_status throng_server_spawn(throng_server* server, throng_key key, const void* value,
                                  uint64_t size, const throng_spawn_options* options,
                                  throng_actor* actor);
/// The same for a `placed_key` whose actor has been destroyed.
throng_status throng_server_place_again(throng_server* server, throng_key key, const void* value,
                                        uint64_t size, const throng_spawn_options* options,
                                        throng_actor* actor);
/// These five take subobjects too. Keys and sizes are as for throng_client_get().
throng_status throng_server_destroy_actor(throng_server* server, throng_actor actor);
throng_status throng_server_get(throng_server* server, throng_actor actor, throng_key key,
                                void* value, uint64_t size);
throng_status throng_server_set(throng_server* server, throng_actor actor, throng_key key,
                                const void* value, uint64_t size);
throng_status throng_server_call(throng_server* server, throng_actor actor, throng_key call,
                                 const void* arguments, uint64_t size);
throng_status throng_server_get_actor_info(throng_server* server, throng_actor actor,
                                           throng_actor_info* info);
throng_status throng_server_broadcast(throng_server* server, throng_key call, const void* arguments,
                                      uint64_t size);
throng_status throng_server_set_lifetime(throng_server* server, throng_actor actor, double seconds);
throng_status throng_server_refuse_spawn(throng_server* server, throng_player player,
                                         uint32_t prediction);
throng_status throng_server_tear_off(throng_server* server, throng_actor actor);
throng_status throng_server_force_update(throng_server* server, throng_actor actor);
throng_status throng_server_teleport(throng_server* server, throng_actor actor);
/// Where the player saw the actor at `shown_at`, or with 0 when they made the input last polled.
/// Gives THRONG_NOTHING if they did not have it then.
throng_status throng_server_rewind(throng_server* server, throng_actor actor, throng_player player,
                                   double shown_at, throng_pose* pose);
/// With no parent, it detaches.
throng_status throng_server_attach(throng_server* server, throng_actor actor, throng_actor parent);
throng_status throng_server_set_owner(throng_server* server, throng_actor actor,
                                      throng_player player);
throng_status throng_server_set_owner_actor(throng_server* server, throng_actor actor,
                                            throng_actor owner);
throng_status throng_server_set_actor_value(throng_server* server, throng_actor actor,
                                            uint64_t value);
throng_status throng_server_set_actor_team(throng_server* server, throng_actor actor,
                                           uint32_t team);
throng_status throng_server_set_member(throng_server* server, throng_actor actor,
                                       throng_player player, uint32_t member, uint32_t number);
throng_status throng_server_set_switch(throng_server* server, throng_actor actor, uint32_t on,
                                       uint32_t number);

/// These three give an array of throng_actor. A `class_key` of 0 stands for any class.
throng_status throng_server_get_actors(throng_server* server, throng_key class_key,
                                       throng_array* actors);
throng_status throng_server_get_related(throng_server* server, throng_actor actor,
                                        uint32_t relation, throng_array* actors);
throng_status throng_server_get_owned(throng_server* server, throng_player player,
                                      throng_array* actors);
/// An array of throng_player.
throng_status throng_server_get_players(throng_server* server, throng_array* players);
/// An array of throng_found, the nearest first.
throng_status throng_server_search(throng_server* server, const throng_search* search,
                                   throng_array* found);

/// `actors` is an array of `count`. With `destroy`, all that is saved is then destroyed.
throng_status throng_server_save(throng_server* server, const throng_actor* actors, uint64_t count,
                                 uint32_t destroy, throng_bytes* saved);
throng_status throng_server_restore(throng_server* server, const void* saved, uint64_t size,
                                    throng_player owner, throng_restored* restored);
/// THRONG_NOTHING unless the actor is here.
throng_status throng_server_find(throng_server* server, throng_lasting_id id, throng_actor* actor);
throng_status throng_server_set_user_id(throng_server* server, throng_player player,
                                        throng_bytes id);
/// `tick` gets the `saved_tick` to wait for.
throng_status throng_server_save_soon(throng_server* server, uint64_t* tick);

/// TOML with [nodes.NAME] and [classes.NAME], in place of all that there are.
throng_status throng_server_set_policy(throng_server* server, const char* policy);
throng_status throng_server_set_actor_space(throng_server* server, throng_actor actor,
                                            uint32_t space);
throng_status throng_server_set_player_space(throng_server* server, throng_player player,
                                             uint32_t space);
throng_status throng_server_set_actor_group(throng_server* server, throng_actor actor,
                                            uint32_t group);
throng_status throng_server_set_player_groups(throng_server* server, throng_player player,
                                              const uint32_t* groups, uint64_t count);
throng_status throng_server_set_dependency(throng_server* server, throng_actor actor,
                                           throng_actor parent);
/// For these two, 0 restores the class's own.
throng_status throng_server_set_cull_distance(throng_server* server, throng_actor actor,
                                              double distance);
throng_status throng_server_set_priority(throng_server* server, throng_actor actor,
                                         double priority);
/// THRONG_BY_POLICY, THRONG_SHOWN or THRONG_HIDDEN.
throng_status throng_server_set_visibility(throng_server* server, throng_actor actor,
                                           throng_player player, uint32_t visibility);
throng_status throng_server_set_paused(throng_server* server, throng_actor actor,
                                       throng_player player, uint32_t paused);
/// Up to 16, in place of the possessed actor, or for a player who has none. 0 of them undo it.
throng_status throng_server_set_viewpoints(throng_server* server, throng_player player,
                                           const throng_viewpoint* viewpoints, uint64_t count);
throng_status throng_server_spectate(throng_server* server, throng_player player,
                                     throng_player target);

throng_status throng_server_hold(throng_server* server, throng_player player);
/// With `server.max_waiting`, THRONG_QUEUE_FULL while no seat is free.
throng_status throng_server_approve(throng_server* server, throng_player player);
throng_status throng_server_refuse(throng_server* server, throng_player player, const char* text);
throng_status throng_server_kick(throng_server* server, throng_player player, const char* text);
/// `address` is no host's name, unless it is a ws:// or wss:// URL. `ticket` may be null.
throng_status throng_server_redirect(throng_server* server, throng_player player,
                                     const char* address, const char* ticket);
throng_status throng_server_possess(throng_server* server, throng_player player,
                                    throng_actor actor);
throng_status throng_server_set_player_value(throng_server* server, throng_player player,
                                             uint64_t value);
throng_status throng_server_set_player_team(throng_server* server, throng_player player,
                                            uint32_t team);
throng_status throng_server_send(throng_server* server, throng_player player, throng_key channel,
                                 const void* data, uint64_t size);
throng_status throng_server_get_player_info(throng_server* server, throng_player player,
                                            throng_player_info* info);
throng_status throng_server_get_player_stats(throng_server* server, throng_player player,
                                             throng_connection_stats* stats);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming, readability-enum-initial-value)

#endif
