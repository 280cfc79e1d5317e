/* Recognises a log of JDK 8 or older, and says which rule reads which of its lines. */
#include "sources/jvmlog/legacy/legacy.h"

#include "sources/jvmlog/jvmlog.h"
#include "sources/jvmlog/line_stamps.h"

/* Where the first record of any kind begins, or NULL. */
static const uint8_t *find_record(Text line) {
  for (Text rest = line; (rest.at = text_find(rest, "[")) != NULL; rest.at++)
    if (legacy_opens_record(text_between(line.at, rest.at), rest))
      return rest.at;
  const uint8_t *found = text_find(line, "[GC concurrent-");
  if (!found)
    found = text_find(line, "[CMS-concurrent-");
  return found ? found : text_find(line, JVM_STOPPED);
}

/* The stamps of a line's first record. False if it has no record. */
static bool find_stamps(const Line *whole, LegacyStamps *stamps, Text *record) {
  Text line = jvm_line(whole, 0).text;
  *record = text_between(find_record(line), line.end);
  if (record->at)
    *stamps = legacy_stamps(text_between(line.at, record->at));
  return record->at != NULL;
}

static bool is_in_space_name(uint8_t byte) {
  return is_letter(byte) || byte == ' ' || byte == '-';
}

static bool is_heap_summary(Text line) {
  Text name = line;
  scan_while(&line, is_in_space_name);
  name.end = line.at;
  return text_ends(name, " total ") && scan_while(&line, is_digit) &&
         scan_word(&line, "K, used ") && scan_while(&line, is_digit) && scan_word(&line, "K [0x");
}

static bool detect(const Line *whole) {
  LegacyStamps stamps;
  Text record, line = jvm_line(whole, 0).text;
  if (find_stamps(whole, &stamps, &record))
    return legacy_is_stamped(&stamps) || text_starts(line, "[GC") || text_find(record, " secs]") ||
           (record.at == line.at && text_starts(line, "[Pause "));
  return is_heap_summary(line) ||
         (text_starts(line, "CommandLine flags: ") && text_find(line, "-XX:+PrintGC"));
}

static bool order(const Line *whole, double *position) {
  LegacyStamps stamps;
  Text record;
  if (!find_stamps(whole, &stamps, &record))
    return false;
  int64_t stamp = legacy_date(&stamps);
  if (stamp == NO_TIME)
    stamp = stamps.uptime;
  *position = (double)stamp;
  return stamp != NO_TIME;
}

/* In a log without collections, only this shows that the JVM would have printed them. */
static void read_header(JvmLog *log, const JvmLine *line) {
  Legacy *legacy = (Legacy *)log;
  if (!legacy->is_described && detect(line->whole)) {
    legacy->is_described = true;
    jvm_add(log, JVM_HEADER, NO_TIME, &(JvmFields){0});
  }
}

static void add_setting(JvmLog *log, const char *name, Text value) {
  if (jvm_wants(log, JVM_SETTING))
    jvm_add(log, JVM_SETTING, LATEST_TIME,
            &(JvmFields){.name = value_string(name), .text = text_value(value)});
}

static void read_flags(JvmLog *log, const JvmLine *line) {
  Text flags = jvm_from_keyword(line);
  read_header(log, line);
  if (scan_past(&flags, ": "))
    add_setting(log, "CommandLine flags", flags);
}

static void read_version(JvmLog *log, const JvmLine *line) {
  Text before = jvm_before_keyword(line);
  const uint8_t *opening = memrchr(before.at, '(', text_left(&before));
  if (opening && text_find(before, " JRE ("))
    add_setting(log, "Version", text_between(opening + 1, before.end));
}

/* "NAME: 40960.0K(40960.0K)->0.0B", where the capacity is optional. */
static bool find_g1_sizes(Text line, const char *label, JvmFields *fields) {
  if (!scan_past(&line, label) || !scan_size(&line, &fields->before))
    return false;
  scan_group(&line);
  if (!scan_word(&line, "->") || !scan_size(&line, &fields->after))
    return false;
  Value capacity;
  if (scan_word(&line, "(") && scan_size(&line, &capacity))
    fields->size = capacity;
  return true;
}

