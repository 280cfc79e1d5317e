import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;

/** An HTTP service of 200 threads on the loopback address. Its argument is the port. */
public final class Service {
    private static final int THREADS = 200;
    private static final int CARTS = 2000;
    private static final int CART_SIZE = 8192;
    private static final ConcurrentHashMap<Integer, byte[]> CACHE = new ConcurrentHashMap<>();

    private Service() {
    }

    private static void serve(HttpExchange exchange) throws IOException {
        for (int n = 0; n < 8; n++) {
            CACHE.put(ThreadLocalRandom.current().nextInt(CARTS), new byte[CART_SIZE]);
        }
        exchange.sendResponseHeaders(204, -1);
        exchange.close();
    }

    public static void main(String[] arguments) throws IOException {
        int port = Integer.parseInt(arguments[0]);
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
        HttpServer server = HttpServer.create(address, 0);
        ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(THREADS);
        pool.prestartAllCoreThreads();
        server.setExecutor(pool);
        server.createContext("/", Service::serve);
        server.start();
    }
}
