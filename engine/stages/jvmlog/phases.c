/* gc.phase: each pause and concurrent phase at the top, and below it what the log prints inside it.
 */
#include "stages/jvmlog/jvm.h"

/* HotSpot nests phases 6 deep, and no pause has this many parts; more means that ends were lost. */
enum { DEPTH_LIMIT = 16, PART_LIMIT = 10000, ID_LIMIT = 64 };

/* A phase that has begun, or that the next one of an indented list may lie in. */
typedef struct OpenPhase {
  const Name *name;
  int64_t indent;
  Value start;
  Value covered; /* from its start to the end of its last part */
  int64_t parts; /* the sum of their durations */
} OpenPhase;

typedef struct PhaseStack {
  OpenPhase phases[DEPTH_LIMIT];
  size_t count;
} PhaseStack;

/* A phase that waits for its pause's record, since that gives the pause's name. */
typedef struct Part {
  const Path *around; /* the phases between the pause and this one */
  const Name *name;
  Value start;
  Value duration;
} Part;

typedef ARRAY(Part) Parts;

/* The phases of one collection. */
typedef struct Tree {
  Value id;
  bool is_paused;
  PhaseStack concurrent;
  PhaseStack paused;
  PhaseStack listed;
  Parts parts;
} Tree;

struct Phases {
  Tree *trees[ID_LIMIT + 1]; /* by id; the last is for lines without one */
  Parts nested;              /* of a pause that lies inside the next */
};

static bool no_memory(const Jvm *jvm) {
  return error_no_memory(&jvm->process.recording->error);
}

/* Extends a path by the phases of a stack. */
static bool extend(const Jvm *jvm, const Path **path, const PhaseStack *stack) {
  for (size_t i = 0; i < stack->count; i++) {
    *path = names_path(&stage_of(jvm)->names, *path, stack->phases[i].name);
    if (!*path)
      return false;
  }
  return true;
}

static bool emit(const Jvm *jvm, int64_t number, const Part *phase, bool concurrent) {
  const Path *parent = phase->around;
  return jvmlog_emit(jvm, GC_PHASE,
                     &(GcPhase){.start = phase->start,
                                .duration = phase->duration,
                                .name = phase->name->text,
                                .level = value_integer(parent ? parent->depth : 0),
                                .concurrent = value_boolean(concurrent),
                                .collection = value_integer(number),
                                .parent = parent ? parent->text : value_nil()});
}

/* Emits a concurrent phase that lies in those which are still open. */
static bool emit_concurrent(const Jvm *jvm, Tree *tree, int64_t number, Part phase) {
  PhaseStack *stack = &tree->concurrent;
  if (stack->count) {
    OpenPhase *parent = &stack->phases[stack->count - 1];
    parent->parts = time_add(parent->parts, phase.duration.integer);
    parent->covered = value_minus(value_plus(phase.start, phase.duration), parent->start);
  }
  return extend(jvm, &phase.around, stack) && emit(jvm, number, &phase, true);
}

/* When a cycle is aborted, or the log ends, the phases under way get no line of their own. Each is
 * taken to have ended with its last part, lest the parts add up to more than the whole. */
static bool abort_phases(const Jvm *jvm, Tree *tree, size_t depth) {
  PhaseStack *stack = &tree->concurrent;
  while (stack->count > depth) {
    OpenPhase open = stack->phases[--stack->count];
    int64_t duration = open.covered.integer > open.parts ? open.covered.integer : open.parts;
    Part phase = {.name = open.name, .start = open.start, .duration = value_integer(duration)};
    if (open.parts > 0 && !emit_concurrent(jvm, tree, tree->id.integer, phase))
      return false;
  }
  return true;
}

static void forget_pause(Tree *tree) {
  tree->is_paused = false;
  tree->paused.count = 0;
  tree->listed.count = 0;
  tree->parts.count = 0;
}

/* NULL with the error set. */
static Tree *tree_of(Jvm *jvm, Value id) {
  Arena *arena = &jvm->process.recording->arena;
  if (!jvm->phases)
    jvm->phases = arena_alloc(arena, 1, sizeof *jvm->phases);
  size_t slot = is_known(id) ? (uint64_t)id.integer % ID_LIMIT : ID_LIMIT;
  if (jvm->phases && !jvm->phases->trees[slot])
    jvm->phases->trees[slot] = arena_alloc(arena, 1, sizeof(Tree));
  Tree *tree = jvm->phases ? jvm->phases->trees[slot] : NULL;
  if (!tree) {
    no_memory(jvm);
    return NULL;
  }
  if (tree->id.integer != id.integer) {
    if (!abort_phases(jvm, tree, 0))
      return NULL;
    forget_pause(tree);
  }
  tree->id = id;
  return tree;
}

static void push(PhaseStack *stack, OpenPhase phase) {
  if (stack->count < DEPTH_LIMIT)
    stack->count++;
  stack->phases[stack->count - 1] = phase;
}

/* How many phases lie around the innermost one of this name; all of them if none has it. */
static size_t depth_of(const PhaseStack *stack, const Name *name) {
  for (size_t depth = stack->count; depth-- > 0;)
    if (stack->phases[depth].name == name)
      return depth;
  return stack->count;
}

static bool on_begin(const Raw *raw) {
  const Meaning *meaning = jvmlog_meaning(raw);
  Tree *tree = meaning ? tree_of((Jvm *)raw->process, raw_number(raw, IN_ID)) : NULL;
  if (!tree)
    return false;
  if (meaning->is_pause) {
    tree->is_paused = true;
    tree->paused.count = 0;
  } else if (!meaning->has_no_parts) {
    push(tree->is_paused ? &tree->paused : &tree->concurrent,
         (OpenPhase){.name = &meaning->whole, .start = value_of_time(raw->event->time)});
  }
  return true;
}

