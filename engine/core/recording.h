/* One recording being evaluated: its files, merged on one clock, and all that they share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"
#include "core/dispatch.h"
#include "core/links.h"
#include "core/scopes.h"
#include "core/source.h"
#include "core/stack.h"
#include "core/stage.h"
#include "core/threads.h"

typedef struct Symbols Symbols;

/* What a recording can read and derive. The core knows none of them by name. */
typedef struct Components {
  const SourceFormat *const *formats; /* in the order in which they are tried; ends in NULL */
  const StageKind *const *stages;     /* ends in NULL */
} Components;

typedef struct Stage {
  const StageKind *kind;
  void *state;
} Stage;

typedef struct FileIdentity {
  uint64_t device;
  uint64_t inode;
} FileIdentity;

struct Recording {
  Error error;
  Arena arena;   /* lives as long as the recording */
  Arena scratch; /* reset after each event from a source */
  Interner strings;
  Stacks stacks;
  Threads threads;
  Links links;
  Dispatch dispatch;
  EventQueue pushed; /* the event that a host is pushing */
  Scopes scopes;
  ARRAY(Source *) sources;
  ARRAY(Stage) stages;
  ARRAY(const char *) asked_stages; /* the names that adapters have given as their `stage` */
  ARRAY(const char *) warnings;
  ARRAY(FileIdentity) open_files;
  uint8_t foreign_head[4096]; /* after OPEN_FOREIGN, how that file starts */
  size_t foreign_size;

  const Components *components;
  void *interpreter; /* runs the handlers and the sources that are scripts */
  Symbols *symbols;  /* made on first use */
  void (*free_symbols)(Symbols *symbols);
  const char *symfs;    /* where to look for binaries, or NULL */
  bool may_use_threads; /* a source may decode on a second thread, apart from all of this struct */
  bool follow;          /* the files are still growing */
  bool wants_states;    /* a script may call m:states */

  int64_t start; /* on the recording's clock, or NO_TIME */
  int64_t end;
  int64_t now;
  int64_t horizon; /* the last clock_horizon */
  int64_t to_unix; /* or NO_TIME */
  uint64_t late;   /* events whose time was raised */
  bool started;

  /* Asked now and then while reading, on the thread that made the recording. May be NULL. */
  bool (*go_on)(Recording *recording);
  pthread_t owner;
  atomic_bool stopped; /* `go_on` said no: every input ends where it is */
};

enum { WARNING_LIMIT = 100 };

Recording *recording_new(const Components *components);
void recording_free(Recording *recording);

/* Detects the format of a file and opens it; `name` is what messages call it. */
typedef enum OpenResult { OPEN_DONE, OPEN_ALREADY, OPEN_FOREIGN, OPEN_FAILED } OpenResult;
OpenResult recording_open_file(Recording *recording, const char *path, const char *name,
                               bool in_directory);

/* Opens a file for one of the recording's sources; NULL with the error set. */
Reader *recording_open_reader(Recording *recording, const char *path, const char *name);
/* Asks `go_on`, if this is the thread that may. */
bool recording_goes_on(Recording *recording);

/* The schema of a uniform event, whose fields are all FIELD_VALUE; NULL if there is none. */
Schema *recording_uniform(const Recording *recording, const char *type);
/* Says that the recording can tell about a type, so that none of them means zero, not missing. */
bool recording_supplies(Recording *recording, const char *type);
/* Whether an adapter relies on the stage of this name to do a part of its work. */
bool recording_asks_for_stage(const Recording *recording, const char *name);
/* The state of a started stage, or NULL. */
void *recording_stage(const Recording *recording, const StageKind *kind);

void recording_warn(Recording *recording, const char *format, ...) PRINTF_LIKE(2, 3);
