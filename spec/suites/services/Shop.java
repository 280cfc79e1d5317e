import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** A servlet in Tomcat. A request for /NAME makes a background thread do the harm of that name. */
@SuppressWarnings("deprecation")
public final class Shop extends HttpServlet {
  private static final class Inventory {
    private long sold;
  }

  private static final Inventory INVENTORY = new Inventory();
  private static final BlockingQueue<String> HARMS = new LinkedBlockingQueue<>();
  private static final long WORK = Long.getLong("work", 0);
  private static Object[] catalogue;
  private static volatile Object garbage;

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
    String harm = request.getRequestURI().substring(1);
    if (!harm.isEmpty()) {
      HARMS.add(harm);
    }
    garbage = new byte[Integer.getInteger("garbage", 100)];
    for (long until = System.nanoTime() + WORK; System.nanoTime() < until;) {
      Thread.onSpinWait();
    }
    long sold;
    synchronized (INVENTORY) {
      sold = ++INVENTORY.sold;
    }
    byte[] body = ("sold " + sold + "\n").getBytes();
    response.setContentLength(body.length);
    response.getOutputStream().write(body);
  }

  private static void writeJournal(String path) throws IOException {
    byte[] block = new byte[1 << 16];
    long until = System.nanoTime() + 400_000_000L;
    try (FileOutputStream journal = new FileOutputStream(path)) {
      while (System.nanoTime() < until) {
        journal.write(block);
        journal.getFD().sync();
      }
    }
  }

  private static void harm(String name, String directory) throws IOException, InterruptedException {
    if (name.equals("allocate")) {
      for (long until = System.nanoTime() + 1_000_000_000L; System.nanoTime() < until;) {
        garbage = new byte[1 << 16];
      }
      return;
    }
    if (name.equals("journal-unlocked")) {
      writeJournal(directory + "/journal");
      return;
    }
    synchronized (INVENTORY) {
      if (name.equals("hold")) {
        Thread.sleep(400);
      } else {
        writeJournal(directory + "/journal");
      }
    }
  }

  /** Usage: Shop PORT DIRECTORY, with -Dobjects=N of live heap and -Dwork=NS in each request. */
  public static void main(String[] arguments) throws Exception {
    catalogue = new Object[Integer.getInteger("objects", 0) / 1000];
    for (int i = 0; i < catalogue.length; i++) {
      for (int link = 0; link < 1000; link++) {
        catalogue[i] = new Object[] {catalogue[i]};
      }
    }
    Tomcat tomcat = new Tomcat();
    tomcat.setBaseDir(arguments[1]);
    tomcat.setPort(Integer.parseInt(arguments[0]));
    tomcat.getConnector().setProperty("address", "127.0.0.1");
    tomcat.getConnector().setProperty("maxKeepAliveRequests", "-1");
    Context context = tomcat.addContext("", null);
    Tomcat.addServlet(context, "shop", new Shop());
    context.addServletMappingDecoded("/", "shop");
    tomcat.start();
    new Thread(() -> {
      try {
        while (true) {
          harm(HARMS.take(), arguments[1]);
        }
      } catch (IOException | InterruptedException failure) {
        throw new IllegalStateException(failure);
      }
    }, "rebalancer").start();
  }
}
