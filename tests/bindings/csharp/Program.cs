using System;
using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using Outpost;
using Throng;

// With an address it plays churn for churn_judge. Otherwise it runs a C# server and its clients.
internal static class Program
{
    private static void Main(string[] arguments)
    {
        if (arguments.Length != 0)
        {
            PlayChurn(arguments[0]);
            return;
        }
        PlaysWithoutAllocating();
        NamesEachCause();
    }

    private static void Check(bool holds, string what)
    {
        if (!holds)
        {
            throw new InvalidOperationException($"not so: {what}");
        }
    }

    private static void PlayChurn(string address)
    {
        using var schema = ThrongBench.GameSchema.Create();
        using var client = new Client(schema);
        client.SetFaults(new Faults { LossRatio = 0.1, DelaySeconds = 0.03, JitterSeconds = 0.02 });
        client.Connect(address);
        while (true)
        {
            Thread.Sleep(10);
            client.Update();
            while (client.Poll(out var next))
            {
                if (next.Kind == EventKind.Disconnected)
                {
                    bool stopped = next.CloseReason == CloseReason.ServerStopped;
                    Console.WriteLine(stopped ? "server_stopped" : next.CloseReason.ToString());
                    return;
                }
                if (next.Kind == EventKind.Despawned
                    && next.DespawnReason == DespawnReason.Disconnected)
                {
                    string fields = Describe(client, schema.NameOf(next.ClassKey));
                    Console.WriteLine($"{next.Actor.Slot} {next.Actor.Generation} {fields}");
                }
            }
        }
    }

    private static string Describe(Client client, string className)
    {
        static string Body(Vec3 at, int health) =>
            FormattableString.Invariant($"{at.X} {at.Y} {health}");
        switch (className)
        {
            case "crate":
                var crate = client.Current<ThrongBench.Crate>();
                return $"{Body(crate.Position, crate.Health)} {crate.Step} {crate.Items.Count} "
                    + crate.Label.ToString().Length;
            case "pawn":
                var pawn = client.Current<ThrongBench.Pawn>();
                return Body(pawn.Position, pawn.Health);
            case "npc":
                var npc = client.Current<ThrongBench.Npc>();
                return Body(npc.Position, npc.Health);
            case "sign":
                return "";
            default:
                var prop = client.Current<ThrongBench.Prop>();
                return Body(prop.Position, prop.Health);
        }
    }

    private static void Walk(ref Hero hero, in Controls controls) =>
        hero.Position.X += controls.Move.X * 0.2f;

    private static void RunTick(Server server)
    {
        if (!server.BeginTick())
        {
            return;
        }
        while (server.Poll(out var next))
        {
            if (next.Kind == EventKind.Joined)
            {
                Actor hero = server.Spawn(new Hero { Name = next.Text, Health = 100 });
                server.Possess(next.Player, hero);
                server.Attach(server.Spawn(new Chest { Position = new Vec3(0, 2, 0) }), hero);
            }
            else if (server.Schema.TryGetCall(next, out Controls controls)
                && server.TryGet(next.Actor, out Hero hero))
            {
                Walk(ref hero, controls);
                server.Set(next.Actor, hero);
                server.Broadcast(new News { Text = server.Scratch.Text("à pied") });
            }
        }
        server.EndTick();
    }

    private static Server MakeServer(Schema schema, string[]? keys = null) => new(schema,
        "log.level = 'error'\nserver = { listen = '127.0.0.1:0', tick_rate = 60, threads = 1 }",
        ticketKeys: keys);

