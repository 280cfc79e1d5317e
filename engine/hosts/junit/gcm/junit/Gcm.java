package gcm.junit;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.function.Executable;

/** Budgets for a part of a test. */
public final class Gcm {
  private Gcm() {}

  /** Runs a block of one operation, and fails the test if the block breaks a budget. */
  public static void assertWithinBudget(Executable block, String... budgets) {
    assertWithinBudget(1, block, budgets);
  }

  /** The same for a block of so many operations, for budgets such as {@code "alloc.bytes/op < 64"}. */
  public static void assertWithinBudget(long ops, Executable block, String... budgets) {
    List<String> fields = new ArrayList<>();
    Measurement.addAll(fields, "budget", budgets);
    try (Measurement measurement = new Measurement(callerName() + Arrays.toString(budgets), fields)) {
      measurement.begin();
      block.execute();
      measurement.end(ops);
      String notes = measurement.check(false);
      if (!notes.isEmpty()) {
        System.err.println("gcm: " + notes);
      }
    } catch (Throwable thrown) {
      throw Gcm.<RuntimeException>unchecked(thrown);
    }
  }

  /** A block's baseline is named after its method and its budgets, which outlast a change of lines. */
  private static String callerName() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (!frame.getClassName().equals(Gcm.class.getName())) {
        return frame.getClassName() + "." + frame.getMethodName();
      }
    }
    return "block";
  }

  /** What the block throws reaches the runner as it is. */
  @SuppressWarnings("unchecked")
  private static <T extends Throwable> T unchecked(Throwable thrown) throws T {
    throw (T) thrown;
  }
}
