/* The machine's threads and CPUs: who they are, as opposed to what they do. */
#include "stages/sched/machine.h"

#include <string.h>

#define TEXT(literal)                                                                              \
  { .kind = VALUE_TEXT, .size = sizeof(literal) - 1, .text = (literal) }

const Value state_names[] = {
    [STATE_UNKNOWN] = TEXT("unknown"),
    [STATE_RUNNING] = TEXT("running"),
    [STATE_RUNNABLE] = TEXT("runnable"),
    [STATE_SLEEPING] = TEXT("sleeping"),
    [STATE_IO] = TEXT("io"),
    [STATE_STOPPED] = TEXT("stopped"),
    [STATE_IDLE] = TEXT("idle"),
};

const Value switch_names[] = {
    [SWITCH_UNSEEN] = {.kind = VALUE_NIL},
    [SWITCH_VOLUNTARY] = TEXT("voluntary"),
    [SWITCH_PREEMPTED] = TEXT("preempted"),
};

static void *no_memory(Machine *machine) {
  error_no_memory(&machine->recording->error);
  return NULL;
}

static void announce(Machine *machine, Thread *thread) {
  size_t count = machine->renamed.count;
  if (count && machine->renamed.items[count - 1] == thread)
    return;
  if (!array_push(&machine->renamed, thread))
    no_memory(machine);
}

Thread *machine_add_thread(Machine *machine, int32_t tid, int64_t time) {
  Recording *recording = machine->recording;
  if (machine->threads.count >= THREAD_LIMIT) {
    error_set(&recording->error, GCM_BAD_INPUT,
              "the trace has more than %d threads, which is the limit; record a shorter one",
              THREAD_LIMIT);
    return NULL;
  }
  Thread *thread = arena_alloc(&recording->arena, 1, sizeof *thread);
  if (!thread || !array_reserve(&machine->threads, THREAD_FIRST + 1) ||
      !map_put_pointer(&machine->by_tid, (uint32_t)tid, thread))
    return no_memory(machine);
  while (machine->threads.count < THREAD_FIRST)
    machine->threads.items[machine->threads.count++] = NULL;

  const ThreadInfo *known = machine->namespaced ? NULL : threads_find(&recording->threads, tid);
  int32_t pid = known ? known->pid : NO_ID;
  *thread = (Thread){.number = (uint32_t)machine->threads.count,
                     .tid = tid,
                     .pid = pid,
                     .local_tid = machine->namespaced ? NO_ID : tid,
                     .local_pid = pid,
                     .comm = known ? known->comm : NULL,
                     .since = time,
                     .woken = NO_TIME};
  machine->threads.items[machine->threads.count++] = thread;
  announce(machine, thread);
  return thread;
}

Thread *machine_find_local(const Machine *machine, int32_t local_tid) {
  const Map *map = machine->namespaced ? &machine->by_local_tid : &machine->by_tid;
  return map_get_pointer(map, (uint32_t)local_tid);
}

Cpu *machine_add_cpu(Machine *machine, int32_t id) {
  if (id < 0 || id >= CPU_LIMIT)
    return NULL;
  while (machine->cpus.count <= (size_t)id) {
    Cpu *cpu = arena_alloc(&machine->recording->arena, 1, sizeof *cpu);
    if (!cpu || !array_push(&machine->cpus, cpu))
      return no_memory(machine);
    *cpu =
        (Cpu){.id = (int16_t)(machine->cpus.count - 1), .idle_since = NO_TIME, .lost_at = NO_TIME};
  }
  return machine->cpus.items[id];
}

void machine_name(Machine *machine, Thread *thread, Value comm) {
  comm = links_full_name(&machine->recording->links, thread->tid, comm);
  if (comm.kind != VALUE_TEXT || (thread->comm && interned_size(thread->comm) == comm.size &&
                                  memcmp(thread->comm, comm.text, comm.size) == 0))
    return;
  memset(thread->raw_comm, 0xff, sizeof thread->raw_comm);
  thread->comm = intern(&machine->recording->strings, comm.text, comm.size);
  if (!thread->comm)
    no_memory(machine);
  announce(machine, thread);
}

/* A header's tid is -1 late in an exit. In a namespace it is 0 for the threads outside, whereas
 * the ids in a tracepoint's payload stay global. */
void machine_change_ids(Machine *machine, Thread *thread, int32_t local_pid, int32_t local_tid) {
  machine->namespaced |= local_tid != thread->tid;
  thread->local_tid = local_tid;
  thread->local_pid = local_pid;
  int32_t pid = local_pid;
  if (machine->namespaced) {
    if (local_tid && !map_put_pointer(&machine->by_local_tid, (uint32_t)local_tid, thread))
      no_memory(machine);
    const Thread *leader = machine_find_local(machine, local_pid);
    pid = leader ? leader->tid : NO_ID;
  } else if (pid < 0 || pid == thread->pid) {
    thread->local_pid = thread->pid;
    return;
  }
  thread->pid = pid;
  announce(machine, thread);
}

Value machine_tid_value(const Machine *machine, uint32_t number) {
  if (number < THREAD_FIRST)
    return number == THREAD_KERNEL ? value_integer(0) : value_nil();
  return value_integer(machine->threads.items[number]->tid);
}

Value machine_local_id(const Machine *machine, int32_t id) {
  return machine->namespaced && id > 0 ? value_integer(id) : value_nil();
}

int64_t machine_horizon(const Machine *machine) {
  const Source *source = machine->source;
  bool ended = source && source->step == SOURCE_END && source->end != NO_TIME;
  int64_t end = ended ? time_add(source->end, source->shift) : INT64_MAX;
  return end < machine->recording->now ? end : machine->recording->now;
}

void machine_free(Machine *machine) {
  history_free(&machine->history);
  array_free(&machine->threads);
  array_free(&machine->cpus);
  array_free(&machine->calls);
  array_free(&machine->finished);
  array_free(&machine->renamed);
  map_free(&machine->by_tid);
  map_free(&machine->by_local_tid);
}
