import java.io.FileOutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;

/** The service of services.lua, which says what it does. */
public class Service {
    static volatile byte[] garbage;

    static FileOutputStream openMarks() throws Exception {
        return new FileOutputStream(System.getenv().getOrDefault("GCM_MARKS", "/dev/null"));
    }

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().get(0).getCollectionCount();
    }

    public static void main(String[] arguments) throws Exception {
        sun.misc.Signal.handle(new sun.misc.Signal("TERM"), signal -> {
            System.out.println("terminated");
            System.exit(7);
        });
        FileOutputStream marks = openMarks();
        System.err.println("to standard error");
        System.out.println("started");
        for (boolean hasWorked = false; ; Thread.sleep(50)) {
            System.gc();
            marks.write("begin\nend\n".getBytes());
            if (!hasWorked && Files.exists(Path.of("work"))) {
                hasWorked = true;
                long before = collections();
                for (int n = 0; n < 1_000_000; n++) {
                    garbage = new byte[1000];
                }
                Files.writeString(Path.of("count"), collections() - before + "\n");
                marks = openMarks();
                System.out.println("worked");
            }
        }
    }
}
