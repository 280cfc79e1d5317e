// Holds 40 MB, collects N times, 20 ms apart, and prints its own count.
var held = new byte[40_000][];
for (int n = 0; n < held.Length; n++) System.Array.Fill(held[n] = new byte[1000], (byte)1);
System.Console.WriteLine("started");
for (int n = int.Parse(args[0]); n > 0; n--)
{
    System.GC.Collect();
    System.Threading.Thread.Sleep(20);
}
System.Console.WriteLine("collections " + System.GC.CollectionCount(0));
System.GC.KeepAlive(held);