static bool end_concurrent(const Raw *raw, Tree *tree, const Meaning *meaning) {
  Jvm *jvm = (Jvm *)raw->process;
  size_t depth = depth_of(&tree->concurrent, &meaning->whole);
  if (!abort_phases(jvm, tree, depth + 1))
    return false;
  tree->concurrent.count = depth;
  int64_t number = is_known(tree->id) ? tree->id.integer : numbers_of_phase(&jvm->numbers, meaning);
  return emit_concurrent(jvm, tree, number,
                         (Part){.name = &meaning->whole,
                                .start = raw_number(raw, IN_START),
                                .duration = raw_number(raw, IN_DURATION)});
}

static bool on_concurrent(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  const Meaning *meaning = jvmlog_meaning(raw);
  Tree *tree = meaning ? tree_of(jvm, raw_number(raw, IN_ID)) : NULL;
  if (!tree)
    return false;
  return meaning->is_whole_cycle ? abort_phases(jvm, tree, 0) : end_concurrent(raw, tree, meaning);
}

static bool add_listed(const Jvm *jvm, Tree *tree, Part *part, int64_t indent) {
  PhaseStack *listed = &tree->listed;
  while (listed->count > 0 && listed->phases[listed->count - 1].indent >= indent)
    listed->count--;
  if (!extend(jvm, &part->around, &tree->paused) || !extend(jvm, &part->around, listed))
    return false;
  push(listed, (OpenPhase){.name = part->name, .indent = indent});
  return true;
}

static bool on_phase(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  const Meaning *meaning = jvmlog_meaning(raw);
  Tree *tree = meaning ? tree_of(jvm, raw_number(raw, IN_ID)) : NULL;
  if (!tree)
    return false;
  Value indent = raw_number(raw, IN_INDENT);
  if (!tree->is_paused && !is_known(indent) && tree->concurrent.count > 0)
    return end_concurrent(raw, tree, meaning);
  if (tree->parts.count >= PART_LIMIT)
    return true;
  Part part = {.name = &meaning->whole, .duration = raw_number(raw, IN_DURATION)};
  if (is_known(indent)) {
    if (!add_listed(jvm, tree, &part, indent.integer))
      return false;
  } else {
    part.start = raw_number(raw, IN_START);
    tree->paused.count = depth_of(&tree->paused, part.name);
    if (!extend(jvm, &part.around, &tree->paused))
      return false;
  }
  return array_push(&tree->parts, part) || no_memory(jvm);
}

/* The path with `root` in front of it. NULL with the error set. */
static const Path *below(Names *names, const Path *root, const Path *path) {
  if (!path)
    return root;
  const Path *parent = below(names, root, path->parent);
  return parent ? names_path(names, parent, path->name) : NULL;
}

/* Gives the parts their pause, and puts those of a nested pause after them. */
static bool gather(const Jvm *jvm, Parts *parts, const Name *pause) {
  Names *names = &stage_of(jvm)->names;
  Parts *nested = &jvm->phases->nested;
  for (size_t i = 0; i < nested->count; i++)
    if (!array_push(parts, nested->items[i]))
      return no_memory(jvm);
  nested->count = 0;
  const Path *root = parts->count ? names_path(names, NULL, pause) : NULL;
  for (size_t i = 0; i < parts->count; i++) {
    Part *part = &parts->items[i];
    part->around = root ? below(names, root, part->around) : NULL;
    if (!part->around)
      return false;
  }
  return true;
}

static bool pass_on(const Jvm *jvm, const Pause *pause, const Part *part) {
  if (!pause->is_nested)
    return emit(jvm, pause->number, part, false);
  Parts *nested = &jvm->phases->nested;
  bool is_kept = nested->count < PART_LIMIT && (!part->around || part->around->depth < DEPTH_LIMIT);
  return !is_kept || array_push(nested, *part) || no_memory(jvm);
}

bool phases_add_pause(Jvm *jvm, const Pause *pause) {
  Tree *tree = tree_of(jvm, pause->id);
  const Name *name = pause->meaning->name;
  if (!tree || !gather(jvm, &tree->parts, name) ||
      !pass_on(jvm, pause, &(Part){NULL, name, pause->start, pause->duration}))
    return false;
  for (size_t i = 0; i < tree->parts.count; i++)
    if (!pass_on(jvm, pause, &tree->parts.items[i]))
      return false;
  forget_pause(tree);
  return true;
}

bool phases_end_run(Jvm *jvm) {
  if (!jvm->phases)
    return true;
  for (size_t i = 0; i <= ID_LIMIT; i++) {
    Tree *tree = jvm->phases->trees[i];
    if (!tree)
      continue;
    if (!abort_phases(jvm, tree, 0))
      return false;
    forget_pause(tree);
  }
  jvm->phases->nested.count = 0;
  return true;
}

void phases_free(Phases *phases) {
  if (!phases)
    return;
  for (size_t i = 0; i <= ID_LIMIT; i++)
    if (phases->trees[i])
      array_free(&phases->trees[i]->parts);
  array_free(&phases->nested);
}

const Listener phases_listeners[] = {
    {"jvmlog.begin", on_begin, 0},
    {"jvmlog.concurrent", on_concurrent, 0},
    {"jvmlog.phase", on_phase, 0},
    {0},
};
