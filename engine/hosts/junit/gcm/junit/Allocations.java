package gcm.junit;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * The bytes that the creating thread allocates, which the JVM counts exactly, and samples of where.
 * A stack costs a safepoint, so one is taken only when the count has just grown.
 */
final class Allocations implements Runnable {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final long POLL_NANOS = 200_000;
  private static final long SAMPLE_BYTES = 65_536;
  private static final String[] LIBRARIES = {"java.", "jdk.", "sun.", "com.sun.", "org.junit.", "gcm.junit."};

  private final Thread subject = Thread.currentThread();
  private final Thread sampler = new Thread(this, "gcm allocations");
  private final Map<String, Long> sites = new ConcurrentHashMap<>();
  private final long atStart;
  private long sampled;
  private volatile boolean isStopped;

  Allocations() {
    sampled = count();
    sampler.setDaemon(true);
    sampler.start();
    atStart = count();
  }

  /** It is negative where the JVM does not count, as for a virtual thread. */
  @SuppressWarnings("deprecation")
  private long count() {
    return THREADS.getThreadAllocatedBytes(subject.getId());
  }

  /** Returns the bytes, or a negative number if they are not known. */
  long stop() {
    long atStop = count();
    isStopped = true;
    return atStart < 0 ? -1 : atStop - atStart;
  }

  Map<String, Long> sites() {
    return sites;
  }

  @Override
  public void run() {
    long pause = POLL_NANOS;
    while (!isStopped) {
      LockSupport.parkNanos(pause);
      long now = count();
      if (now - sampled >= SAMPLE_BYTES && !isStopped) {
        String site = siteOf(subject.getStackTrace());
        if (site != null) {
          sites.merge(site, now - sampled, Long::sum);
        }
        sampled = now;
        // A long test has samples enough, and is disturbed less and less often.
        pause = Math.min(pause + pause / 8, 100 * POLL_NANOS);
      }
    }
  }

  private static String siteOf(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack) {
      boolean isLibrary = false;
      for (String library : LIBRARIES) {
        isLibrary |= frame.getClassName().startsWith(library);
      }
      if (!isLibrary) {
        return frame.toString().replaceFirst("^.*/", "");
      } else if (frame.getClassName().startsWith("gcm.junit.")) {
        return null;
      }
    }
    return null;
  }
}
