using System;
using System.Collections.Generic;
using System.Text;

namespace Throng
{
    /// <summary>
    /// Native memory for the texts and arrays in a struct that the game hands to Throng. It is
    /// reused after the next Update() or BeginTick().
    /// </summary>
    public sealed unsafe class Scratch : IDisposable
    {
        private readonly List<MemoryHandle> blocks = new();
        private int size;
        private int used;

        internal Scratch() { }

        public Bytes Text(ReadOnlySpan<char> text)
        {
            int count = text.IsEmpty ? 0 : Encoding.UTF8.GetByteCount(text);
            byte* memory = (byte*)Allocate(count + 1);
            memory[count] = 0;
            if (count != 0)
            {
                Encoding.UTF8.GetBytes(text, new Span<byte>(memory, count));
            }
            return new Bytes((IntPtr)memory, count);
        }

        public Bytes Bytes(ReadOnlySpan<byte> bytes) => new(Copy(bytes), bytes.Length);

        /// <summary>An optional is an array of one item or none.</summary>
        public Items<T> Items<T>(ReadOnlySpan<T> items) where T : unmanaged =>
            new(Copy(items), items.Length);

        public void Dispose()
        {
            blocks.ForEach(block => block.Dispose());
            blocks.Clear();
            size = used = 0;
        }

        internal RawItems Texts(string[]? texts)
        {
            IntPtr[] pointers = Array.ConvertAll(texts ?? Array.Empty<string>(), one => Text(one).Data);
            return new RawItems { First = Copy<IntPtr>(pointers), Count = (ulong)pointers.Length };
        }

        internal RawLogin Login(string name, ReadOnlySpan<byte> options, string? ticket) => new()
        {
            StructSize = (uint)sizeof(RawLogin),
            Name = Text(name).Data,
            Options = Bytes(options),
            Ticket = ticket == null ? IntPtr.Zero : Text(ticket).Data,
        };

        /// <summary>Keeps the last block, which is the largest.</summary>
        internal void Reset()
        {
            while (blocks.Count > 1)
            {
                blocks[0].Dispose();
                blocks.RemoveAt(0);
            }
            used = 0;
        }

        private IntPtr Copy<T>(ReadOnlySpan<T> items) where T : unmanaged
        {
            IntPtr memory = Allocate(checked(items.Length * sizeof(T)));
            items.CopyTo(new Span<T>((void*)memory, items.Length));
            return memory;
        }

        private IntPtr Allocate(int bytes)
        {
            bytes = checked(bytes + 8) & ~7;
            if (bytes > size - used)
            {
                size = Math.Max(bytes, Math.Max(4096, 2 * size));
                blocks.Add(new MemoryHandle(size));
                used = 0;
            }
            used += bytes;
            return blocks[^1].DangerousGetHandle() + (used - bytes);
        }
    }
}
