package gcm.junit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** What gcm measures under one name, on the calling thread: one region or several. */
final class Measurement implements AutoCloseable {
  private static final Queue<Child> IDLE = new ConcurrentLinkedQueue<>();
  private static final String[] LOGGED = {
    "gc.pause", "gc.collection", "gc.phase", "gc.stall", "runtime.stop",
  };

  private final Child child;
  private final boolean countsBytes;
  private final String log;
  private Allocations allocations;
  private long start;

  Measurement(String name, List<String> options) {
    List<String> fields = new ArrayList<>(options);
    addAll(fields, "protocol", "1");
    addAll(fields, "name", name);
    addAll(fields, "baseline", System.getProperty("gcm.baseline", ""));
    addAll(fields, "save", System.getProperty("gcm.saveBaseline", ""));
    addThread(fields);
    Child idle = IDLE.poll();
    child = idle != null && idle.isAlive() ? idle : new Child();
    List<String> wanted;
    try {
      wanted = List.of(child.ask("open", fields).split(" "));
    } catch (AssertionError error) {
      IDLE.add(child);
      throw error;
    }
    countsBytes = wanted.contains("gc.alloc");
    boolean readsLog = false;
    for (String type : LOGGED) {
      readsLog |= wanted.contains(type);
    }
    log = readsLog ? GcLog.PATH : null;
  }

  static void addAll(List<String> fields, String name, String... values) {
    for (String value : values) {
      fields.add(name + "=" + value);
    }
  }

  /** Java has no call for the kernel's id of a thread, but this link is PID/task/TID. */
  private static void addThread(List<String> fields) {
    try {
      Path link = Files.readSymbolicLink(Path.of("/proc/thread-self"));
      addAll(fields, "pid", link.getName(0).toString());
      addAll(fields, "tid", link.getFileName().toString());
    } catch (IOException error) {
      // Without the ids, gcm says that the counters are missing.
      return;
    }
  }

  void begin() {
    child.ask("begin", log == null ? List.of() : List.of("log=" + log));
    if (countsBytes) {
      allocations = new Allocations();
    }
    start = System.nanoTime();
  }

  void end(long ops) {
    long duration = System.nanoTime() - start;
    long allocated = countsBytes ? allocations.stop() : -1;
    List<String> fields = new ArrayList<>(List.of("start=" + start, "duration=" + duration, "ops=" + ops));
    if (allocated >= 0) {
      fields.add("allocated=" + allocated);
      for (Map.Entry<String, Long> site : allocations.sites().entrySet()) {
        child.send("event", List.of("event=gc.alloc", "bytes=" + site.getValue(), "site=" + site.getKey()));
      }
    }
    child.ask("end", fields);
  }

  /** Throws if a budget is broken, and otherwise returns gcm's notes. */
  String check(boolean isConcurrent) {
    List<String> fields = new ArrayList<>();
    if (log != null) {
      addAll(fields, "reports", LOGGED);
    }
    if (isConcurrent) {
      addAll(fields, "shared", "gc.pause", "gc.collection");
    }
    return child.ask("close", fields);
  }

  @Override
  public void close() {
    if (allocations != null) {
      allocations.stop();
    }
    IDLE.add(child);
  }
}
