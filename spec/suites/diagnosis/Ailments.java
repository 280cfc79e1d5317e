import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A service with one known GC ailment. Usage: Ailments MODE SECONDS, with a heap of 96 MB. */
public final class Ailments {
    private static final List<Object> KEPT = new ArrayList<>();
    private static Object sink;

    private Ailments() {
    }

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass(null, code, 0, code.length);
        }
    }

    private static byte[] ownCode() throws Exception {
        try (InputStream in = Ailments.class.getResourceAsStream("Ailments.class")) {
            byte[] code = new byte[in.available()];
            new java.io.DataInputStream(in).readFully(code);
            return code;
        }
    }

    /** Runs the service. */
    public static void main(String[] args) throws Exception {
        String mode = args[0];
        long began = System.nanoTime();
        long length = Long.parseLong(args[1]) * 1_000_000_000L;
        byte[] code = ownCode();
        boolean isSmall = "small".equals(mode);
        byte[][] cache = new byte[isSmall ? 80_000 : 16_000][];
        Random random = new Random(1);
        for (long turn = 1; System.nanoTime() - began < length; turn++) {
            double done = (double) (System.nanoTime() - began) / length;
            // The cache fills during the first quarter, which is growth but no leak.
            int filled = (int) Math.min(cache.length, 1 + 4 * done * cache.length);
            for (int i = 0; i < 400; i++) {
                sink = new byte[1000];
            }
            for (int i = 0; i < (isSmall ? 400 : 20); i++) {
                cache[random.nextInt(filled)] = new byte[1000];
            }
            while ("leak".equals(mode) && KEPT.size() < done * 45_000) {
                KEPT.add(new byte[1000]);
            }
            if ("large".equals(mode)) {
                sink = turn % 4 == 0 ? new byte[3 << 20] : null;
            } else if ("explicit".equals(mode) && turn % 500 == 0) {
                System.gc();
            } else if ("metaspace".equals(mode)) {
                KEPT.add(new Loader().define(code));
            }
            Thread.sleep(1);
        }
    }
}
