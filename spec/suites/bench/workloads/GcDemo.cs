// An allocation workload with iteration markers, for Linux on x86-64.
// usage: GcDemo ITERATIONS MB_PER_ITERATION LIVE_MB THREADS SEED [flags]
// flags: induce (GC.Collect in several modes), bgc (ask for background GCs),
//        flood=N (N Tick events per iteration), kill=N (SIGKILL itself in iteration N)
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Globalization;
using System.Linq;
using System.Runtime;
using System.Runtime.InteropServices;
using System.Threading;

[EventSource(Name = "Demo-Bench")]
sealed class Bench : EventSource
{
    public static readonly Bench Log = new Bench();
    [Event(1)] public void IterationStart(string name, int iteration) { WriteEvent(1, name, iteration); }
    [Event(2)] public void IterationStop(string name, int iteration, long allocatedBytes) { WriteEvent(2, name, iteration, allocatedBytes); }
    // CLOCK_MONOTONIC just before the write, and the writer's kernel tid.
    [Event(3)] public void Clock(long monotonicNs, long tid) { WriteEvent(3, monotonicNs, tid); }
    [Event(4)] public void Tick(int n) { WriteEvent(4, n); }
}

sealed class Node { public Node Left, Right; public byte[] Data; }

static class GcDemo
{
    struct Timespec { public long Sec, Nsec; }
    [DllImport("libc")] static extern int clock_gettime(int clock, out Timespec t);
    [DllImport("libc")] static extern long syscall(long number);
    [DllImport("libc")] static extern int getpid();
    [DllImport("libc")] static extern int kill(int pid, int signal);
    static long Now() { clock_gettime(1, out var t); return t.Sec * 1000000000 + t.Nsec; }
    static long Tid() { return syscall(186); } // gettid on x86-64

    static Node[] live;
    static readonly object[] large = new object[8];
    static object sink;

    static Node Tree(int depth) // depth 4 is about 2.5 KB
    {
        return depth == 0 ? new Node { Data = new byte[56] } : new Node { Left = Tree(depth - 1), Right = Tree(depth - 1) };
    }

    static void Churn(long bytes, int seed)
    {
        var random = new Random(seed);
        long tid = Tid();
        Bench.Log.Clock(Now(), tid);
        long end = GC.GetAllocatedBytesForCurrentThread() + bytes;
        for (int i = 1; GC.GetAllocatedBytesForCurrentThread() < end; i++)
        {
            Node n = Tree(4);
            if (random.Next(8) == 0) live[random.Next(live.Length)] = n; else sink = n;
            if (i % 1500 == 0) large[random.Next(large.Length)] = new byte[100000 + random.Next(900000)];
        }
    }

    static void Main(string[] a)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        int iterations = int.Parse(a[0]), mb = int.Parse(a[1]), liveMb = int.Parse(a[2]), threads = int.Parse(a[3]), seed = int.Parse(a[4]);
        int Option(string key, int none) => a.Where(s => s.StartsWith(key + "=")).Select(s => int.Parse(s.Substring(key.Length + 1))).DefaultIfEmpty(none).First();
        int flood = Option("flood", 0), killAt = Option("kill", -1);
        bool induce = a.Contains("induce"), bgc = a.Contains("bgc");
        Bench.Log.Clock(Now(), Tid());
        live = new Node[liveMb * 400];
        for (int i = 0; i < live.Length; i++) live[i] = Tree(4);

        var rows = new List<string>();
        for (int it = 0; it < iterations; it++)
        {
            Bench.Log.IterationStart("churn", it);
            int count = GC.CollectionCount(0);
            long before = GC.GetAllocatedBytesForCurrentThread(), share = ((long)mb << 20) / threads;
            if (bgc && it % 2 == 1) GC.Collect(2, GCCollectionMode.Forced, false);
            var others = Enumerable.Range(1, threads - 1).Select(k => new Thread(() => Churn(share, seed + 100 * it + k))).ToList();
            others.ForEach(t => t.Start());
            Churn(share, seed + 100 * it);
            others.ForEach(t => t.Join());
            for (int i = 0; i < flood; i++) Bench.Log.Tick(i);
            if (it == killAt) kill(getpid(), 9);
            if (induce)
                switch (it % 4)
                {
                    case 0: GC.Collect(0); break;
                    case 1: GC.Collect(1); break;
                    case 2: GC.Collect(); break;
                    case 3:
                        GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
                        GC.Collect(2, GCCollectionMode.Forced, true, true);
                        break;
                }
            long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
            count = GC.CollectionCount(0) - count;
            Bench.Log.IterationStop("churn", it, allocated);
            rows.Add($"{{\"iteration\": {it}, \"gc_count\": {count}, \"main_thread_allocated_bytes\": {allocated}}}");
        }
        Thread.Sleep(400); // let a background GC finish
        var pause = typeof(GC).GetMethod("GetTotalPauseDuration"); // .NET 7 and later
        string pauseMs = pause == null ? "null" : ((TimeSpan)pause.Invoke(null, null)).TotalMilliseconds.ToString("R");
        Console.WriteLine($"{{\"runtime\": \"{Environment.Version}\", \"pid\": {getpid()}, \"server\": {(GCSettings.IsServerGC ? "true" : "false")}, " +
            $"\"collection_count\": [{GC.CollectionCount(0)}, {GC.CollectionCount(1)}, {GC.CollectionCount(2)}], \"total_pause_ms\": {pauseMs}, " +
            $"\"total_allocated_bytes\": {GC.GetTotalAllocatedBytes(true)}, \"main_thread_allocated_bytes\": {GC.GetAllocatedBytesForCurrentThread()}, " +
            $"\"iterations\": [{string.Join(", ", rows)}]}}");
    }
}
