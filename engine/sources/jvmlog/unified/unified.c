/* Recognises a unified log, and says which rule reads which of its lines. */
#include "sources/jvmlog/unified/unified.h"

#include "sources/jvmlog/jvmlog.h"
#include "sources/jvmlog/line_stamps.h"

#define DROPPED " messages dropped due to async logging"

static const char *const COLLECTORS[] = {
    "G1",         "Serial",
    "Parallel",   "Concurrent Mark Sweep",
    "Shenandoah", "The Z Garbage Collector",
    "Epsilon",
};

/* Where "Using COLLECTOR" begins, if that is the line's message. */
static const uint8_t *find_banner(const JvmLine *line) {
  for (size_t i = 0; i < COUNT_OF(COLLECTORS); i++) {
    Text head = line->text;
    if (cut_word(&head, COLLECTORS[i]) && cut_word(&head, "Using ") &&
        is_message_start(line, head.end))
      return head.end;
  }
  return NULL;
}

static void read_banner(JvmLog *log, const JvmLine *line) {
  Unified *unified = (Unified *)log;
  const uint8_t *banner = find_banner(line);
  int64_t time;
  if (!banner || !stamps_read_banner(&unified->stamps, line->text, banner, &time))
    return;
  unified->awaited_remark = -1;
  jvm_start(log, time, text_value(text_between(banner + strlen("Using "), line->text.end)));
}

/* The summary of the heap as the JVM exits is the end of the run. */
static void read_exit(JvmLog *log, const JvmLine *line) {
  Text rest = line->text;
  int64_t time;
  if (!scan_past(&rest, "] "))
    return;
  const uint8_t *message = rest.at;
  scan_while(&rest, is_space);
  if (text_starts(rest, "Metaspace ") && read_stamp(log, line, message, MAY_REPEAT, &time))
    parsing_cover(log->parsing, time);
}

static void read_dropped(JvmLog *log, const JvmLine *line) {
  Text before = jvm_before_keyword(line);
  Text digits = cut_while(&before, is_digit);
  int64_t count = 1;
  scan_whole(&digits, &count);
  log->source->lost = (uint64_t)time_add((int64_t)log->source->lost, count);
  source_warn(log->source, "the JVM dropped lines under -Xlog:async; raise -XX:AsyncLogBufferSize");
}

