import static org.junit.Assert.assertEquals;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.junit.Test;

/** A JUnit test that marks its iterations for `gcm record`, and runs the same without it. */
public class OrdersTest {
  private static final int ORDERS = 200_000;

  private static void mark(String line) throws IOException {
    String marks = System.getenv("GCM_MARKS");
    if (marks != null) {
      try (OutputStream out = new FileOutputStream(marks, true)) {
        out.write((line + "\n").getBytes(StandardCharsets.UTF_8));
      }
    }
  }

  @Test
  public void indexesEveryOrder() throws IOException {
    for (int round = 0; round < 5; round++) {
      mark("iteration begin index" + (round == 0 ? " warmup" : ""));
      Map<String, Integer> index = new HashMap<>();
      for (int order = 0; order < ORDERS; order++) {
        index.put("order-" + order, order);
      }
      mark("iteration end ops=" + ORDERS);
      assertEquals(ORDERS, index.size());
    }
  }
}