static void read_g1_sizes(JvmLog *log, const JvmLine *line) {
  static const struct {
    const char *label;
    JvmKind kind;
  } spaces[] = {{"Eden: ", JVM_SPACE}, {"Survivors: ", JVM_SPACE}, {"Metaspace: ", JVM_USAGE}};
  Text text = jvm_from_keyword(line);
  JvmFields fields = {0};
  if (log->holds_pause && find_g1_sizes(text, "Heap: ", &fields)) {
    log->pause.fields.before = fields.before;
    log->pause.fields.after = fields.after;
    log->pause.fields.size = fields.size;
  }
  for (size_t i = 0; i < COUNT_OF(spaces); i++) {
    const char *label = spaces[i].label;
    if (jvm_wants(log, spaces[i].kind) && find_g1_sizes(text, label, &fields))
      jvm_add_part(log, spaces[i].kind,
                   &(JvmFields){.name = value_text(label, strlen(label) - strlen(": ")),
                                .before = fields.before,
                                .after = fields.after});
  }
}

static bool is_in_phase_name(uint8_t byte) {
  return is_letter(byte) || byte == ' ';
}

static void read_g1_phase(JvmLog *log, const JvmLine *line) {
  Text text = line->text;
  size_t indent = scan_while(&text, is_space);
  if (indent == 0 || !scan_word(&text, "["))
    return;
  const char *name = (const char *)text.at;
  size_t name_size = scan_while(&text, is_in_phase_name);
  int64_t duration;
  if (name_size && scan_word(&text, ":") && scan_while(&text, is_space) &&
      scan_figure(&text, MS, &duration) && scan_word(&text, " ms"))
    jvm_add_part(log, JVM_PHASE,
                 &(JvmFields){.name = value_text(name, name_size),
                              .duration = value_integer(duration),
                              .indent = value_integer((int64_t)indent)});
}

static void ignore(JvmLog *log, const JvmLine *line) {
  (void)log;
  (void)line;
}

static const JvmRule RULES[] = {
    /*       [GC Worker Start (ms): Min: 2240.2, Avg: 2240.2, Max: 2240.2, Diff: 0.0] */
    {"[GC Worker ", ignore, 0},
    /* 1.947: [GC (Allocation Failure) 1.947: [ParNew: 39424K->3641K(44288K), 0.0167933 secs]
     * 39424K->3641K(126208K), 0.0168926 secs] [Times: user=0.01 sys=0.00, real=0.02 secs] */
    {"[GC", legacy_read_brackets, 0},
    /* 2.591: [Full GC (System.gc())  59176K->25132K(126208K), 0.0607586 secs] */
    {"[Full GC", legacy_read_brackets, 0},
    /* 0.907: [ParNew 45904K->38475K(83008K), 0.0600000 secs] */
    {"[ParNew ", legacy_read_brackets, 0},
    {"[Inc GC ", legacy_read_brackets, 0},
    /* 2.399: [CMS-concurrent-sweep: 0.021/0.024 secs] */
    {"[CMS-concurrent-", legacy_read_brackets, 0},
    /* 3.012: [Pause Init Mark, 2.125 ms] */
    {"[Pause ", legacy_read_brackets, 0},
    /* 3.700: [Concurrent cleanup 700M->210M(1024M), 0.050 ms] */
    {"[Concurrent ", legacy_read_brackets, 0},
    /*  [Times: user=0.01 sys=0.00, real=0.02 secs] */
    {"[Times: ", legacy_read_brackets, 0},
    /* 1.296: Total time for which application threads were stopped: 0.0384119 seconds */
    {JVM_STOPPED, legacy_read_brackets, 0},

    /*    [Eden: 40.0M(40.0M)->0.0B(36.0M) Survivors: 0.0B->4096.0K
     * Heap: 40.0M(128.0M)->3840.0K(128.0M)] */
    {"[Eden: ", read_g1_sizes, 0},
    /* Trigger: Handle Allocation Failure */
    {"Trigger: ", jvm_read_trigger, FOR(JVM_NOTE)},
    /*      57 of  2535 ms (  2.3%): pool-1-thread-1 */
    {"%): ", jvm_read_pacing, FOR(JVM_STALL)},
    /*       [Ref Proc: 0.4 ms] */
    {" ms", read_g1_phase, FOR(JVM_PHASE)},

    /* OpenJDK 64-Bit Server VM (25.392-b08) for linux-amd64 JRE (1.8.0_392-b08), built on ... */
    {"), built on ", read_version, FOR(JVM_SETTING)},
    /* CommandLine flags: -XX:MaxHeapSize=134217728 -XX:+PrintGC -XX:+UseG1GC */
    {"CommandLine flags: ", read_flags, 0},
    /*  par new generation   total 59000K, used 21000K [0x00000000f0000000, ...) */
    {"K, used ", read_header, 0},
    /*       GC time is exceeding GCTimeLimit of 98% */
    {"is exceeding GCTimeLimit", jvm_read_error, FOR(JVM_ERROR)},
    /* Exception in thread "main" java.lang.OutOfMemoryError: Java heap space */
    {"java.lang.OutOfMemoryError: ", jvm_read_thrown_error, FOR(JVM_ERROR)},
};

