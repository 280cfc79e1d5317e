// Three threads wait for a monitor that another holds for 200 ms.
using System.Threading;

var inventory = new object();
new Thread(() => { lock (inventory) Thread.Sleep(200); }) { Name = "rebalancer" }.Start();
for (int i = 0; i < 3; i++)
{
    Thread.Sleep(20);
    new Thread(() => { lock (inventory) { } }) { Name = "buyer" }.Start();
}
Thread.Sleep(300);
