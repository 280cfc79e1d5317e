import jdk.jfr.Event;
import jdk.jfr.Name;

/** Flood COLLECTIONS EVENTS: waits for a line, fills its GC log and its JFR recording, and waits again. */
public class Flood {
    static volatile byte[] garbage;

    @Name("flood.Drop")
    static class Drop extends Event {
        String text = "x".repeat(4000);
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("started");
        System.in.read();
        var young = java.lang.management.ManagementFactory.getGarbageCollectorMXBeans().get(0);
        while (young.getCollectionCount() < Integer.parseInt(arguments[0])) {
            garbage = new byte[100_000];
        }
        for (int n = Integer.parseInt(arguments[1]); n > 0; n--) {
            new Drop().commit();
            if (n % 20 == 0) {
                Thread.sleep(4);
            }
        }
        System.out.println("collections " + young.getCollectionCount());
        System.in.read();
    }
}
