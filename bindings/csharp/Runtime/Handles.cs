using System;
using System.Runtime.InteropServices;

namespace Throng
{
    internal abstract class Handle : SafeHandle
    {
        protected Handle() : base(IntPtr.Zero, true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected abstract void Free();

        protected sealed override bool ReleaseHandle()
        {
            Free();
            return true;
        }
    }

    internal sealed class SchemaHandle : Handle
    {
        protected override void Free() => Native.throng_schema_free(handle);
    }

    internal sealed class ClientHandle : Handle
    {
        protected override void Free() => Native.throng_client_free(handle);
    }

    internal sealed class ServerHandle : Handle
    {
        protected override void Free() => Native.throng_server_free(handle);
    }

    internal sealed class TransportHandle : Handle
    {
        protected override void Free() => Native.throng_transport_free(handle);
    }

    internal sealed class MemoryHandle : Handle
    {
        internal MemoryHandle(int size) => SetHandle(Marshal.AllocHGlobal(size));

        protected override void Free() => Marshal.FreeHGlobal(handle);
    }
}
