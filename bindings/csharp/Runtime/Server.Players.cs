using System;

namespace Throng
{
    public sealed unsafe partial class Server
    {
        /// <summary>False if they have left, or while the login queue has no seat free.</summary>
        public bool Approve(Player player) =>
            Native.throng_server_approve(Handle, player).Queued() == Status.Ok;

        public Status Send(Player player, string channel, ReadOnlySpan<byte> bytes)
        {
            fixed (byte* data = &bytes.First())
            {
                return Native.throng_server_send(
                    Handle, player, Schema.Channel(channel), data, (ulong)bytes.Length).Queued();
            }
        }

        public void SetGroups(Player player, ReadOnlySpan<uint> groups)
        {
            fixed (uint* first = &groups.First())
            {
                Native.throng_server_set_player_groups(Handle, player, first, (ulong)groups.Length).Check();
            }
        }

        public void SetViewpoints(Player player, ReadOnlySpan<Viewpoint> viewpoints)
        {
            fixed (Viewpoint* first = &Scratch.Items(viewpoints).Span.First())
            {
                for (int index = 0; index < viewpoints.Length; ++index)
                {
                    first[index].StructSize = (uint)sizeof(Viewpoint);
                }
                Native.throng_server_set_viewpoints(Handle, player, first, (ulong)viewpoints.Length).Check();
            }
        }

        public Items<Player> Players()
        {
            RawItems items;
            Native.throng_server_get_players(Handle, &items).Check();
            return items.As<Player>();
        }

        public Items<Actor> OwnedBy(Player player)
        {
            RawItems items;
            Native.throng_server_get_owned(Handle, player, &items).Check();
            return items.As<Actor>();
        }

        public PlayerInfo GetInfo(Player player)
        {
            var info = new PlayerInfo { StructSize = (uint)sizeof(PlayerInfo) };
            Native.throng_server_get_player_info(Handle, player, &info).Check();
            return info;
        }

        public ConnectionStats GetStats(Player player)
        {
            var info = new ConnectionStats { StructSize = (uint)sizeof(ConnectionStats) };
            Native.throng_server_get_player_stats(Handle, player, &info).Check();
            return info;
        }

        public void Hold(Player player) => Native.throng_server_hold(Handle, player).Check();

        public bool Refuse(Player player, string? text = null) =>
            Native.throng_server_refuse(Handle, player, text).Found();

        public bool Kick(Player player, string? text = null) =>
            Native.throng_server_kick(Handle, player, text).Found();

        public bool Redirect(Player player, string address, string? ticket = null) =>
            Native.throng_server_redirect(Handle, player, address, ticket).Found();

        public void Possess(Player player, Actor actor) =>
            Native.throng_server_possess(Handle, player, actor).Check();

        public void Spectate(Player player, Player target) =>
            Native.throng_server_spectate(Handle, player, target).Check();

        public void RefuseSpawn(Player player, uint prediction) =>
            Native.throng_server_refuse_spawn(Handle, player, prediction).Check();

        public void SetUserId(Player player, string id) =>
            Native.throng_server_set_user_id(Handle, player, Scratch.Text(id)).Check();

        public void SetUserValue(Player player, ulong value) =>
            Native.throng_server_set_player_value(Handle, player, value).Check();

        public void SetTeam(Player player, uint team) =>
            Native.throng_server_set_player_team(Handle, player, team).Check();

        public void SetSpace(Player player, uint space) =>
            Native.throng_server_set_player_space(Handle, player, space).Check();
    }
}
