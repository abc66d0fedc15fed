using System;

namespace Throng
{
    /// <summary>
    /// The authoritative world, with all that a C++ Host has. While BeginTick() gives true, Poll(),
    /// play, and EndTick(). Items that it gives last until the next BeginTick(). Linux only.
    /// </summary>
    public sealed unsafe partial class Server : IDisposable
    {
        internal readonly ServerHandle Handle;

        /// <summary>The settings are TOML, and the arguments, such as --set, are laid over them.</summary>
        public Server(Schema schema, string settings = "", string[]? arguments = null,
            string[]? ticketKeys = null, bool handleSignals = false)
        {
            Schema = schema;
            var options = new ServerOptions
            {
                StructSize = (uint)sizeof(ServerOptions),
                HandleSignals = handleSignals,
                Settings = Scratch.Text(settings).Data,
                Arguments = Scratch.Texts(arguments),
                TicketKeys = Scratch.Texts(ticketKeys),
            };
            Native.throng_server_create(schema.Handle, &options, out Handle).Check();
        }

        public Schema Schema { get; }
        public Scratch Scratch { get; } = new();
        public bool IsStopped { get; private set; }

        public void Dispose()
        {
            Handle.Dispose();
            Scratch.Dispose();
        }

        /// <summary>False once it has stopped or, unless it may wait, while no tick is due.</summary>
        public bool BeginTick(bool wait = true)
        {
            Scratch.Reset();
            Status status = Native.throng_server_begin_tick(Handle, wait ? 1u : 0u).Check();
            IsStopped = status == Status.Stopped;
            return status == Status.Ok;
        }

        public Client LocalClient(string name = "", ClientOptions options = default)
        {
            RawLogin login = Scratch.Login(name, default, null);
            options.StructSize = (uint)sizeof(ClientOptions);
            Native.throng_server_local_client(Handle, &options, &login, out var client).Check();
            return new Client(Schema, client);
        }

        public void Travel(string level, ReadOnlySpan<Actor> keep = default)
        {
            fixed (Actor* kept = &keep.First())
            {
                Native.throng_server_travel(Handle, level, kept, (ulong)keep.Length).Check();
            }
        }

        public void SetTicketKeys(string[] keys)
        {
            RawItems texts = Scratch.Texts(keys);
            Native.throng_server_set_ticket_keys(Handle, (IntPtr*)texts.First, texts.Count).Check();
        }

        public uint Asset(string name)
        {
            uint asset;
            Native.throng_server_asset(Handle, name, &asset).Check();
            return asset;
        }

        public Bytes Save(ReadOnlySpan<Actor> actors, bool destroy = false)
        {
            Bytes saved;
            fixed (Actor* first = &actors.First())
            {
                Native.throng_server_save(
                    Handle, first, (ulong)actors.Length, destroy ? 1u : 0u, &saved).Check();
            }
            return saved;
        }

        public Restored Restore(ReadOnlySpan<byte> saved, Player owner = default)
        {
            var restored = new Restored { StructSize = (uint)sizeof(Restored) };
            fixed (byte* data = &saved.First())
            {
                Native.throng_server_restore(Handle, data, (ulong)saved.Length, owner, &restored).Check();
            }
            return restored;
        }

        /// <summary>Returns the ServerInfo.SavedTick to wait for.</summary>
        public ulong SaveSoon()
        {
            ulong tick;
            Native.throng_server_save_soon(Handle, &tick).Check();
            return tick;
        }

        public ServerInfo GetInfo()
        {
            var info = new ServerInfo { StructSize = (uint)sizeof(ServerInfo) };
            Native.throng_server_get_info(Handle, &info).Check();
            return info;
        }

        public ServerStats GetStats()
        {
            var info = new ServerStats { StructSize = (uint)sizeof(ServerStats) };
            Native.throng_server_get_stats(Handle, &info).Check();
            return info;
        }

        public void EndTick() => Native.throng_server_end_tick(Handle).Check();

        public void ShutDown() => Native.throng_server_shut_down(Handle).Check();

        public void SetPolicy(string policy) =>
            Native.throng_server_set_policy(Handle, policy).Check();

        /// <summary>False once there is no more. What the event points to lasts for the frame.</summary>
        public bool Poll(out Event polled)
        {
            var next = new Event { StructSize = (uint)sizeof(Event) };
            bool found = Native.throng_server_poll(Handle, &next).Found();
            polled = next;
            return found;
        }
    }
}
