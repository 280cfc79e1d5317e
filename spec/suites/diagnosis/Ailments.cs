// A service with one known GC ailment. Usage: Ailments MODE SECONDS, with a heap limit of 128 MB.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;

static class Ailments
{
    static readonly List<byte[]> Kept = new List<byte[]>();
    public static object Sink;

    static void Main(string[] args)
    {
        string mode = args[0];
        double seconds = double.Parse(args[1]);
        var cache = new byte[mode == "small" ? 104_000 : 16_000][];
        var random = new Random(1);
        var watch = Stopwatch.StartNew();
        for (long turn = 1; watch.Elapsed.TotalSeconds < seconds; turn++)
        {
            double done = watch.Elapsed.TotalSeconds / seconds;
            // The cache fills during the first quarter, which is growth but no leak.
            int filled = (int)Math.Min(cache.Length, 1 + 4 * done * cache.Length);
            for (int i = 0; i < 200; i++) Sink = new byte[1000];
            for (int i = 0; i < (mode == "small" ? 200 : 20); i++) cache[random.Next(filled)] = new byte[1000];
            while (mode == "leak" && Kept.Count < done * 60_000) Kept.Add(new byte[1000]);
            if (mode == "large" && turn % 4 == 0) Sink = new byte[3 << 20];
            if (mode == "explicit" && turn % 500 == 0) GC.Collect();
            Thread.Sleep(1);
        }
    }
}
