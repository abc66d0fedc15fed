using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Throng
{
    /// <summary>A bool in four bytes, as the C API has it.</summary>
    public readonly struct Flag
    {
        private readonly uint value;

        private Flag(bool set) => value = set ? 1u : 0u;

        public static implicit operator Flag(bool set) => new(set);
        public static implicit operator bool(Flag flag) => flag.value != 0;
    }

    /// <summary>
    /// Items in native memory, which last until the next Update() or BeginTick(). A
    /// <see cref="Scratch"/> makes one.
    /// </summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly unsafe struct Items<T> where T : unmanaged
    {
        private readonly IntPtr first;
        private readonly ulong count;

        internal Items(IntPtr first, int count) => (this.first, this.count) = (first, (ulong)count);

        public int Count => (int)count;
        public ReadOnlySpan<T> Span => new((void*)first, Count);
        public T this[int index] => (uint)index < count ? ((T*)first)[index]
            : throw new ArgumentOutOfRangeException(nameof(index));

        public Enumerator GetEnumerator() => new(this);

        public struct Enumerator
        {
            private readonly Items<T> items;
            private int next;

            internal Enumerator(Items<T> items) => (this.items, next) = (items, 0);

            public readonly T Current => items[next - 1];

            public bool MoveNext() => next++ < items.Count;
        }
    }

    // Mono 6.8 lacks the members of ReadOnlySpan that give a reference, so the package uses none.
    internal static class Spans
    {
        internal static ref T First<T>(this ReadOnlySpan<T> span) =>
            ref MemoryMarshal.GetReference(span);
    }

    /// <summary>Text or bytes, which last as <see cref="Items{T}"/> do.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly unsafe struct Bytes
    {
        internal readonly IntPtr Data;
        private readonly ulong size;

        internal Bytes(IntPtr data, int size) => (Data, this.size) = (data, (ulong)size);

        public ReadOnlySpan<byte> Span => new((void*)Data, (int)size);

        /// <summary>A copy that lasts, read as UTF-8.</summary>
        public override string ToString() => size == 0 ? "" : Encoding.UTF8.GetString(Span);
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct RawItems
    {
        internal IntPtr First;
        internal ulong Count;

        internal readonly Items<T> As<T>() where T : unmanaged => new(First, (int)Count);
    }

    public struct Vec3Double
    {
        public double X, Y, Z;
    }

    public struct QuatDouble
    {
        public double X, Y, Z, W;
    }

    public partial struct Vec3
    {
        public Vec3(float x, float y, float z) => (X, Y, Z) = (x, y, z);
    }

    public partial struct Actor : IEquatable<Actor>
    {
        public readonly bool IsNone => Generation == 0;

        public static bool operator ==(Actor left, Actor right) => left.Equals(right);
        public static bool operator !=(Actor left, Actor right) => !left.Equals(right);

        public readonly bool Equals(Actor other) =>
            (Slot, Generation, Subobject) == (other.Slot, other.Generation, other.Subobject);
        public override readonly bool Equals(object? obj) => obj is Actor other && Equals(other);
        public override readonly int GetHashCode() => HashCode.Combine(Slot, Generation, Subobject);
    }

    public partial struct Player : IEquatable<Player>
    {
        public readonly bool IsNone => Generation == 0;

        public static bool operator ==(Player left, Player right) => left.Equals(right);
        public static bool operator !=(Player left, Player right) => !left.Equals(right);

        public readonly bool Equals(Player other) =>
            (Slot, Generation) == (other.Slot, other.Generation);
        public override readonly bool Equals(object? obj) => obj is Player other && Equals(other);
        public override readonly int GetHashCode() => HashCode.Combine(Slot, Generation);
    }

    public partial struct Event
    {
        /// <summary>A message's bytes, or a login's options.</summary>
        public readonly Bytes Bytes => new(Data, (int)DataSize);
        /// <summary>Of Left and Disconnected.</summary>
        public readonly CloseReason CloseReason => (CloseReason)Code;
        public readonly DespawnReason DespawnReason => (DespawnReason)Code;
    }
}
