import java.util.Random;

/** A fixed amount of allocation, a little of which survives, so that collections never stop. */
public class Garbage {
    static volatile Object sink;

    public static void main(String[] arguments) {
        byte[][] live = new byte[50_000][];
        Random random = new Random(1);
        for (int n = 0; n < 30_000_000; n++) {
            byte[] block = new byte[64 + random.nextInt(400)];
            if (n % 16 == 0) live[random.nextInt(live.length)] = block;
            else sink = block;
        }
    }
}
