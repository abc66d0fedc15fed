using System;
using System.Runtime.InteropServices;

namespace Throng
{
    /// <summary>For a game's backend.</summary>
    public static unsafe class Tickets
    {
        private const int MostBytes = 1024;

        public static string GenerateKey()
        {
            byte* key = stackalloc byte[MostBytes];
            Native.throng_ticket_key_generate(key, MostBytes).Check();
            return Marshal.PtrToStringUTF8((IntPtr)key);
        }

        public static string Mint(string key, string userId, DateTimeOffset expiresAt,
            string serverId = "", ReadOnlySpan<byte> userData = default)
        {
            using var scratch = new Scratch();
            var claims = new RawClaims
            {
                StructSize = (uint)sizeof(RawClaims),
                UserId = scratch.Text(userId),
                ServerId = scratch.Text(serverId),
                UserData = scratch.Bytes(userData),
                ExpiresAt = expiresAt.ToUnixTimeSeconds(),
            };
            byte* ticket = stackalloc byte[MostBytes];
            Native.throng_ticket_mint(key, &claims, ticket, MostBytes).Check();
            return Marshal.PtrToStringUTF8((IntPtr)ticket);
        }
    }
}
