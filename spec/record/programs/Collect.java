import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;

/** Holds 40 MB, collects N times, 20 ms apart, and prints its own count and a property. */
public class Collect {
    static byte[][] held = new byte[40_000][];

    public static void main(String[] arguments) throws Exception {
        for (int n = 0; n < held.length; n++) held[n] = new byte[1000];
        Thread idle = new Thread(() -> {
            while (true) LockSupport.parkNanos(20_000_000);
        }, "collector-of-garbage 1");
        idle.setDaemon(true);
        idle.start();
        System.out.println("started " + System.getProperty("kept"));
        for (int n = Integer.parseInt(arguments[0]); n > 0; n--) {
            System.gc();
            Thread.sleep(20);
        }
        long count = 0;
        for (var collector : ManagementFactory.getGarbageCollectorMXBeans())
            count += collector.getCollectionCount();
        System.out.println("collections " + count);
    }
}
