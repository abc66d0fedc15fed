// The structs of throng.h, member for member. It says what each means.
using System;
using System.Runtime.InteropServices;

namespace Throng
{
    [StructLayout(LayoutKind.Sequential)]
    public partial struct Actor
    {
        public uint Slot;
        public uint Generation;
        public uint Subobject;
    }

    [StructLayout(LayoutKind.Sequential)]
    public partial struct Player
    {
        public uint Slot;
        public uint Generation;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct LastingId
    {
        public ulong High;
        public ulong Low;
    }

    [StructLayout(LayoutKind.Sequential)]
    public partial struct Vec3
    {
        public float X;
        public float Y;
        public float Z;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Quat
    {
        public float X;
        public float Y;
        public float Z;
        public float W;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Pose
    {
        public Vec3 Position;
        public Quat Rotation;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct ClassOptions
    {
        internal uint StructSize;
        public uint Base;
        public Flag IsSubobject;
        public Flag TakesInput;
        public Flag Interpolated;
        internal uint Reserved;
        public double ExtrapolationSeconds;
        public double RewindSeconds;
        public Flag Predictable;
        public Flag DelayEvents;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct CallOptions
    {
        internal uint StructSize;
        public To To;
        public Flag Unreliable;
        public Audience Audience;
        public uint AudienceNumber;
        internal uint Reserved;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct ChannelOptions
    {
        internal uint StructSize;
        public Flag Unreliable;
        public double Share;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct FieldOptions
    {
        internal uint StructSize;
        public Container Container;
        public uint MaxItems;
        public uint Structure;
        public Codec Codec;
        public uint Bits;
        public uint MaxBytes;
        public Audience Audience;
        public uint AudienceNumber;
        public Notify Notify;
        public long RangeMin;
        public long RangeMax;
        public double Min;
        public double Max;
        public double Precision;
        internal IntPtr CustomName;
    }

    [StructLayout(LayoutKind.Sequential)]
    public partial struct Event
    {
        internal uint StructSize;
        public EventKind Kind;
        public ulong Tick;
        public Player Player;
        public Actor Actor;
        public uint ClassKey;
        public ulong PlayerValue;
        public ulong ActorValue;
        public uint Key;
        public uint Code;
        internal IntPtr Data;
        public ulong DataSize;
        public Bytes Text;
        public uint Seat;
        public Actor Parent;
        public uint Index;
        public uint PreviousIndex;
        public ulong PlacedKey;
        public Player FirstPlayer;
        public Bytes Address;
        public Bytes UserId;
        public Bytes UserData;
        public uint GameVersion;
        public uint Prediction;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct ActorInfo
    {
        internal uint StructSize;
        public uint ClassKey;
        public ulong UserValue;
        public Player Owner;
        public Actor Parent;
        public Ownership Ownership;
        public Flag Paused;
        public Flag HasPosition;
        public Vec3 WorldPosition;
        internal uint Reserved;
        public Actor OwnerActor;
        public uint Team;
        public uint Group;
        public uint Space;
        public LastingId LastingId;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct ConnectionStats
    {
        internal uint StructSize;
        public uint BytesPerSecond;
        public double RoundTripSeconds;
        public double JitterSeconds;
        public double LossRatio;
        public ulong QueuedBytes;
        public ulong DatagramsSent;
        public ulong BytesSent;
        public ulong DatagramsReceived;
        public ulong BytesReceived;
        public ulong DatagramsDropped;
        public ulong UnreliableDropped;
        public ulong ClampedValues;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct RawClaims
    {
        internal uint StructSize;
        internal uint Reserved;
        public Bytes UserId;
        public Bytes ServerId;
        public Bytes UserData;
        public long ExpiresAt;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct ClientOptions
    {
        internal uint StructSize;
        public uint GameVersion;
        public uint BytesPerSecond;
        public Flag ManualJoin;
        public Flag IgnoreRedirects;
        public Flag ReportUpdates;
        public uint MaxUpdatesPerFrame;
        public Flag NoKeeperThread;
        public ulong InboxBytes;
        public double ConnectTimeoutSeconds;
        internal IntPtr Transport;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct RawLogin
    {
        internal uint StructSize;
        internal uint Reserved;
        internal IntPtr Name;
        public Bytes Options;
        internal IntPtr Ticket;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct ClientInfo
    {
        internal uint StructSize;
        public ClientState State;
        public double ServerTime;
        public uint TickRate;
        internal uint Reserved;
        public double InterpolatedTime;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct InputProgress
    {
        internal uint StructSize;
        public Actor Actor;
        public ulong Sent;
        public ulong Applied;
        public double Phase;
        public Flag Due;
        internal uint Reserved;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Drawn
    {
        public Actor Actor;
        public uint ClassKey;
        public Pose Pose;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Faults
    {
        internal uint StructSize;
        public uint BytesPerSecond;
        public double LossRatio;
        public double DuplicateRatio;
        public double ReorderRatio;
        public double DelaySeconds;
        public double JitterSeconds;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal struct ServerOptions
    {
        internal uint StructSize;
        public Flag HandleSignals;
        internal IntPtr Settings;
        internal RawItems Arguments;
        internal RawItems TicketKeys;
        internal IntPtr Transport;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct SpawnOptions
    {
        internal uint StructSize;
        public Flag Temporary;
        public Player Owner;
        public ulong UserValue;
        public ulong PlacedKey;
        public Actor Parent;
        public Audience Audience;
        public uint AudienceNumber;
        internal uint Reserved;
        public uint Space;
        public uint Prediction;
        public Flag OutlivesOwner;
        public Flag Lasting;
        public double LifetimeSeconds;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Search
    {
        internal uint StructSize;
        public Flag IsRay;
        public Vec3 From;
        public Vec3 To;
        public double Radius;
        public uint ClassKey;
        public uint Space;
        public Player AsSeenBy;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Found
    {
        public Actor Actor;
        public Vec3 Position;
        public double Distance;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Restored
    {
        internal uint StructSize;
        internal uint Reserved;
        public Items<Actor> Actors;
        public Items<Bytes> Problems;
        public Bytes Rest;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Viewpoint
    {
        internal uint StructSize;
        public Actor Actor;
        public Vec3 Position;
        public Vec3 Direction;
        public float ConeDegrees;
        public float ConeScale;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct PlayerInfo
    {
        internal uint StructSize;
        public Actor Possessed;
        public ulong UserValue;
        public uint Team;
        public uint Space;
        public Bytes UserId;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct ServerInfo
    {
        internal uint StructSize;
        public uint TickRate;
        public ulong Tick;
        public Bytes Address;
        public double SecondsUntilStop;
        public Flag HasStore;
        public Flag StoreIsNew;
        public ulong SavedTick;
        public Bytes StoreFailure;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct ServerStats
    {
        internal uint StructSize;
        public uint Connections;
        public uint Players;
        public uint Actors;
        public double TickSeconds;
        public ulong SkippedTicks;
        public ulong DatagramsSent;
        public ulong BytesSent;
        public ulong DatagramsReceived;
        public ulong BytesReceived;
        public ulong DatagramsDropped;
        public ulong UnreliableDropped;
        public ulong ClampedValues;
        public ulong WaitingPlayers;
    }
}
