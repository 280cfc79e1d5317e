// The service of services.lua, which says what it does.
using System;
using System.IO;
using System.Runtime.InteropServices;

using var handler = PosixSignalRegistration.Create(PosixSignal.SIGTERM, _ =>
{
    Console.WriteLine("terminated");
    Environment.Exit(7);
});
var marks = OpenMarks();
Console.Error.WriteLine("to standard error");
Console.WriteLine("started");
for (bool hasWorked = false; ; System.Threading.Thread.Sleep(50))
{
    GC.Collect();
    marks.Write("begin\nend\n"u8);
    if (!hasWorked && File.Exists("work"))
    {
        hasWorked = true;
        int before = GC.CollectionCount(0);
        for (int n = 0; n < 1_000_000; n++) GC.KeepAlive(new byte[1000 + n % 2]);
        File.WriteAllText("count", $"{GC.CollectionCount(0) - before}\n");
        marks = OpenMarks();
        Console.WriteLine("worked");
    }
}

static FileStream OpenMarks() => new(
    Environment.GetEnvironmentVariable("GCM_MARKS") ?? "/dev/null",
    FileMode.Open, FileAccess.Write, FileShare.ReadWrite, bufferSize: 0);
