// The functions of throng.h.
using System;
using System.Runtime.InteropServices;

namespace Throng
{
    internal static unsafe class Native
    {
        private const string Library = "throng_c";
        private const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

        [DllImport(Library)]
        internal static extern IntPtr throng_last_error();
        [DllImport(Library)]
        internal static extern IntPtr throng_version();
        [DllImport(Library)]
        internal static extern Status throng_schema_create([MarshalAs(Utf8)] string? game,
            out SchemaHandle schema);
        [DllImport(Library)]
        internal static extern void throng_schema_free(IntPtr schema);
        [DllImport(Library)]
        internal static extern Status throng_schema_add_class(SchemaHandle schema,
            [MarshalAs(Utf8)] string? name, ulong size, ClassOptions* options, uint* key);
        [DllImport(Library)]
        internal static extern Status throng_schema_add_call(SchemaHandle schema,
            [MarshalAs(Utf8)] string? name, ulong size, CallOptions* options, uint* key);
        [DllImport(Library)]
        internal static extern Status throng_schema_add_input(SchemaHandle schema,
            [MarshalAs(Utf8)] string? name, ulong size, uint* key);
        [DllImport(Library)]
        internal static extern Status throng_schema_set_call_on(SchemaHandle schema, uint call,
            uint classKey);
        [DllImport(Library)]
        internal static extern Status throng_schema_set_call_finite(SchemaHandle schema,
            uint call);
        [DllImport(Library)]
        internal static extern Status throng_schema_set_call_from_viewers(SchemaHandle schema,
            uint call);
        [DllImport(Library)]
        internal static extern Status throng_schema_add_struct(SchemaHandle schema,
            [MarshalAs(Utf8)] string? name, ulong size, uint* key);
        [DllImport(Library)]
        internal static extern Status throng_schema_add_field(SchemaHandle schema, uint record,
            [MarshalAs(Utf8)] string? name, uint type, ulong offset, FieldOptions* options,
            uint* key);
        [DllImport(Library)]
        internal static extern Status throng_schema_set_defaults(SchemaHandle schema, uint record,
            void* value, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_schema_add_archetype(SchemaHandle schema,
            uint classKey, [MarshalAs(Utf8)] string? name, void* value, ulong size, uint* key);
        [DllImport(Library)]
        internal static extern Status throng_schema_add_channel(SchemaHandle schema,
            [MarshalAs(Utf8)] string? name, ChannelOptions* options, uint* key);
        [DllImport(Library)]
        internal static extern Status throng_ticket_key_generate(byte* key, ulong capacity);
        [DllImport(Library)]
        internal static extern Status throng_ticket_mint([MarshalAs(Utf8)] string? key,
            RawClaims* claims, byte* ticket, ulong capacity);
        [DllImport(Library)]
        internal static extern Status throng_transport_create(uint capacity,
            out TransportHandle transport);
        [DllImport(Library)]
        internal static extern void throng_transport_free(IntPtr transport);
        [DllImport(Library)]
        internal static extern Status throng_transport_push(TransportHandle transport, ulong peer,
            void* data, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_transport_pull(TransportHandle transport, ulong* peer,
            void* data, ulong capacity, ulong* size);
        [DllImport(Library)]
        internal static extern Status throng_client_create(SchemaHandle schema,
            ClientOptions* options, out ClientHandle client);
        [DllImport(Library)]
        internal static extern void throng_client_free(IntPtr client);
        [DllImport(Library)]
        internal static extern Status throng_client_connect(ClientHandle client,
            [MarshalAs(Utf8)] string? address, RawLogin* login);
        [DllImport(Library)]
        internal static extern Status throng_client_disconnect(ClientHandle client,
            [MarshalAs(Utf8)] string? text);
        [DllImport(Library)]
        internal static extern Status throng_client_update(ClientHandle client);
        [DllImport(Library)]
        internal static extern Status throng_client_poll(ClientHandle client, Event* @event);
        [DllImport(Library)]
        internal static extern Status throng_client_flush(ClientHandle client);
        [DllImport(Library)]
        internal static extern Status throng_client_join(ClientHandle client);
        [DllImport(Library)]
        internal static extern Status throng_client_add_player(ClientHandle client,
            RawLogin* login, uint* seat);
        [DllImport(Library)]
        internal static extern Status throng_client_remove_player(ClientHandle client, uint seat);
        [DllImport(Library)]
        internal static extern Status throng_client_set_bytes_per_second(ClientHandle client,
            uint bytesPerSecond);
        [DllImport(Library)]
        internal static extern Status throng_client_set_faults(ClientHandle client,
            Faults* faults);
        [DllImport(Library)]
        internal static extern Status throng_client_get(ClientHandle client, Actor actor, uint key,
            void* value, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_client_get_current(ClientHandle client, uint key,
            void* value, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_client_get_previous(ClientHandle client, uint key,
            void* value, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_client_get_actors(ClientHandle client, uint classKey,
            RawItems* actors);
        [DllImport(Library)]
        internal static extern Status throng_client_get_subobjects(ClientHandle client,
            Actor actor, RawItems* subobjects);
        [DllImport(Library)]
        internal static extern Status throng_client_get_actor_info(ClientHandle client,
            Actor actor, ActorInfo* info);
        [DllImport(Library)]
        internal static extern Status throng_client_get_possessed(ClientHandle client, uint seat,
            Actor* actor);
        [DllImport(Library)]
        internal static extern Status throng_client_get_asset_name(ClientHandle client, uint asset,
            Bytes* name);
        [DllImport(Library)]
        internal static extern Status throng_client_get_info(ClientHandle client,
            ClientInfo* info);
        [DllImport(Library)]
        internal static extern Status throng_client_get_stats(ClientHandle client,
            ConnectionStats* stats);
        [DllImport(Library)]
        internal static extern Status throng_client_call(ClientHandle client, Actor actor,
            uint call, void* arguments, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_client_call_as(ClientHandle client, uint seat,
            Actor actor, uint call, void* arguments, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_client_send(ClientHandle client, uint channel,
            void* data, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_client_place(ClientHandle client, ulong placedKey,
            uint classKey, void* value, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_client_set_actor_value(ClientHandle client,
            Actor actor, ulong value);
        [DllImport(Library)]
        internal static extern Status throng_client_set_held(ClientHandle client, Actor actor,
            uint held);
        [DllImport(Library)]
        internal static extern Status throng_client_reject(ClientHandle client, Actor actor,
            [MarshalAs(Utf8)] string? text);
        [DllImport(Library)]
        internal static extern Status throng_client_get_interpolated(ClientHandle client,
            Actor actor, uint key, void* value, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_client_get_interpolated_pose(ClientHandle client,
            Actor actor, Pose* pose, double* shownAt);
        [DllImport(Library)]
        internal static extern Status throng_client_get_input_progress(ClientHandle client,
            uint seat, InputProgress* progress);
        [DllImport(Library)]
        internal static extern Status throng_client_send_input(ClientHandle client, uint seat,
            uint input, void* value, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_client_reconcile(ClientHandle client, Actor actor,
            uint key, void* predicted, ulong size, uint* corrected);
        [DllImport(Library)]
        internal static extern Status throng_client_show_prediction(ClientHandle client,
            Actor actor, uint key, void* previous, void* current, ulong size, double easeSeconds);
        [DllImport(Library)]
        internal static extern Status throng_client_get_predicted_pose(ClientHandle client,
            Actor actor, Pose* pose);
        [DllImport(Library)]
        internal static extern Status throng_client_get_poses(ClientHandle client, uint classKey,
            RawItems* poses);
        [DllImport(Library)]
        internal static extern Status throng_client_predict_spawn(ClientHandle client,
            uint* prediction);
        [DllImport(Library)]
        internal static extern Status throng_client_get_predicted_spawn(ClientHandle client,
            uint prediction, Actor* actor);
        [DllImport(Library)]
        internal static extern Status throng_server_create(SchemaHandle schema,
            ServerOptions* options, out ServerHandle server);
        [DllImport(Library)]
        internal static extern void throng_server_free(IntPtr server);
        [DllImport(Library)]
        internal static extern Status throng_server_begin_tick(ServerHandle server, uint wait);
        [DllImport(Library)]
        internal static extern Status throng_server_poll(ServerHandle server, Event* @event);
        [DllImport(Library)]
        internal static extern Status throng_server_end_tick(ServerHandle server);
        [DllImport(Library)]
        internal static extern Status throng_server_shut_down(ServerHandle server);
        [DllImport(Library)]
        internal static extern Status throng_server_get_info(ServerHandle server,
            ServerInfo* info);
        [DllImport(Library)]
        internal static extern Status throng_server_get_stats(ServerHandle server,
            ServerStats* stats);
        [DllImport(Library)]
        internal static extern Status throng_server_travel(ServerHandle server,
            [MarshalAs(Utf8)] string? level, Actor* keep, ulong count);
        [DllImport(Library)]
        internal static extern Status throng_server_local_client(ServerHandle server,
            ClientOptions* options, RawLogin* login, out ClientHandle client);
        [DllImport(Library)]
        internal static extern Status throng_server_set_ticket_keys(ServerHandle server,
            IntPtr* keys, ulong count);
        [DllImport(Library)]
        internal static extern Status throng_server_asset(ServerHandle server,
            [MarshalAs(Utf8)] string? name, uint* asset);
        [DllImport(Library)]
        internal static extern Status throng_server_spawn(ServerHandle server, uint key,
            void* value, ulong size, SpawnOptions* options, Actor* actor);
        [DllImport(Library)]
        internal static extern Status throng_server_place_again(ServerHandle server, uint key,
            void* value, ulong size, SpawnOptions* options, Actor* actor);
        [DllImport(Library)]
        internal static extern Status throng_server_destroy_actor(ServerHandle server,
            Actor actor);
        [DllImport(Library)]
        internal static extern Status throng_server_get(ServerHandle server, Actor actor, uint key,
            void* value, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_server_set(ServerHandle server, Actor actor, uint key,
            void* value, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_server_call(ServerHandle server, Actor actor,
            uint call, void* arguments, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_server_get_actor_info(ServerHandle server,
            Actor actor, ActorInfo* info);
        [DllImport(Library)]
        internal static extern Status throng_server_broadcast(ServerHandle server, uint call,
            void* arguments, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_server_set_lifetime(ServerHandle server, Actor actor,
            double seconds);
        [DllImport(Library)]
        internal static extern Status throng_server_refuse_spawn(ServerHandle server,
            Player player, uint prediction);
        [DllImport(Library)]
        internal static extern Status throng_server_tear_off(ServerHandle server, Actor actor);
        [DllImport(Library)]
        internal static extern Status throng_server_force_update(ServerHandle server, Actor actor);
        [DllImport(Library)]
        internal static extern Status throng_server_teleport(ServerHandle server, Actor actor);
        [DllImport(Library)]
        internal static extern Status throng_server_rewind(ServerHandle server, Actor actor,
            Player player, double shownAt, Pose* pose);
        [DllImport(Library)]
        internal static extern Status throng_server_attach(ServerHandle server, Actor actor,
            Actor parent);
        [DllImport(Library)]
        internal static extern Status throng_server_set_owner(ServerHandle server, Actor actor,
            Player player);
        [DllImport(Library)]
        internal static extern Status throng_server_set_owner_actor(ServerHandle server,
            Actor actor, Actor owner);
        [DllImport(Library)]
        internal static extern Status throng_server_set_actor_value(ServerHandle server,
            Actor actor, ulong value);
        [DllImport(Library)]
        internal static extern Status throng_server_set_actor_team(ServerHandle server,
            Actor actor, uint team);
        [DllImport(Library)]
        internal static extern Status throng_server_set_member(ServerHandle server, Actor actor,
            Player player, uint member, uint number);
        [DllImport(Library)]
        internal static extern Status throng_server_set_switch(ServerHandle server, Actor actor,
            uint on, uint number);
        [DllImport(Library)]
        internal static extern Status throng_server_get_actors(ServerHandle server, uint classKey,
            RawItems* actors);
        [DllImport(Library)]
        internal static extern Status throng_server_get_related(ServerHandle server, Actor actor,
            uint relation, RawItems* actors);
        [DllImport(Library)]
        internal static extern Status throng_server_get_owned(ServerHandle server, Player player,
            RawItems* actors);
        [DllImport(Library)]
        internal static extern Status throng_server_get_players(ServerHandle server,
            RawItems* players);
        [DllImport(Library)]
        internal static extern Status throng_server_search(ServerHandle server, Search* search,
            RawItems* found);
        [DllImport(Library)]
        internal static extern Status throng_server_save(ServerHandle server, Actor* actors,
            ulong count, uint destroy, Bytes* saved);
        [DllImport(Library)]
        internal static extern Status throng_server_restore(ServerHandle server, void* saved,
            ulong size, Player owner, Restored* restored);
        [DllImport(Library)]
        internal static extern Status throng_server_find(ServerHandle server, LastingId id,
            Actor* actor);
        [DllImport(Library)]
        internal static extern Status throng_server_set_user_id(ServerHandle server, Player player,
            Bytes id);
        [DllImport(Library)]
        internal static extern Status throng_server_save_soon(ServerHandle server, ulong* tick);
        [DllImport(Library)]
        internal static extern Status throng_server_set_policy(ServerHandle server,
            [MarshalAs(Utf8)] string? policy);
        [DllImport(Library)]
        internal static extern Status throng_server_set_actor_space(ServerHandle server,
            Actor actor, uint space);
        [DllImport(Library)]
        internal static extern Status throng_server_set_player_space(ServerHandle server,
            Player player, uint space);
        [DllImport(Library)]
        internal static extern Status throng_server_set_actor_group(ServerHandle server,
            Actor actor, uint group);
        [DllImport(Library)]
        internal static extern Status throng_server_set_player_groups(ServerHandle server,
            Player player, uint* groups, ulong count);
        [DllImport(Library)]
        internal static extern Status throng_server_set_dependency(ServerHandle server,
            Actor actor, Actor parent);
        [DllImport(Library)]
        internal static extern Status throng_server_set_cull_distance(ServerHandle server,
            Actor actor, double distance);
        [DllImport(Library)]
        internal static extern Status throng_server_set_priority(ServerHandle server, Actor actor,
            double priority);
        [DllImport(Library)]
        internal static extern Status throng_server_set_visibility(ServerHandle server,
            Actor actor, Player player, uint visibility);
        [DllImport(Library)]
        internal static extern Status throng_server_set_paused(ServerHandle server, Actor actor,
            Player player, uint paused);
        [DllImport(Library)]
        internal static extern Status throng_server_set_viewpoints(ServerHandle server,
            Player player, Viewpoint* viewpoints, ulong count);
        [DllImport(Library)]
        internal static extern Status throng_server_spectate(ServerHandle server, Player player,
            Player target);
        [DllImport(Library)]
        internal static extern Status throng_server_hold(ServerHandle server, Player player);
        [DllImport(Library)]
        internal static extern Status throng_server_approve(ServerHandle server, Player player);
        [DllImport(Library)]
        internal static extern Status throng_server_refuse(ServerHandle server, Player player,
            [MarshalAs(Utf8)] string? text);
        [DllImport(Library)]
        internal static extern Status throng_server_kick(ServerHandle server, Player player,
            [MarshalAs(Utf8)] string? text);
        [DllImport(Library)]
        internal static extern Status throng_server_redirect(ServerHandle server, Player player,
            [MarshalAs(Utf8)] string? address, [MarshalAs(Utf8)] string? ticket);
        [DllImport(Library)]
        internal static extern Status throng_server_possess(ServerHandle server, Player player,
            Actor actor);
        [DllImport(Library)]
        internal static extern Status throng_server_set_player_value(ServerHandle server,
            Player player, ulong value);
        [DllImport(Library)]
        internal static extern Status throng_server_set_player_team(ServerHandle server,
            Player player, uint team);
        [DllImport(Library)]
        internal static extern Status throng_server_send(ServerHandle server, Player player,
            uint channel, void* data, ulong size);
        [DllImport(Library)]
        internal static extern Status throng_server_get_player_info(ServerHandle server,
            Player player, PlayerInfo* info);
        [DllImport(Library)]
        internal static extern Status throng_server_get_player_stats(ServerHandle server,
            Player player, ConnectionStats* stats);
    }
}
