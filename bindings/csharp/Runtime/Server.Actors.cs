using System;

namespace Throng
{
    public sealed unsafe partial class Server
    {
        /// <summary>With a Parent, a subobject. None for a placed actor that the store has as gone.</summary>
        public Actor Spawn<T>(T state, SpawnOptions options = default) where T : unmanaged
        {
            Actor actor;
            options.StructSize = (uint)sizeof(SpawnOptions);
            Native.throng_server_spawn(
                Handle, Schema.Key<T>(), &state, (ulong)sizeof(T), &options, &actor).Check();
            return actor;
        }

        public Actor PlaceAgain<T>(T state, SpawnOptions options) where T : unmanaged
        {
            Actor actor;
            options.StructSize = (uint)sizeof(SpawnOptions);
            Native.throng_server_place_again(
                Handle, Schema.Key<T>(), &state, (ulong)sizeof(T), &options, &actor).Check();
            return actor;
        }

        public void Set<T>(Actor actor, T state) where T : unmanaged =>
            Native.throng_server_set(Handle, actor, Schema.Key<T>(), &state, (ulong)sizeof(T)).Check();

        public Status Call<T>(Actor actor, T arguments) where T : unmanaged =>
            Native.throng_server_call(
                Handle, actor, Schema.Key<T>(), &arguments, (ulong)sizeof(T)).Queued();

        public Status Broadcast<T>(T arguments) where T : unmanaged =>
            Native.throng_server_broadcast(Handle, Schema.Key<T>(), &arguments, (ulong)sizeof(T)).Queued();

        /// <summary>Where the player saw it. False if they did not have it.</summary>
        public bool TryRewind(Actor actor, Player player, out Pose pose, double shownAt = 0)
        {
            Pose answer = default;
            bool found = Native.throng_server_rewind(Handle, actor, player, shownAt, &answer).Found();
            pose = answer;
            return found;
        }

        public Items<Found> Search(Search search)
        {
            RawItems items;
            search.StructSize = (uint)sizeof(Search);
            Native.throng_server_search(Handle, &search, &items).Check();
            return items.As<Found>();
        }

        /// <summary>None unless it is here.</summary>
        public Actor Find(LastingId id)
        {
            Actor actor;
            Native.throng_server_find(Handle, id, &actor).Check();
            return actor;
        }

        public bool TryGetInfo(Actor actor, out ActorInfo info)
        {
            var answer = new ActorInfo { StructSize = (uint)sizeof(ActorInfo) };
            bool found = Native.throng_server_get_actor_info(Handle, actor, &answer).Found();
            info = answer;
            return found;
        }

        /// <summary>False unless it is here, and is or extends T.</summary>
        public bool TryGet<T>(Actor actor, out T state) where T : unmanaged
        {
            T value = default;
            bool found = TryGetInfo(actor, out var info) && Schema.Extends<T>(info.ClassKey)
                && Native.throng_server_get(
                    Handle, actor, Schema.Key<T>(), &value, (ulong)sizeof(T)).Found();
            state = value;
            return found;
        }

        public Items<Actor> Actors()
        {
            RawItems items;
            Native.throng_server_get_actors(Handle, 0, &items).Check();
            return items.As<Actor>();
        }

        public Items<Actor> Actors<T>() where T : unmanaged
        {
            RawItems items;
            Native.throng_server_get_actors(Handle, Schema.Key<T>(), &items).Check();
            return items.As<Actor>();
        }

        public Items<Actor> Related(Actor actor, Relation relation)
        {
            RawItems items;
            Native.throng_server_get_related(Handle, actor, (uint)relation, &items).Check();
            return items.As<Actor>();
        }

        public void Destroy(Actor actor) =>
            Native.throng_server_destroy_actor(Handle, actor).Check();

        public void SetLifetime(Actor actor, double seconds) =>
            Native.throng_server_set_lifetime(Handle, actor, seconds).Check();

        public void TearOff(Actor actor) => Native.throng_server_tear_off(Handle, actor).Check();

        public void ForceUpdate(Actor actor) =>
            Native.throng_server_force_update(Handle, actor).Check();

        public void Teleport(Actor actor) => Native.throng_server_teleport(Handle, actor).Check();

        public void Attach(Actor actor, Actor parent) =>
            Native.throng_server_attach(Handle, actor, parent).Check();

        public void Detach(Actor actor) =>
            Native.throng_server_attach(Handle, actor, default).Check();

        public void SetOwner(Actor actor, Player player) =>
            Native.throng_server_set_owner(Handle, actor, player).Check();

        public void SetOwner(Actor actor, Actor owner) =>
            Native.throng_server_set_owner_actor(Handle, actor, owner).Check();

        public void SetUserValue(Actor actor, ulong value) =>
            Native.throng_server_set_actor_value(Handle, actor, value).Check();

        public void SetTeam(Actor actor, uint team) =>
            Native.throng_server_set_actor_team(Handle, actor, team).Check();

        public void SetMember(Actor actor, Player player, bool member, uint number = 0) =>
            Native.throng_server_set_member(Handle, actor, player, member ? 1u : 0u, number).Check();

        public void SetSwitch(Actor actor, bool on, uint number = 0) =>
            Native.throng_server_set_switch(Handle, actor, on ? 1u : 0u, number).Check();

        public void SetSpace(Actor actor, uint space) =>
            Native.throng_server_set_actor_space(Handle, actor, space).Check();

        public void SetGroup(Actor actor, uint group) =>
            Native.throng_server_set_actor_group(Handle, actor, group).Check();

        public void SetDependency(Actor actor, Actor parent) =>
            Native.throng_server_set_dependency(Handle, actor, parent).Check();

        public void SetCullDistance(Actor actor, double distance) =>
            Native.throng_server_set_cull_distance(Handle, actor, distance).Check();

        public void SetPriority(Actor actor, double priority) =>
            Native.throng_server_set_priority(Handle, actor, priority).Check();

        public void SetVisibility(Actor actor, Player player, Visibility visibility) =>
            Native.throng_server_set_visibility(Handle, actor, player, (uint)visibility).Check();

        public void SetPaused(Actor actor, Player player, bool paused) =>
            Native.throng_server_set_paused(Handle, actor, player, paused ? 1u : 0u).Check();
    }
}
