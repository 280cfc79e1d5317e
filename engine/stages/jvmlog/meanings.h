/* What the names in a JVM's log say about a pause, a phase or a cycle. */
#pragma once

#include "stages/jvm/heap.h"
#include "stages/jvm/names.h"

enum { NO_GENERATION = -1 };

typedef struct Meaning {
  Name whole;
  const char *collector; /* that uses this name, if only one does */

  /* As the name of a pause, or of a collection of ZGC. */
  const Name *name; /* without the reason */
  Value reason;
  Value trigger;
  int generation; /* of the collection that the pause is; none if it is part of a cycle */
  bool is_mixed;
  bool failed_evacuation;
  bool starts_cycle;
  bool may_be_mark; /* without details, CMS's two marks are a bare "GC" with one size, not two */

  /* As the name of a phase, or on a start line. */
  bool is_pause;
  bool is_concurrent;
  bool is_young;
  bool is_whole_cycle; /* G1 logs its whole cycle like one more concurrent phase */
  bool is_last;        /* of its cycle */
  bool has_no_parts;
  bool is_early; /* Shenandoah's first phase or first pause, either of which may begin a cycle */

  /* As the name of a generation. */
  SpaceKind space; /* SPACE_COUNT if it is none */
} Meaning;

/* For names_new. */
bool meaning_interpret(Names *names, void *meaning);

static inline bool meaning_is(const Meaning *meaning, const char *text) {
  return strcmp(meaning->whole.text.text, text) == 0;
}

static inline bool meaning_starts(const Meaning *meaning, const char *word) {
  return starts_with(meaning->whole.text.text, word);
}