static const JvmRule RULES[] = {
    /* GC(0) Pause Young (Normal) (G1 Evacuation Pause) 41M->5M(128M) 20.693ms */
    {") Pause ", unified_read_pause, 0},
    /* GC(2) y: Pause Mark Start 0.033ms */
    {": Pause ", unified_read_pause, 0},
    /* GC(0) User=0.03s Sys=0.01s Real=0.02s */
    {") User=", unified_read_cpu, 0},
    /* Safepoint "ThreadDump", Time since last: 55025999 ns, Reaching safepoint: 7344 ns,
     * Cleanup: 6961 ns, At safepoint: 2353211 ns, Total: 2367516 ns */
    {"Safepoint \"", unified_read_safepoint, 0},
    /* Total time for which application threads were stopped: 0.0002922 seconds,
     * Stopping threads took: 0.0002064 seconds */
    {JVM_STOPPED, unified_read_stopped, 0},
    /* Entering safepoint region: RevokeBias */
    {"Entering safepoint region: ", unified_read_operation, FOR(JVM_SAFEPOINT)},

    /* GC(0) Concurrent cleanup 56M->51M(80M) 0.028ms */
    {") Concurrent ", unified_read_concurrent, 0},
    /* GC(2) y: Concurrent Mark 45.810ms */
    {": Concurrent ", unified_read_concurrent, 0},
    /* GC(0) Major Collection (Warmup) 28M(11%)->104M(41%) 0.264s */
    {") Major Collection (", unified_read_zgc_collection, 0},
    {") Minor Collection (", unified_read_zgc_collection, 0},
    {") Garbage Collection (", unified_read_zgc_collection, 0},
    /* Allocation Stall (main) 8.136ms */
    {"Allocation Stall (", unified_read_stall, FOR(JVM_STALL)},
    /* Relocation Stall (main) 0.214ms */
    {"Relocation Stall (", unified_read_stall, FOR(JVM_STALL)},

    /* Using G1 */
    {"Using G1", read_banner, 0},
    {"Using Serial", read_banner, 0},
    {"Using Parallel", read_banner, 0},
    {"Using Concurrent Mark Sweep", read_banner, 0},
    {"Using Shenandoah", read_banner, 0},
    {"Using The Z Garbage Collector", read_banner, 0},
    {"Using Epsilon", read_banner, 0},
    /*  Metaspace       used 3726K, committed 3904K, reserved 1114112K */
    {"K, reserved ", read_exit, 0},
    /*     48 messages dropped due to async logging */
    {DROPPED, read_dropped, 0},

    /* Version: 17.0.15+6-Debian-1deb12u1 (release) */
    {"Version: ", unified_read_version, FOR(JVM_SETTING)},
    /* Heap Region Size: 1M */
    {"Heap Region Size: ", unified_read_region_size, FOR(JVM_SPACE) | FOR(JVM_SETTING)},
    {"Heap region size: ", unified_read_region_size, FOR(JVM_SPACE) | FOR(JVM_SETTING)},
    /* Heap Max Capacity: 96M */
    {"Max Capacity: ", unified_read_max_capacity, FOR(JVM_SETTING)},
    /* Heap address: 0x00000000f8000000, size: 128 MB, Compressed Oops mode: 32-bit */
    {"Heap address: ", unified_read_heap_address, FOR(JVM_SETTING)},
    /* MaxMetaspaceSize: 32.00 MB */
    {"MaxMetaspaceSize: ", unified_read_metaspace_limit, FOR(JVM_SETTING)},

    /* GC(0) Eden regions: 6->0(16) */
    {" regions: ", unified_read_regions, FOR(JVM_SPACE)},
    /* GC(0) Tenured: 1156K(81920K)->1253K(81920K) */
    {") Tenured: ", unified_read_space, FOR(JVM_SPACE)},
    {") DefNew: ", unified_read_space, FOR(JVM_SPACE)},
    {") ParNew: ", unified_read_space, FOR(JVM_SPACE)},
    {") CMS: ", unified_read_space, FOR(JVM_SPACE)},
    {") PSYoungGen: ", unified_read_space, FOR(JVM_SPACE)},
    {") ParOldGen: ", unified_read_space, FOR(JVM_SPACE)},
    {") PSOldGen: ", unified_read_space, FOR(JVM_SPACE)},

    /* GC(41) To-space exhausted */
    {"To-space exhausted", unified_read_note, FOR(JVM_NOTE)},
    /* GC(8) Promotion failed */
    {"Promotion failed", unified_read_note, FOR(JVM_NOTE)},
    /* Failed to allocate TLAB, 115K */
    {"Failed to allocate ", unified_read_note, FOR(JVM_NOTE)},
    /* Trigger (Young): Learning 1 of 5. Free (57088K) is below initial threshold (57343K) */
    {"Trigger (", jvm_read_trigger, FOR(JVM_NOTE)},
    {"Trigger: ", jvm_read_trigger, FOR(JVM_NOTE)},
    /*      57 of  2535 ms (  2.3%): pool-1-thread-1 */
    {"%): ", jvm_read_pacing, FOR(JVM_STALL)},

    /* Out Of Memory (main) */
    {"Out Of Memory (", jvm_read_error, FOR(JVM_ERROR)},
    /* Metaspace (data) allocation failed for size 11 */
    {"Metaspace (data) allocation failed", jvm_read_error, FOR(JVM_ERROR)},
    {"Metaspace (class) allocation failed", jvm_read_error, FOR(JVM_ERROR)},
    /* Exception in thread "main" java.lang.OutOfMemoryError: Java heap space */
    {"java.lang.OutOfMemoryError: ", jvm_read_thrown_error, FOR(JVM_ERROR)},

    /* [gc,phases,start] GC(4) Phase 1: Mark live objects */
    {",start", unified_read_phase_start, FOR(JVM_PHASE)},
    /* GC(4) Phase 1: Mark live objects 11.814ms
     * GC(0)   Merge Heap Roots: 0.09ms */
    {"ms", unified_read_phase, FOR(JVM_PHASE)},

    /* These come last, since the name of a phase could hold their keywords. */
    /* GC(0) Metaspace: 231K(384K)->231K(384K) NonClass: 212K(256K)->212K(256K) ...
     * GC(0) Metaspace: 3M used, 3M committed, 1088M reserved */
    {" Metaspace: ", unified_read_metaspace, FOR(JVM_USAGE)},
    /* GC(0)      Used:    32M (12%)   70M (27%)   94M (37%)   108M (42%)   112M (44%)   32M (12%)
     */
    {" Used: ", unified_read_zgc_row, FOR(JVM_USAGE)},
    {" Capacity: ", unified_read_zgc_row, FOR(JVM_USAGE)},
    {" Allocated: ", unified_read_zgc_row, FOR(JVM_USAGE)},
};

