/* What held the program up besides its pauses: gc.stall for a thread that waited for memory, and
 * runtime.stop for a safepoint that was not the collector's. */
#include "stages/jvmlog/jvm.h"

enum { ROUNDING = 2 * 1000 * 1000, THREAD_NAME_SIZE = 256 };

static bool text_starts_with(Value text, const char *word) {
  return text.kind == VALUE_TEXT && text.size >= strlen(word) &&
         memcmp(text.text, word, strlen(word)) == 0;
}

static bool on_stall(const Raw *raw) {
  const Jvm *jvm = (const Jvm *)raw->process;
  Origin origin = jvmlog_origin(jvm);
  Value thread = raw_value(raw, IN_THREAD);
  GcStall stall = {.start = raw_number(raw, IN_START),
                   .duration = raw_number(raw, IN_DURATION),
                   .name = raw_value(raw, IN_NAME),
                   .kind = value_string("allocation")};
  if (text_starts_with(stall.name, "Relocation"))
    stall.kind = value_string("relocation");
  char name[THREAD_NAME_SIZE];
  if (thread.kind == VALUE_TEXT) {
    size_t size = thread.size < sizeof name ? thread.size : sizeof name - 1;
    *(char *)mempcpy(name, thread.text, size) = '\0';
    origin.comm = name;
  }
  /* Shenandoah's control thread reports the pacing of all others. */
  if (text_starts_with(stall.name, "Allocation Pacing"))
    origin.tid = NO_ID;
  return jvm_emit(&stage_of(jvm)->outputs, GC_STALL, &origin, &stall);
}

/* When Shenandoah cannot allocate, the thread waits for the cycle to be cancelled, and then for a
 * pause that finishes it. */
static bool on_note(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  Value note = raw_value(raw, IN_NAME);
  if (text_starts_with(note, "Failed to allocate") && !is_known(jvm->failed_allocation)) {
    jvm->failed_allocation = value_of_time(raw->event->time);
    jvm->failed_thread = raw->event->tid;
  } else if (text_starts_with(note, "Trigger") && !memmem(note.text, note.size, "Failure", 7)) {
    jvm->failed_allocation = value_nil();
  }
  return true;
}

static bool end_failed_allocation(Jvm *jvm, const Pause *pause) {
  GcStall stall = {.start = jvm->failed_allocation,
                   .duration = value_minus(pause->start, jvm->failed_allocation),
                   .name = value_string("Allocation Failure"),
                   .kind = value_string("allocation")};
  Origin origin = jvmlog_origin(jvm);
  origin.tid = jvm->failed_thread;
  jvm->failed_allocation = value_nil();
  return stall.duration.integer <= 0 ||
         jvm_emit(&stage_of(jvm)->outputs, GC_STALL, &origin, &stall);
}

bool stalls_add_pause(Jvm *jvm, const Pause *pause) {
  jvm->paused = (LastPause){.duration = pause->duration,
                            .end = jvm->pause_end,
                            .is_for_tool = text_starts_with(pause->meaning->trigger, "tool")};
  return !is_known(jvm->failed_allocation) || !pause->is_collection ||
         end_failed_allocation(jvm, pause);
}

/* The operation of such a safepoint is a pause, even where the log does not show it. */
static bool is_collectors(Value operation) {
  static const char *const starts[] = {
      "G1",         "Shenandoah", "Parallel",  "Serial",  "CMS_",       "CGC_",  "GenCollect",
      "CollectFor", "ZMark",      "ZRelocate", "ZVerify", "ZOperation", "XMark", "XRelocate"};
  for (size_t i = 0; i < COUNT_OF(starts); i++)
    if (text_starts_with(operation, starts[i]))
      return true;
  return false;
}

static bool holds_pause(const LastPause *paused, const RuntimeStop *stop) {
  return is_known(paused->duration) &&
         (double)stop->duration.integer >= 0.9 * (double)paused->duration.integer &&
         value_minus(stop->start, paused->end).integer <= ROUNDING;
}

static bool on_safepoint(const Raw *raw) {
  Jvm *jvm = (Jvm *)raw->process;
  LastPause paused = jvm->paused;
  jvm->paused = (LastPause){0};
  jvm_supply(&stage_of(jvm)->outputs, RUNTIME_STOP);
  Value operation = raw_value(raw, IN_NAME);
  if (is_collectors(operation))
    return true;
  RuntimeStop stop = {.start = raw_number(raw, IN_START),
                      .duration = raw_number(raw, IN_DURATION),
                      .name = either(operation, value_string("safepoint")),
                      .suspension = raw_number(raw, IN_WAIT)};
  /* A heap dump or a class histogram collects first, and then does its own work. */
  if (!is_known(operation) && holds_pause(&paused, &stop) && !paused.is_for_tool)
    return true;
  return jvmlog_emit(jvm, RUNTIME_STOP, &stop);
}

const Listener stalls_listeners[] = {
    {"jvmlog.stall", on_stall, 0}, {"jvmlog.note", on_note, 0}, {0}};
const Listener stops_listeners[] = {{"jvmlog.safepoint", on_safepoint, 0}, {0}};
