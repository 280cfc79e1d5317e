package gcm.junit;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * A GC log of this JVM, turned on at first use, which gcm reads. The collectors' notifications would
 * be simpler, but they round to milliseconds, come late, and before JDK 20 leave G1's remark out.
 */
final class GcLog {
  /** Null on a JVM that has no unified logging. */
  static final String PATH = start();

  private GcLog() {}

  private static String start() {
    try {
      File file = File.createTempFile("gcm-junit-", ".log");
      file.deleteOnExit();
      // `timenanos` is the clock of System.nanoTime.
      String[] arguments = {
        "output=\"file=" + file + "\"", "output_options=filecount=0", "what=gc*,safepoint",
        "decorators=timenanos,level,tags",
      };
      Object complaint = ManagementFactory.getPlatformMBeanServer().invoke(
          new ObjectName("com.sun.management:type=DiagnosticCommand"),
          "vmLog",
          new Object[] {arguments},
          new String[] {String[].class.getName()});
      return complaint == null || complaint.toString().isBlank() ? file.toString() : null;
    } catch (IOException | JMException error) {
      return null;
    }
  }
}
