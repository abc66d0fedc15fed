using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>
    /// A game's structs, and what they are on the wire. <c>throng schema --to csharp</c> writes the
    /// code that fills it. Clients and servers keep a copy, so it may be disposed once they are made.
    /// </summary>
    public sealed unsafe class Schema : IDisposable
    {
        internal readonly SchemaHandle Handle;
        private readonly Dictionary<Type, uint> keys = new();
        private readonly Dictionary<string, uint> channels = new();
        private readonly Dictionary<uint, string> names = new();
        private readonly Dictionary<uint, uint> bases = new();

        /// <summary>By key: the offsets of the texts and arrays in a struct.</summary>
        private readonly Dictionary<uint, List<int>> pointers = new() { [0] = new() };

        public Schema(string game) => Native.throng_schema_create(game, out Handle).Check();

        public void Dispose() => Handle.Dispose();

        /// <summary>As in Event.Key and Event.ClassKey.</summary>
        public uint Key<T>() where T : unmanaged => keys.TryGetValue(typeof(T), out uint key) ? key
            : throw new ThrongException(Status.Refused, $"the schema has no {typeof(T)}");

        public uint Channel(string name) => channels.TryGetValue(name, out uint key) ? key
            : throw new ThrongException(Status.Refused, $"the schema has no channel \"{name}\"");

        /// <summary>Of a class, field, call or channel. Empty for key 0.</summary>
        public string NameOf(uint key) => names.TryGetValue(key, out string name) ? name : "";

        /// <summary>Whether the class is T, or extends it.</summary>
        public bool Extends<T>(uint classKey) where T : unmanaged
        {
            uint wanted = Key<T>();
            while (classKey != 0 && classKey != wanted)
            {
                classKey = bases[classKey];
            }
            return classKey != 0;
        }

        /// <summary>Whether the event is that call or input.</summary>
        public bool TryGetCall<T>(in Event polled, out T arguments) where T : unmanaged
        {
            bool matches = polled.Kind == EventKind.Call && polled.Key == Key<T>();
            arguments = matches ? *(T*)polled.Data : default;
            return matches;
        }

        public void AddClass<T>(string name, ClassOptions options = default) where T : unmanaged
        {
            uint key;
            options.StructSize = (uint)sizeof(ClassOptions);
            Native.throng_schema_add_class(Handle, name, (ulong)sizeof(T), &options, &key).Check();
            Remember<T>(key, name);
            bases[key] = options.Base;
            pointers[key].AddRange(pointers[options.Base]);
        }

        public void AddCall<T>(string name, CallOptions options = default) where T : unmanaged
        {
            uint key;
            options.StructSize = (uint)sizeof(CallOptions);
            Native.throng_schema_add_call(Handle, name, (ulong)sizeof(T), &options, &key).Check();
            Remember<T>(key, name);
        }

        public void AddInput<T>(string name) where T : unmanaged
        {
            uint key;
            Native.throng_schema_add_input(Handle, name, (ulong)sizeof(T), &key).Check();
            Remember<T>(key, name);
        }

        public void AddStruct<T>(string name) where T : unmanaged
        {
            uint key;
            Native.throng_schema_add_struct(Handle, name, (ulong)sizeof(T), &key).Check();
            Remember<T>(key, name);
        }

        public void AddField<T>(string name, FieldType type, int offset,
            FieldOptions options = default, string? customName = null) where T : unmanaged
        {
            uint key;
            using var scratch = new Scratch();
            options.StructSize = (uint)sizeof(FieldOptions);
            options.CustomName = customName == null ? IntPtr.Zero : scratch.Text(customName).Data;
            Native.throng_schema_add_field(
                Handle, Key<T>(), name, (uint)type, (ulong)offset, &options, &key).Check();
            names[key] = name;
            bool points = options.Container != Container.Single
                || type is FieldType.String or FieldType.Bytes or FieldType.Custom;
            pointers[Key<T>()].AddRange(points ? new List<int> { offset }
                : pointers[options.Structure].ConvertAll(inner => offset + inner));
        }

        public void AddChannel(string name, ChannelOptions options = default)
        {
            uint key;
            options.StructSize = (uint)sizeof(ChannelOptions);
            Native.throng_schema_add_channel(Handle, name, &options, &key).Check();
            channels[name] = key;
            names[key] = name;
        }

        public void SetCallOn<TCall, TClass>() where TCall : unmanaged where TClass : unmanaged =>
            Native.throng_schema_set_call_on(Handle, Key<TCall>(), Key<TClass>()).Check();

        public void SetCallFinite<T>() where T : unmanaged =>
            Native.throng_schema_set_call_finite(Handle, Key<T>()).Check();

        public void SetCallFromViewers<T>() where T : unmanaged =>
            Native.throng_schema_set_call_from_viewers(Handle, Key<T>()).Check();

        /// <summary>With empty texts and arrays, so that it can be kept beyond the frame.</summary>
        internal T WithoutPointers<T>(T value) where T : unmanaged
        {
            foreach (int offset in pointers[Key<T>()])
            {
                *(Bytes*)((byte*)&value + offset) = default;
            }
            return value;
        }

        private void Remember<T>(uint key, string name)
        {
            pointers[key] = new();
            keys.Add(typeof(T), key);
            names[key] = name;
        }
    }
}