static bool is_word_byte(uint8_t byte) {
  return is_letter(byte) || is_digit(byte) || byte == '_';
}

static const uint8_t *find_safepoint(Text text) {
  const uint8_t *start = text_find(text, "Safepoint \"");
  bool is_found = scan_past(&text, "Safepoint \"") && scan_while(&text, is_word_byte) &&
                  text_starts(text, "\", Time since");
  return is_found ? start : NULL;
}

/* Where the message begins, if the line is surely of a unified log. */
static const uint8_t *find_known_message(const JvmLine *line) {
  Message message;
  const uint8_t *start = find_banner(line);
  if (!start && find_message(line, 0, &message))
    start = message.start;
  if (!start)
    start = find_safepoint(line->text);
  /* Without decorators, this line is one of JDK 8. */
  if (!start && !text_starts(line->text, JVM_STOPPED))
    start = text_find(line->text, JVM_STOPPED);
  return start && is_message_start(line, start) ? start : NULL;
}

static bool detect(const Line *whole) {
  JvmLine line = jvm_line(whole, 0);
  return find_known_message(&line) != NULL;
}

static bool order(const Line *whole, double *position) {
  static const Decorator clocks[] = {DATE,         TIME_MILLIS, TIME_NANOS,   EITHER_NANOS,
                                     UPTIME_NANOS, UPTIME,      UPTIME_MILLIS};
  JvmLine line = jvm_line(whole, 0);
  Message message = {0};
  bool has_id = find_message(&line, 0, &message);
  const uint8_t *start = has_id ? message.start : find_known_message(&line);
  if (!start)
    return false;
  Layout layout = layout_learn(text_between(line.text.at, start), false);
  for (size_t i = 0; i < COUNT_OF(clocks); i++)
    if (layout.places[clocks[i]]) {
      *position = (double)layout.values[clocks[i]];
      return true;
    }
  *position = (double)message.id.integer;
  return has_id;
}

static void *open_log(Parsing *parsing, const Line *first) {
  Source *source = parsing_source(parsing);
  Unified *unified = arena_alloc(&source->recording->arena, 1, sizeof *unified);
  if (!unified) {
    source_no_memory(source);
    return NULL;
  }
  if (!jvm_log_open(&unified->log, parsing, NS_PER_SECOND))
    return NULL;
  JvmLine line = jvm_line(first, 0);
  const uint8_t *message = find_known_message(&line);
  stamps_open(&unified->stamps, &unified->log,
              text_between(line.text.at, message ? message : line.text.at),
              find_banner(&line) != NULL);
  unified->awaited_remark = -1;
  return unified;
}

static bool choose(void *state) {
  return jvm_choose_rules(state, RULES, COUNT_OF(RULES));
}

static bool read_line(void *state, const Line *line, int rule, size_t at) {
  return jvm_apply_rule(state, &RULES[rule], line, at);
}

static bool flush(void *state, bool is_final) {
  Unified *unified = state;
  if (is_final || !unified_may_be_nested(unified))
    jvm_release(&unified->log);
  if (is_final)
    ids_end_run(&unified->log.ids);
  return !error_failed(&unified->log.source->recording->error);
}

static void close_log(void *state) {
  jvm_log_close(state);
}

static const char *const KEYWORDS[] = {"GC(", "Safepoint \"", JVM_STOPPED, "Using ", NULL};

const LineParser jvm_unified_parser = {
    .name = "jvm-log",
    .keywords = KEYWORDS,
    .single_lines = true,
    .detect = detect,
    .order = order,
    .stamp = jvm_unified_stamp,
    .jitter = NS_PER_SECOND,
    .open = open_log,
    .choose = choose,
    .read = read_line,
    .flush = flush,
    .close = close_log,
};
