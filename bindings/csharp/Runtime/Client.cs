using System;

namespace Throng
{
    /// <summary>
    /// One connection and its copy of the world. In each frame call Update(), and then Poll() until
    /// it gives false. Items that it gives last until the next Update(). One thread uses it at a time.
    /// </summary>
    public sealed unsafe class Client : IDisposable
    {
        internal readonly ClientHandle Handle;

        public Client(Schema schema, ClientOptions options = default)
        {
            Schema = schema;
            options.StructSize = (uint)sizeof(ClientOptions);
            Native.throng_client_create(schema.Handle, &options, out Handle).Check();
        }

        internal Client(Schema schema, ClientHandle handle) => (Schema, Handle) = (schema, handle);

        public Schema Schema { get; }
        public Scratch Scratch { get; } = new();

        public void Dispose()
        {
            Handle.Dispose();
            Scratch.Dispose();
        }

        /// <summary>To "HOST:PORT". Joined or Disconnected follows.</summary>
        public void Connect(string address, string name = "", string? ticket = null,
            ReadOnlySpan<byte> options = default)
        {
            RawLogin login = Scratch.Login(name, options, ticket);
            Native.throng_client_connect(Handle, address, &login).Check();
        }

        /// <summary>Another player on this connection. Returns their seat.</summary>
        public uint AddPlayer(string name = "", ReadOnlySpan<byte> options = default)
        {
            uint seat;
            RawLogin login = Scratch.Login(name, options, null);
            Native.throng_client_add_player(Handle, &login, &seat).Check();
            return seat;
        }

        public void Update()
        {
            Scratch.Reset();
            Native.throng_client_update(Handle).Check();
        }

        /// <summary>False once there is no more. What the event points to lasts for the frame.</summary>
        public bool Poll(out Event polled)
        {
            var next = new Event { StructSize = (uint)sizeof(Event) };
            bool found = Native.throng_client_poll(Handle, &next).Found();
            polled = next;
            return found;
        }

        public bool TryGetInfo(Actor actor, out ActorInfo info)
        {
            var answer = new ActorInfo { StructSize = (uint)sizeof(ActorInfo) };
            bool found = Native.throng_client_get_actor_info(Handle, actor, &answer).Found();
            info = answer;
            return found;
        }

        /// <summary>False unless it is here, and is or extends T.</summary>
        public bool TryGet<T>(Actor actor, out T state) where T : unmanaged
        {
            T value = default;
            bool found = TryGetInfo(actor, out var info) && Schema.Extends<T>(info.ClassKey)
                && Native.throng_client_get(
                    Handle, actor, Schema.Key<T>(), &value, (ulong)sizeof(T)).Found();
            state = value;
            return found;
        }

        public Items<Actor> Actors()
        {
            RawItems items;
            Native.throng_client_get_actors(Handle, 0, &items).Check();
            return items.As<Actor>();
        }

        public Items<Actor> Actors<T>() where T : unmanaged
        {
            RawItems items;
            Native.throng_client_get_actors(Handle, Schema.Key<T>(), &items).Check();
            return items.As<Actor>();
        }

        /// <summary>The same, with positions, angles and rotations as they are to be drawn.</summary>
        public bool TryGetInterpolated<T>(Actor actor, out T state) where T : unmanaged
        {
            T value = default;
            bool found = TryGetInfo(actor, out var info) && Schema.Extends<T>(info.ClassKey)
                && Native.throng_client_get_interpolated(
                    Handle, actor, Schema.Key<T>(), &value, (ulong)sizeof(T)).Found();
            state = value;
            return found;
        }

        /// <summary>The fields of the last event's actor, even if that is its despawn.</summary>
        public T Current<T>() where T : unmanaged
        {
            T state = default;
            Native.throng_client_get_current(Handle, Schema.Key<T>(), &state, (ulong)sizeof(T)).Check();
            return state;
        }

        /// <summary>The same before the change that the event tells of.</summary>
        public T Previous<T>() where T : unmanaged
        {
            T state = default;
            Native.throng_client_get_previous(Handle, Schema.Key<T>(), &state, (ulong)sizeof(T)).Check();
            return state;
        }

        /// <summary>Where to draw it: interpolated, or where a predictor has it.</summary>
        public bool TryGetPose(Actor actor, out Pose pose)
        {
            Pose answer = default;
            bool found = Native.throng_client_get_predicted_pose(Handle, actor, &answer).Found();
            pose = answer;
            return found;
        }

