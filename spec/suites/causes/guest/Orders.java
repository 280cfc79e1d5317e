import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Random;

/**
 * An order book. "serve N" replaces orders for N rounds. "steps N" runs N full collections, and
 * asks on its standard streams before each; "steps N spin" adds a thread that is slow to halt.
 */
public class Orders {
    static final class Order {
        final long[] lines = new long[4];
        Order previous;
    }

    static final Order[] book = new Order[100_000];
    static volatile long sink;

    static void serve(int rounds) throws InterruptedException {
        Random random = new Random(1);
        for (int round = 0; round < rounds; round++) {
            for (int n = 0; n < 20_000; n++) {
                Order order = new Order();
                order.previous = new Order();
                if (n % 8 == 0) book[random.nextInt(book.length)] = order;
            }
            Thread.sleep(20);
        }
    }

    /** With the serial collector, the compiler leaves no safepoint check in a loop counted by an int. */
    static long checksum(int length) {
        long sum = 1;
        for (int n = 0; n < length; n++) sum = sum * 31 + (sum >>> 7) + n;
        return sum;
    }

    static void spin() {
        for (int n = 0; n < 20_000; n++) sink = checksum(100);
        Thread spinner = new Thread(() -> {
            while (true) sink = checksum(40_000_000);
        }, "checksum");
        spinner.setDaemon(true);
        spinner.start();
    }

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[1]);
        for (int n = 0; n < book.length; n++) book[n] = new Order();
        if (arguments[0].equals("serve")) {
            serve(count);
            return;
        }
        if (arguments.length > 2) spin();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (int step = 0; step <= count; step++) {
            System.out.println("ready");
            in.readLine();
            if (step < count) System.gc();
        }
    }
}
