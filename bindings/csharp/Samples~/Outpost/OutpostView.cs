using System.Collections.Generic;
using UnityEngine;

/// <summary>Put it on any object, and start <c>./dev outpost</c>.</summary>
public sealed class OutpostView : MonoBehaviour
{
    public string address = "127.0.0.1:7777";

    private readonly Dictionary<Throng.Actor, Transform> cubes = new();
    private Throng.Client client;

    private void OnEnable()
    {
        using var schema = Outpost.GameSchema.Create();
        client = new Throng.Client(schema, new Throng.ClientOptions { GameVersion = 2 });
        client.Connect(address, "unity");
    }

    private void OnDisable() => client.Dispose();

    private void Update()
    {
        client.Update();
        while (client.Poll(out var next))
        {
            if (next.Kind == Throng.EventKind.Spawned)
            {
                cubes[next.Actor] = GameObject.CreatePrimitive(PrimitiveType.Cube).transform;
            }
            else if (next.Kind == Throng.EventKind.Despawned && cubes.Remove(next.Actor, out var cube))
            {
                Destroy(cube.gameObject);
            }
        }
        foreach (var drawn in client.Poses())
        {
            var at = drawn.Pose.Position;
            cubes[drawn.Actor].position = new Vector3(at.X, at.Z, at.Y);
        }
    }
}