        public Items<Drawn> Poses()
        {
            RawItems items;
            Native.throng_client_get_poses(Handle, 0, &items).Check();
            return items.As<Drawn>();
        }

        public Items<Drawn> Poses<T>() where T : unmanaged
        {
            RawItems items;
            Native.throng_client_get_poses(Handle, Schema.Key<T>(), &items).Check();
            return items.As<Drawn>();
        }

        public Items<Actor> Subobjects(Actor actor)
        {
            RawItems items;
            Native.throng_client_get_subobjects(Handle, actor, &items).Check();
            return items.As<Actor>();
        }

        public Actor Possessed(uint seat = 0)
        {
            Actor actor;
            Native.throng_client_get_possessed(Handle, seat, &actor).Check();
            return actor;
        }

        public Bytes AssetName(uint asset)
        {
            Bytes name;
            Native.throng_client_get_asset_name(Handle, asset, &name).Check();
            return name;
        }

        public Status Call<T>(Actor actor, T arguments, uint seat = 0) where T : unmanaged =>
            Native.throng_client_call_as(
                Handle, seat, actor, Schema.Key<T>(), &arguments, (ulong)sizeof(T)).Queued();

        public Status Send(string channel, ReadOnlySpan<byte> bytes)
        {
            fixed (byte* data = &bytes.First())
            {
                return Native.throng_client_send(
                    Handle, Schema.Channel(channel), data, (ulong)bytes.Length).Queued();
            }
        }

        /// <summary>Rounds the input to what the server will get.</summary>
        public Status SendInput<T>(ref T input, uint seat = 0) where T : unmanaged
        {
            fixed (T* value = &input)
            {
                return Native.throng_client_send_input(
                    Handle, seat, Schema.Key<T>(), value, (ulong)sizeof(T)).Queued();
            }
        }

        public void Place<T>(ulong placedKey, T state) where T : unmanaged =>
            Native.throng_client_place(
                Handle, placedKey, Schema.Key<T>(), &state, (ulong)sizeof(T)).Check();

        public uint PredictSpawn()
        {
            uint prediction;
            Native.throng_client_predict_spawn(Handle, &prediction).Check();
            return prediction;
        }

        /// <summary>The actor that confirms it; none until then; null once refused or gone.</summary>
        public Actor? PredictedSpawn(uint prediction)
        {
            Actor actor = default;
            Status status = Native.throng_client_get_predicted_spawn(Handle, prediction, &actor);
            return status.Queued() == Status.Gone ? null : actor;
        }

        public void SetFaults(Faults faults)
        {
            faults.StructSize = (uint)sizeof(Faults);
            Native.throng_client_set_faults(Handle, &faults).Check();
        }

        public ClientInfo GetInfo()
        {
            var info = new ClientInfo { StructSize = (uint)sizeof(ClientInfo) };
            Native.throng_client_get_info(Handle, &info).Check();
            return info;
        }

        public ConnectionStats GetStats()
        {
            var info = new ConnectionStats { StructSize = (uint)sizeof(ConnectionStats) };
            Native.throng_client_get_stats(Handle, &info).Check();
            return info;
        }

        public InputProgress GetInputProgress(uint seat = 0)
        {
            var info = new InputProgress { StructSize = (uint)sizeof(InputProgress) };
            Native.throng_client_get_input_progress(Handle, seat, &info).Check();
            return info;
        }

        public void Flush() => Native.throng_client_flush(Handle).Check();

        public void Join() => Native.throng_client_join(Handle).Check();

        public void Disconnect(string? text = null) =>
            Native.throng_client_disconnect(Handle, text).Check();

        public void RemovePlayer(uint seat) =>
            Native.throng_client_remove_player(Handle, seat).Check();

        public void SetBytesPerSecond(uint bytesPerSecond) =>
            Native.throng_client_set_bytes_per_second(Handle, bytesPerSecond).Check();

        public void SetUserValue(Actor actor, ulong value) =>
            Native.throng_client_set_actor_value(Handle, actor, value).Check();

        public void SetHeld(Actor actor, bool held) =>
            Native.throng_client_set_held(Handle, actor, held ? 1u : 0u).Check();

        public void Reject(Actor actor, string? text = null) =>
            Native.throng_client_reject(Handle, actor, text).Check();
    }
}