    private static void PlaysWithoutAllocating()
    {
        using var schema = GameSchema.Create();
        using var server = MakeServer(schema);
        using var client = new Client(schema);
        var predictor = new Predictor<Hero, Controls>(client, Walk);
        client.SetFaults(new Faults { DelaySeconds = 0.05 });
        client.Connect(server.GetInfo().Address.ToString(), "zoë");
        int corrections = 0;
        int heard = 0;
        void PlayUntil(int news)
        {
            for (int frame = 0; frame < 3600 && heard < news; ++frame)
            {
                RunTick(server);
                client.Update();
                while (client.Poll(out var next))
                {
                    heard += schema.TryGetCall(next, out News one) && one.Text.Span.Length == 7
                        ? 1 : 0;
                }
                corrections += predictor.Reconcile() ? 1 : 0;
                while (predictor.IsDue)
                {
                    predictor.Send(new Controls { Move = new Vec3(0.9f, 0, 0) });
                }
                foreach (var drawn in client.Poses<Hero>())
                {
                    Check(client.TryGetInterpolated(drawn.Actor, out Hero _), "it is a hero");
                }
                client.Flush();
            }
            Check(heard >= news, "the news came");
        }

        PlayUntil(30);
        long before = GC.GetAllocatedBytesForCurrentThread();
        PlayUntil(90);
        Check(GC.GetAllocatedBytesForCurrentThread() == before, "a frame allocates nothing");
        Check(corrections == 0, "nothing was corrected");
        Actor own = client.Possessed();
        Check(client.TryGet(own, out Hero sent) && sent.Name.ToString() == "zoë", "it has its name");
        Check(predictor.State?.Position.X > sent.Position.X + 0.3, "it is ahead of the server");
        Check(predictor.State?.Name.ToString() == "", "a predictor keeps no pointer");
        Check(!client.TryGet(own, out Cart _), "it is no cart");
        Check(client.TryGetPose(own, out var pose)
            && Math.Abs(client.Poses<Chest>()[0].Pose.Position.X - pose.Position.X) < 0.01,
            "what it carries is drawn with it");

        Check(server.TryGet(own, out Hero truth), "the server has it");
        truth.Position.Y = 5;
        server.Set(own, truth);
        PlayUntil(130);
        Check(corrections == 1 && predictor.State?.Position.Y == 5, "a push is corrected once");
        var sphere = new Search { From = truth.Position, Radius = 99, ClassKey = schema.Key<Hero>() };
        Check(server.Search(sphere)[0].Actor == own, "a search finds it");
        var restored = server.Restore(server.Save(new[] { own }, destroy: true).Span);
        Check(restored.Actors.Count == 2 && server.Actors().Count == 2, "it is restored");
    }

    private static void NamesEachCause()
    {
        using var schema = GameSchema.Create();
        string key = Tickets.GenerateKey();
        using var server = MakeServer(schema, new[] { key });
        string address = server.GetInfo().Address.ToString();
        string Ticket(string sealer) => Tickets.Mint(sealer, "ann", DateTimeOffset.Now.AddHours(1));
        string Outcome(string to, string? ticket, double timeoutSeconds = 60)
        {
            var options = new ClientOptions { ConnectTimeoutSeconds = timeoutSeconds };
            using var client = new Client(schema, options);
            try
            {
                client.Connect(to, ticket: ticket);
            }
            catch (ThrongException error)
            {
                return error.Message;
            }
            for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < 90;)
            {
                RunTick(server);
                client.Update();
                while (client.Poll(out var next))
                {
                    if (next.Kind == EventKind.Joined)
                    {
                        server.ShutDown();
                    }
                    else if (next.Kind == EventKind.Disconnected)
                    {
                        return $"{next.CloseReason}: {next.Text}";
                    }
                }
            }
            return "nothing";
        }

        Check(Outcome("no port", null).Contains("is not an address"), "a wrong address");
        Check(Outcome(address, "x").Contains("not a ticket"), "a text that is no ticket");
        Check(Outcome(address, Ticket(Tickets.GenerateKey())).StartsWith("TicketInvalid: the",
            StringComparison.Ordinal), "a stranger's ticket");
        Check(Outcome(address, Ticket(key)).Contains("ServerStopped"), "a server that stops");
        using var deaf = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
        string silent = $"{deaf.Client.LocalEndPoint}";
        Check(Outcome(silent, null, 0.2) == $"Unreachable: no answer from {silent}", "no server");
    }
}
