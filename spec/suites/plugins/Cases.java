import static org.junit.jupiter.api.Assertions.assertEquals;

import gcm.junit.Gcm;
import gcm.junit.GcmBudget;
import java.util.LinkedList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** Tests with known behaviour. Each whose name has `fails` must fail, and the others must pass. */
class Cases {
  static volatile Object sink;

  static void churn(int times) {
    for (int i = 0; i < times; i++) {
      sink = new byte[100_000];
    }
  }

  @Test
  @GcmBudget({"alloc.bytes < 1MB", "pause.max < 10ms"})
  void healthy() {
    churn(2);
  }

  @Test
  @GcmBudget("alloc.bytes < 1MB")
  void failsOnGarbage() {
    churn(5000);
  }

  @Test
  @GcmBudget("threads.running < 1s")
  void failsOnTheUnknown() {}

  @Test
  @GcmBudget("alloc.bytes < 1GB")
  void failsByItself() {
    assertEquals("own", "reason");
  }

  @Test
  @GcmBudget(value = "collected < 1", metrics = "collected.lua")
  void failsOnAnOwnMetric() {
    System.gc();
  }

  @Test
  @GcmBudget("counters.task-clock < 50ms")
  void sleepsWithoutTheCpu() throws InterruptedException {
    Thread.sleep(100);
  }

  @RepeatedTest(4)
  void blockIsExact() {
    Gcm.assertWithinBudget(100, () -> churn(100), "alloc.bytes/op > 100000", "alloc.bytes/op < 100100");
  }

  @Test
  void failsInABlock() {
    Gcm.assertWithinBudget(() -> churn(100), "alloc.bytes < 1MB");
  }

  @Test
  @GcmBudget(value = "duration.count == 3", warmup = 1, repeat = 3)
  void repeats() {}

  @Test
  @GcmBudget(value = "alloc.bytes < 10MB", warmup = 1)
  void sized() {
    sink = new byte[Integer.getInteger("size", 100_000)];
  }

  @Nested
  @GcmBudget("pause.max < 10ms")
  class WithALargeHeap {
    private final List<Object> heap = new LinkedList<>();

    @BeforeEach
    void fill() {
      for (int i = 0; i < 2_000_000; i++) {
        heap.add(new int[1]);
      }
    }

    @Test
    void failsOnAPause() {
      System.gc();
    }

    @AfterEach
    void empty() {
      heap.clear();
    }
  }
}
