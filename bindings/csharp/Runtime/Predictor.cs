namespace Throng
{
    /// <summary>What the server's game does to an actor with one input.</summary>
    public delegate void StepFunction<TState, TInput>(ref TState state, in TInput input);

    /// <summary>
    /// Runs the actor that a seat possesses ahead of the server, while its class is TState. In each
    /// frame, after polling, call Reconcile(), and then Send() while IsDue. Draw it at
    /// Client.TryGetPose(). Only numbers and ids are predicted: its texts and arrays are empty here.
    /// </summary>
    public sealed unsafe class Predictor<TState, TInput>
        where TState : unmanaged where TInput : unmanaged
    {
        private const int MostPending = 256;

        private readonly Client client;
        private readonly StepFunction<TState, TInput> step;
        private readonly uint seat;
        /// <summary>A ring, of <see cref="count"/> from <see cref="first"/> on.</summary>
        private readonly (ulong Number, TInput Input, TState State)[] pending =
            new (ulong, TInput, TState)[MostPending];
        private int first;
        private int count;
        private ulong forgotten;
        private Actor actor;
        private bool isActive;
        private TState settled;
        private TState previous;
        private TState current;

        public Predictor(Client client, StepFunction<TState, TInput> step, uint seat = 0) =>
            (this.client, this.step, this.seat) = (client, step, seat);

        /// <summary>A correction is drawn over this time, and not at once.</summary>
        public double EaseSeconds { get; set; }
        /// <summary>After the last input. Null unless the seat possesses a TState.</summary>
        public TState? State => isActive ? current : null;
        public bool IsDue => Follow().Due && isActive;

        /// <summary>Returns whether the server's word differed, so that inputs were replayed.</summary>
        public bool Reconcile()
        {
            ulong applied = Follow().Applied;
            if (!isActive)
            {
                return false;
            }
            while (count != 0 && pending[first].Number <= applied)
            {
                Settle();
            }
            uint corrected = 0;
            TState state = settled;
            if (applied >= forgotten)
            {
                Native.throng_client_reconcile(client.Handle, actor, client.Schema.Key<TState>(),
                    &state, (ulong)sizeof(TState), &corrected).Check();
            }
            if (corrected != 0)
            {
                previous = current = settled = state;
                for (int index = 0; index < count; ++index)
                {
                    ref var entry = ref pending[(first + index) % MostPending];
                    entry.State = Advance(entry.Input);
                }
            }
            Show(corrected != 0 ? EaseSeconds : 0);
            return corrected != 0;
        }

        public Status Send(TInput input)
        {
            Status status = client.SendInput(ref input, seat);
            ulong sent = Follow().Sent;
            if (status == Status.Ok && isActive)
            {
                input = client.Schema.WithoutPointers(input);
                forgotten = count == MostPending ? Settle() : forgotten;
                pending[(first + count++) % MostPending] = (sent, input, Advance(input));
                Show(0);
            }
            return status;
        }

        private InputProgress Follow()
        {
            InputProgress progress = client.GetInputProgress(seat);
            if (progress.Actor != actor)
            {
                actor = progress.Actor;
                isActive = client.TryGet(actor, out settled) && client.TryGetInfo(actor, out var info)
                    && info.ClassKey == client.Schema.Key<TState>();
                previous = current = settled = client.Schema.WithoutPointers(settled);
                (count, forgotten) = (0, 0);
            }
            return progress;
        }

        /// <summary>Takes the oldest input as done, and returns its number.</summary>
        private ulong Settle()
        {
            ulong number = pending[first].Number;
            settled = pending[first].State;
            first = (first + 1) % MostPending;
            --count;
            return number;
        }

        private TState Advance(in TInput input)
        {
            previous = current;
            step(ref current, input);
            return current;
        }

        private void Show(double easeSeconds)
        {
            TState before = previous;
            TState after = current;
            Native.throng_client_show_prediction(client.Handle, actor, client.Schema.Key<TState>(),
                &before, &after, (ulong)sizeof(TState), easeSeconds).Check();
        }
    }
}
