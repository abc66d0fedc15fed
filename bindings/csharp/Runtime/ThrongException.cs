using System;
using System.Runtime.InteropServices;

namespace Throng
{
    /// <summary>A misuse, a stale id, or a setting that was refused.</summary>
    public sealed class ThrongException : Exception
    {
        internal ThrongException(Status status, string message) : base(message) => Status = status;

        public Status Status { get; }
    }

    internal static class Statuses
    {
        /// <summary>Throws for any error.</summary>
        internal static Status Check(this Status status) => status >= 0 ? status
            : throw new ThrongException(status, Marshal.PtrToStringUTF8(Native.throng_last_error()));

        /// <summary>Whether there was something to give. A stale id is no error here.</summary>
        internal static bool Found(this Status status) =>
            status != Status.Gone && status.Check() == Status.Ok;

        /// <summary>For what queues data: throws only for a misuse, or a fault.</summary>
        internal static Status Queued(this Status status) =>
            status is <= Status.Gone and >= Status.Unsupported ? status : status.Check();
    }
}
