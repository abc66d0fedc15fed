// The constants of throng.h, which says what each means.
namespace Throng
{
    public enum Status
    {
        Ok = 0,
        Nothing = 1,
        Stopped = 2,
        Refused = -1,
        Gone = -2,
        TooLarge = -3,
        QueueFull = -4,
        NotOwner = -5,
        Unsupported = -6,
        OutOfMemory = -7,
        Internal = -8,
    }

    public enum FieldType : uint
    {
        Bool = 1,
        Int8 = 2,
        Uint8 = 3,
        Int16 = 4,
        Uint16 = 5,
        Int32 = 6,
        Uint32 = 7,
        Int64 = 8,
        Uint64 = 9,
        Float = 10,
        Double = 11,
        Vec3 = 12,
        Vec3Double = 13,
        Quat = 14,
        QuatDouble = 15,
        String = 16,
        Bytes = 17,
        Actor = 18,
        Subobject = 19,
        Asset = 20,
        Struct = 21,
        Custom = 22,
    }

    public enum Container : uint
    {
        Single = 0,
        Optional = 1,
        Array = 2,
    }

    public enum Codec : uint
    {
        Exact = 0,
        Range = 1,
        Quantized = 2,
        Angle = 3,
        Position = 4,
        Rotation = 5,
    }

    public enum Audience : uint
    {
        All = 0,
        Owner = 1,
        AllButOwner = 2,
        Simulated = 3,
        Autonomous = 4,
        InitialOnly = 5,
        Team = 6,
        Members = 7,
        Switched = 8,
        Nobody = 9,
    }

    public enum Notify : uint
    {
        Never = 0,
        OnChange = 1,
        Always = 2,
    }

    public enum To : uint
    {
        Server = 0,
        Owner = 1,
        Viewers = 2,
    }

    public enum EventKind : uint
    {
        LoginRequested = 1,
        Joined = 2,
        Rejoined = 3,
        Left = 4,
        Message = 5,
        Call = 6,
        SpawnRejected = 7,
        LoadLevel = 8,
        Spawned = 9,
        Updated = 10,
        Changed = 11,
        ItemAdded = 12,
        ItemChanged = 13,
        ItemRemoved = 14,
        SubobjectAdded = 15,
        SubobjectRemoved = 16,
        OwnerChanged = 17,
        Attached = 18,
        Paused = 19,
        Whole = 20,
        PlacedGone = 21,
        Despawned = 22,
        ViewComplete = 23,
        Redirected = 24,
        Disconnected = 25,
        PlacedBack = 26,
        LinkLost = 27,
        LinkResumed = 28,
        LifetimeEnded = 29,
    }

    public enum CloseReason : uint
    {
        Left = 1,
        Kicked = 2,
        TimedOut = 3,
        ServerStopped = 4,
        ServerFull = 5,
        LoginRefused = 6,
        JoinRefused = 7,
        WrongGame = 8,
        ClientOutdated = 9,
        ServerOutdated = 10,
        SchemaMismatch = 11,
        TicketRequired = 12,
        TicketInvalid = 13,
        TicketExpired = 14,
        TicketUsed = 15,
        Replaced = 16,
        Redirected = 17,
        Backlog = 18,
        ProtocolError = 19,
        Unreachable = 20,
        ServerRestarted = 21,
    }

    public enum DespawnReason : uint
    {
        Destroyed = 0,
        OutOfView = 1,
        Travel = 2,
        TornOff = 3,
        Disconnected = 4,
        Rejected = 5,
    }

    public enum Ownership : uint
    {
        Unowned = 0,
        Owned = 1,
        Possessed = 2,
    }

    public enum ClientState : uint
    {
        Disconnected = 0,
        Connecting = 1,
        Loading = 2,
        Playing = 3,
        Closing = 4,
    }

    public enum Visibility : uint
    {
        ByPolicy = 0,
        Shown = 1,
        Hidden = 2,
    }

    public enum Relation : uint
    {
        Children = 0,
        Subobjects = 1,
        OwnedActors = 2,
    }
}
