/* gcm.native.history: the recent counter samples behind m:samples, and what sources know of a
 * thread. */
#include <string.h>

#include "bindings/script/fields.h"
#include "bindings/script/natives.h"
#include "bindings/script/script.h"

/* The ring is allocated block by block, since most traces have few samples or none. */
enum { BLOCK_SIZE = 2048, BLOCK_COUNT = 64, CAPACITY = BLOCK_SIZE * BLOCK_COUNT };

typedef struct Sample {
  int64_t time;
  int64_t period;
  const char *counter; /* interned */
  int32_t pid;
  int32_t tid;
} Sample;

typedef struct SampleRing {
  Subscriber subscriber;
  Recording *recording;
  uint64_t generation;
  uint64_t count; /* of all samples so far */
  const char *last_counter;
  Sample *blocks[BLOCK_COUNT];
} SampleRing;

typedef struct SampleBinding {
  Binding binding;
  SampleRing *ring;
  const Field *counter;
  const Field *period;
} SampleBinding;

static const char RING[] = "samples";

static Sample *sample_at(const SampleRing *ring, uint64_t index) {
  return &ring->blocks[index % CAPACITY / BLOCK_SIZE][index % BLOCK_SIZE];
}

static const char *counter_name(SampleRing *ring, Value name) {
  const char *last = ring->last_counter;
  if (!last || interned_size(last) != name.size || memcmp(last, name.text, name.size) != 0)
    ring->last_counter = intern(&ring->recording->strings, name.text, name.size);
  return ring->last_counter;
}

static bool keep_sample(Binding *binding, const Event *event) {
  const SampleBinding *fields = (const SampleBinding *)binding;
  SampleRing *ring = fields->ring;
  Recording *recording = ring->recording;
  Value name = event_read(recording, event, fields->counter);
  if (name.kind != VALUE_TEXT || event->time == NO_TIME)
    return true;
  Sample **block = &ring->blocks[ring->count % CAPACITY / BLOCK_SIZE];
  if (!*block)
    *block = arena_alloc(&recording->arena, BLOCK_SIZE, sizeof(Sample));
  const char *counter = counter_name(ring, name);
  if (!*block || !counter)
    return error_no_memory(&recording->error);
  *sample_at(ring, ring->count++) =
      (Sample){event->time, event_integer(recording, event, fields->period, 0), counter,
               event_pid(recording, event), event->tid};
  return true;
}

static bool bind_ring(Subscriber *subscriber, Schema *schema, Binding **binding) {
  SampleRing *ring = (SampleRing *)subscriber;
  SampleBinding *fields = arena_alloc(&ring->recording->arena, 1, sizeof *fields);
  if (!fields)
    return error_no_memory(&ring->recording->error);
  *fields = (SampleBinding){{.handle = keep_sample},
                            ring,
                            schema_field(schema, "counter"),
                            schema_field(schema, "period")};
  if (fields->counter)
    *binding = &fields->binding;
  return true;
}

/* -> a ring that gets every counter.sample from now on */
static int keep_samples(lua_State *lua) {
  Recording *recording = script_recording(lua);
  SampleRing *ring = lua_newuserdatauv(lua, sizeof *ring, 0);
  *ring = (SampleRing){.subscriber = {"counter.sample", bind_ring, true},
                       .recording = recording,
                       .generation = script_of(lua)->generation};
  luaL_setmetatable(lua, RING);
  lua_pushvalue(lua, -1);
  script_keep(lua);
  return dispatch_subscribe(recording, &ring->subscriber) ? 1 : script_raise_recording_error(lua);
}

static void push_sample(lua_State *lua, const Sample *sample) {
  lua_createtable(lua, 0, 5);
  script_set_field(lua, "time", value_integer(sample->time));
  script_set_field(lua, "period", value_integer(sample->period));
  script_set_field(lua, "counter", value_string(sample->counter));
  script_set_field(lua, "pid", id_value(sample->pid));
  script_set_field(lua, "tid", id_value(sample->tid));
}

/* Events come in the order of time, so the ring is sorted. */
static uint64_t first_since(const SampleRing *ring, uint64_t oldest, int64_t time) {
  uint64_t low = oldest, high = ring->count;
  while (low < high) {
    uint64_t middle = low + (high - low) / 2;
    if (sample_at(ring, middle)->time < time)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool is_wanted(lua_State *lua, int set_index, int32_t tid) {
  if (!lua_istable(lua, set_index))
    return true;
  bool wanted = lua_rawgeti(lua, set_index, tid) != LUA_TNIL;
  lua_pop(lua, 1);
  return wanted;
}

/* (ring, from, to, set of tids or nil) -> samples, whether the ring reaches back to `from` */
static int samples(lua_State *lua) {
  const SampleRing *ring = luaL_checkudata(lua, 1, RING);
  if (ring->generation != script_of(lua)->generation)
    return script_error(lua, "this `m` belongs to an earlier recording");
  int64_t from = luaL_checkinteger(lua, 2), to = luaL_checkinteger(lua, 3);
  uint64_t oldest = ring->count > CAPACITY ? ring->count - CAPACITY : 0;
  uint64_t first = first_since(ring, oldest, from);
  lua_Integer count = 0;
  lua_settop(lua, 4);
  lua_newtable(lua);
  for (uint64_t i = first; i < ring->count && sample_at(ring, i)->time < to; i++) {
    if (is_wanted(lua, 4, sample_at(ring, i)->tid)) {
      push_sample(lua, sample_at(ring, i));
      lua_rawseti(lua, -2, ++count);
    }
  }
  lua_pushboolean(lua, oldest == 0 || first > oldest);
  return 2;
}

/* (tid) -> true, pid, comm; or nothing, if no source has told of the thread */
static int thread(lua_State *lua) {
  lua_Integer tid = luaL_checkinteger(lua, 1);
  if (tid < 0 || tid > INT32_MAX)
    return 0;
  const ThreadInfo *info = threads_find(&script_recording(lua)->threads, (int32_t)tid);
  if (!info)
    return 0;
  lua_pushboolean(lua, true);
  script_push_value(lua, id_value(info->pid));
  script_push_value(lua, value_string(info->comm));
  return 3;
}

int luaopen_gcm_native_history(lua_State *lua) {
  static const luaL_Reg functions[] = {
      {"keep_samples", keep_samples}, {"samples", samples}, {"thread", thread}, {NULL, NULL}};
  luaL_newmetatable(lua, RING);
  luaL_newlib(lua, functions);
  return 1;
}