/* What to add to the first record's stamp to reach the wall clock. */
static int64_t find_to_unix(Parsing *parsing) {
  Line line;
  for (size_t index = 0; parsing_head(parsing, index, &line); index++) {
    LegacyStamps stamps;
    Text record;
    if (!find_stamps(&line, &stamps, &record))
      continue;
    int64_t unix = legacy_date(&stamps);
    if (unix == NO_TIME)
      return NO_TIME;
    return stamps.uptime == NO_TIME ? 0 : time_between(stamps.uptime, unix);
  }
  return NO_TIME;
}

static void *open_log(Parsing *parsing, const Line *first) {
  (void)first;
  Source *source = parsing_source(parsing);
  Legacy *legacy = arena_alloc(&source->recording->arena, 1, sizeof *legacy);
  if (!legacy) {
    source_no_memory(source);
    return NULL;
  }
  source->clock = (SourceClock){.to_monotonic = NO_TIME,
                                .to_unix = find_to_unix(parsing),
                                .unix_error = 2 * MS,
                                .advice = "add -XX:+PrintGCDateStamps to the JVM's flags"};
  return jvm_log_open(&legacy->log, parsing, 10 * MS) ? legacy : NULL;
}

static bool choose(void *state) {
  Legacy *legacy = state;
  const JvmLog *log = &legacy->log;
  legacy->wants_parts =
      jvm_wants(log, JVM_SPACE) || jvm_wants(log, JVM_PHASE) || jvm_wants(log, JVM_NOTE);
  return jvm_choose_rules(state, RULES, COUNT_OF(RULES));
}

static bool read_line(void *state, const Line *line, int rule, size_t at) {
  return jvm_apply_rule(state, &RULES[rule], line, at);
}

static bool flush(void *state, bool is_final) {
  Legacy *legacy = state;
  JvmLog *log = &legacy->log;
  if (is_final && legacy->depth > 0) {
    parsing_cut(log->parsing, "a collection's record");
    legacy_abandon(legacy);
  }
  jvm_release(log);
  if (is_final)
    ids_end_run(&log->ids);
  return !error_failed(&log->source->recording->error);
}

static void close_log(void *state) {
  Legacy *legacy = state;
  jvm_log_close(&legacy->log);
  array_free(&legacy->text);
  array_free(&legacy->inner_text);
  array_free(&legacy->parts);
  arena_free(&legacy->names);
}

static const char *const KEYWORDS[] = {"[GC",       "[Full GC",
                                       "[ParNew ",  "[CMS-concurrent-",
                                       "[Pause ",   "[Concurrent ",
                                       JVM_STOPPED, "CommandLine flags: ",
                                       "K, used ",  NULL};

const LineParser jvm_legacy_parser = {
    .name = "jvm8-log",
    .keywords = KEYWORDS,
    .detect = detect,
    .order = order,
    .stamp = jvm_legacy_stamp,
    .jitter = 10 * MS,
    .open = open_log,
    .choose = choose,
    .read = read_line,
    .flush = flush,
    .close = close_log,
};
