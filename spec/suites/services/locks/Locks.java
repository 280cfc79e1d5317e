import java.lang.management.ManagementFactory;

/** Three threads wait for a monitor that another holds for 200 ms; then the threads are dumped. */
public final class Locks {
  private static final class Inventory {
    private int sold;
  }

  private static final Inventory INVENTORY = new Inventory();

  private Locks() { }

  private static void pause(long milliseconds) {
    try {
      Thread.sleep(milliseconds);
    } catch (InterruptedException interrupted) {
      throw new IllegalStateException(interrupted);
    }
  }

  /** Takes no arguments. */
  public static void main(String[] arguments) {
    new Thread(() -> {
      synchronized (INVENTORY) {
        pause(200);
      }
    }, "inventory-rebalancer").start();
    for (int i = 0; i < 3; i++) {
      pause(20);
      new Thread(() -> {
        synchronized (INVENTORY) {
          INVENTORY.sold++;
        }
      }, "checkout-worker-" + i).start();
    }
    pause(300);
    ManagementFactory.getThreadMXBean().dumpAllThreads(true, true);
  }
}
