#include "stages/jvmlog/meanings.h"

/* The tables below hold globs, of which the first that fits decides. */

/* G1 calls a young pause "Pause Initial Mark" in JDK 9 and 10, with a reason; without one it is
 * CMS's. */
static const struct {
  const char *glob;
  int generation;
} PAUSES[] = {
    {"Pause Young*", 0},
    {"Pause Mixed*", 0},
    {"Pause Initial Mark (*", 0},
    {"Pause Full*", 2},
    {"Pause Degenerated GC (Young*", 0},
    {"Pause Degenerated*", 2},
    {"Full GC*", 2},
    {"GC pause*", 0},
    {"GC (CMS Initial Mark)*", NO_GENERATION},
    {"GC (CMS Final Remark)*", NO_GENERATION},
    {"GC (*", 0},
    {"GC", 0},
};

static const struct {
  const char *glob;
  const char *collector;
} COLLECTORS[] = {
    {"G1", "G1"},
    {"*(G1 *", "G1"},
    {"GC pause*", "G1"},
    {"Serial", "Serial"},
    {"DefNew", "Serial"},
    {"Parallel", "Parallel"},
    {"PSYoungGen", "Parallel"},
    {"Concurrent Mark Sweep", "CMS"},
    {"*CMS*", "CMS"},
    {"ParNew", "CMS"},
    {"Pause Initial Mark", "CMS"},
    {"Shenandoah", "Shenandoah"},
    {"Pause Init Mark*", "Shenandoah"},
    {"Pause Degenerated*", "Shenandoah"},
    {"The Z Garbage Collector", "ZGC"},
    {"*Pause Mark Start*", "ZGC"},
    {"Garbage Collection (*", "ZGC"},
    {"M??or Collection (*", "ZGC"},
    {"Epsilon", "Epsilon"},
};

static const struct {
  const char *glob;
  SpaceKind space;
} SPACES[] = {
    {"DefNew", YOUNG}, {"*ParNew", YOUNG},       {"PSYoungGen", YOUNG},
    {"Eden", YOUNG},   {"Survivor*", YOUNG},     {"Tenured", OLD},
    {"*CMS", OLD},     {"ParOldGen", OLD},       {"PSOldGen", OLD},
    {"Old", OLD},      {"Humongous", HUMONGOUS},
};

/* These groups in parentheses describe a pause, as against the one that gives its reason. */
static const char *const QUALIFIERS[] = {"(Normal)",
                                         "(Concurrent Start)",
                                         "(Concurrent End)",
                                         "(Prepare Mixed)",
                                         "(Mixed)",
                                         "(mixed)",
                                         "(young)",
                                         "(partial)",
                                         "(initial-mark)",
                                         "(to-space",
                                         "(Evacuation Failure",
                                         NULL};

static const char *const WHOLE_CYCLES[] = {"Concurrent Cycle", "Concurrent Mark Cycle",
                                           "Concurrent Undo Cycle", NULL};

static const char *const LAST_PHASES[] = {"Concurrent Reset", "Concurrent reset after collect*",
                                          "CMS-concurrent-reset", "concurrent-cleanup", NULL};

/* Start lines that open nothing. The first has no end, Parallel prints the second before the start
 * of its pause, and the others are JDK 8's. */
static const char *const WITHOUT_PARTS[] = {"Concurrent Mark Abort", "Pre Compact", "concurrent-*",
                                            "CMS-*", NULL};

#define GLOBS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool fits_any(const char *text, const char *const *globs) {
  for (; *globs; globs++)
    if (glob_matches(*globs, text))
      return true;
  return false;
}

static bool is_qualifier(const char *group) {
  for (const char *const *qualifier = QUALIFIERS; *qualifier; qualifier++)
    if (starts_with(group, *qualifier))
      return true;
  return false;
}

/* Just past the parenthesis that closes the group, or NULL. */
static const char *end_of_group(const char *group) {
  for (size_t depth = 0; *group; group++) {
    depth += *group == '(';
    if (*group == ')' && --depth == 0)
      return group + 1;
  }
  return NULL;
}

/* The name and its reason are kept apart from the names that are interpreted. */
static bool take_reason(Names *names, Meaning *meaning, const char *group, const char *end) {
  const char *text = meaning->whole.text.text;
  Bytes rest = {0};
  bool made = bytes_append(&rest, text, (size_t)(group - 1 - text)) &&
              bytes_append(&rest, end, strlen(end));
  const char *bare = made ? intern(&names->texts, rest.items, rest.count) : NULL;
  const char *reason = intern(&names->texts, group + 1, (size_t)(end - group - 2));
  Name *name = arena_alloc(&names->texts.arena, 1, sizeof *name);
  array_free(&rest);
  if (!bare || !reason || !name)
    return error_no_memory(&names->recording->error);
  name->text = value_string(bare);
  meaning->name = name;
  meaning->reason = value_string(reason);
  meaning->trigger = jvm_trigger(reason);
  return true;
}

static bool split(Names *names, Meaning *meaning) {
  const char *end = meaning->whole.text.text;
  for (const char *space; (space = strstr(end, " (")) && (end = end_of_group(space + 1));)
    if (!is_qualifier(space + 1))
      return take_reason(names, meaning, space + 1, end);
  return true;
}

static void look_up(Meaning *meaning, const char *text) {
  meaning->generation = NO_GENERATION;
  for (size_t i = COUNT_OF(PAUSES); i-- > 0;)
    if (glob_matches(PAUSES[i].glob, text))
      meaning->generation = PAUSES[i].generation;
  for (size_t i = COUNT_OF(COLLECTORS); i-- > 0;)
    if (glob_matches(COLLECTORS[i].glob, text))
      meaning->collector = COLLECTORS[i].collector;
  meaning->space = SPACE_COUNT;
  for (size_t i = COUNT_OF(SPACES); i-- > 0;)
    if (glob_matches(SPACES[i].glob, text))
      meaning->space = SPACES[i].space;
}

bool meaning_interpret(Names *names, void *name) {
  Meaning *meaning = name;
  const char *text = meaning->whole.text.text;
  look_up(meaning, text);
  meaning->name = &meaning->whole;
  meaning->is_mixed = fits_any(text, GLOBS("*(Mixed)*", "*(mixed)*", "Pause Mixed*"));
  meaning->failed_evacuation = fits_any(
      text, GLOBS("*(to-space*", "*(Evacuation Failure)*", "*(Evacuation Failure: Allocation*"));
  meaning->starts_cycle = fits_any(text, GLOBS("*(initial-mark)*", "*(CMS Initial Mark)*"));
  meaning->may_be_mark = meaning_is(meaning, "GC");

  meaning->is_pause = fits_any(text, GLOBS("Pause *", "?: Pause *"));
  meaning->is_concurrent = fits_any(text, GLOBS("Concurrent*", "concurrent*", "CMS-*"));
  meaning->is_young = fits_any(text, GLOBS("*(Young)*", "y: *"));
  meaning->is_whole_cycle = fits_any(text, WHOLE_CYCLES);
  meaning->is_last = meaning->is_whole_cycle || fits_any(text, LAST_PHASES);
  meaning->has_no_parts = meaning->is_whole_cycle || fits_any(text, WITHOUT_PARTS);
  meaning->is_early = fits_any(text, GLOBS("Concurrent reset", "Pause Init Mark*"));

  /* What follows "Pause Degenerated GC" is the step at which it took over. */
  bool is_collection = meaning->generation != NO_GENERATION || strstr(text, " Collection (");
  return !is_collection || starts_with(text, "Pause Degenerated") || split(names, meaning);
}
