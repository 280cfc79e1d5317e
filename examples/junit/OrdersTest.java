import static org.junit.jupiter.api.Assertions.assertEquals;

import gcm.junit.Gcm;
import gcm.junit.GcmBudget;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Run with JUnit 5, with the jar from `make packages` on the class path and `gcm` on PATH. */
class OrdersTest {
  private final int[] cents = new int[20_000];

  OrdersTest() {
    Arrays.fill(cents, 250);
  }

  private long revenue() {
    long sum = 0;
    for (int order : cents) {
      sum += order;
    }
    return sum;
  }

  @Test
  @GcmBudget({"alloc.bytes < 1MB", "pause.max < 100ms"})
  void addsUpTheRevenue() {
    assertEquals(5_000_000, revenue());
  }

  @Test
  void addsWithoutGarbage() {
    Gcm.assertWithinBudget(cents.length, this::revenue, "alloc.bytes/op < 1");
  }
}
