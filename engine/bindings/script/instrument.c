/* gcm.native.instrument: the cells behind a script's instrument, and the functions that add. */
#include "instruments/instrument.h"

#include <math.h>

#include "bindings/script/cells.h"
#include "bindings/script/fields.h"
#include "bindings/script/natives.h"
#include "bindings/script/scopes.h"

static const char NAME[] = "instrument";
/* How late a span may come, for the windows around it to be exact. */
static const int64_t LATEST_SPAN = 10 * NS_PER_SECOND;

typedef struct Held {
  Instrument instrument;
  uint64_t generation;
  size_t charged; /* to the scripts' memory */
  int key_count;  /* that an add may give */
  bool stacks;    /* the number of keys varies */
} Held;

static Held *check_current(lua_State *lua, Held *held) {
  if (held->generation != script_of(lua)->generation)
    script_error(lua, "this instrument belongs to an earlier recording");
  return held;
}

static Held *held_at(lua_State *lua, int index) {
  return check_current(lua, luaL_checkudata(lua, index, NAME));
}

const Cells *script_cells_at(lua_State *lua, int index) {
  return &held_at(lua, index)->instrument.cells;
}

/* For x:add and x:add_span, whose upvalue it is. */
static Held *own_instrument(lua_State *lua) {
  if (!lua_istable(lua, 1))
    script_error(lua, "call an instrument's methods with a colon, as in x:add(value)");
  return check_current(lua, lua_touserdata(lua, lua_upvalueindex(1)));
}

static void read_keys(lua_State *lua, const Held *held, int first, Keys *keys) {
  int given = lua_gettop(lua) - first + 1;
  if (given > held->key_count)
    script_error(lua,
                 held->stacks ? "a stack takes at most %d tags"
                              : "this instrument takes %d keys; name each one in `by`",
                 held->key_count - held->stacks);
  keys->count = (size_t)(held->stacks && given > 0 ? given : held->key_count);
  for (int i = 0; i < (int)keys->count; i++) {
    Value key = i < given ? script_to_scalar(lua, first + i) : value_nil();
    lua_Integer whole;
    if (key.kind == VALUE_REAL && key.real == floor(key.real) &&
        lua_numbertointeger(key.real, &whole))
      key = value_integer(whole);
    keys->values[i] = key;
  }
}

static Value read_number(lua_State *lua, int index) {
  if (lua_isinteger(lua, index))
    return value_integer(lua_tointeger(lua, index));
  if (lua_isnoneornil(lua, index))
    return value_nil();
  if (lua_type(lua, index) != LUA_TNUMBER || !isfinite(lua_tonumber(lua, index)))
    script_error(lua, "an instrument takes finite numbers, not %s",
                 luaL_tolstring(lua, index, NULL));
  return value_real(lua_tonumber(lua, index));
}

/* Keys and buckets are outside Lua's heap, but a script can make any number of them. */
static void charge(lua_State *lua, Held *held) {
  size_t size = cells_size(&held->instrument.cells) + coverage_size(&held->instrument.coverage);
  script_recharge(lua, &held->charged, size);
}

/* `start` is nil unless the number is an amount of time from then on. */
static int book(lua_State *lua, Held *held, int first_key, Value start, Value number) {
  Script *script = script_of(lua);
  Recording *recording = script->recording;
  Instrument *instrument = &held->instrument;
  if (number.kind == VALUE_NIL) {
    instrument->got_nil = true;
    return 0;
  }
  Keys keys;
  read_keys(lua, held, first_key, &keys);
  instrument->has_data = true;
  bool added;
  if (script->finishing || (recording->scopes.plain && !instrument->is_union)) {
    ScopeId scope = script->finishing ? script->finishing_scope : SCOPE_TOTAL;
    added = cells_add(recording, &instrument->cells, scope, &keys, number);
  } else if (instrument->window && (start.kind == VALUE_REAL || number.kind != VALUE_INTEGER)) {
    return script_error(lua, "an instrument with a `window` takes spans in whole nanoseconds");
  } else {
    Place place = script_place(script);
    bool span = start.kind == VALUE_INTEGER && number.kind == VALUE_INTEGER;
    place.time = span ? start.integer : place.time;
    span |= instrument->window != 0;
    span |= script->event && instrument_cuts(recording, instrument, script->event, number);
    added = span ? instrument_add_span(recording, instrument, place, &keys, number.integer)
                 : instrument_add(recording, instrument, place, &keys, number);
  }
  if (added && script->options.memory_limit)
    charge(lua, held);
  return added ? 0 : script_raise_recording_error(lua);
}

static int add(lua_State *lua) {
  Held *held = own_instrument(lua);
  return book(lua, held, 3, value_nil(), read_number(lua, 2));
}

static int add_span(lua_State *lua) {
  Held *held = own_instrument(lua);
  return book(lua, held, 4, read_number(lua, 2), read_number(lua, 3));
}

/* (instrument, pattern, field or nil, key fields, where) */
static int observe(lua_State *lua) {
  Held *held = held_at(lua, 1);
  Recording *recording = script_recording(lua);
  Arena *arena = &recording->arena;
  Observation observation = {.pattern = script_to_value(lua, 2, arena).text,
                             .field = script_to_value(lua, 3, arena).text,
                             .keys = script_to_value(lua, 4, arena),
                             .where = script_to_value(lua, 5, arena)};
  return instrument_observe(recording, &held->instrument, observation)
             ? 0
             : script_raise_recording_error(lua);
}

/* -> has_data, got_nil, got_unplaced */
static int status(lua_State *lua) {
  const Held *held = held_at(lua, 1);
  lua_pushboolean(lua, held->instrument.has_data);
  lua_pushboolean(lua, held->instrument.got_nil);
  lua_pushboolean(lua, held->instrument.got_unplaced);
  return 3;
}

/* Empties the instrument, which can be used again. Its windows go on across that. */
static int release(lua_State *lua) {
  Held *held = luaL_checkudata(lua, 1, NAME);
  cells_free(&held->instrument.cells);
  if (!held->instrument.window)
    coverage_free(&held->instrument.coverage);
  script_recharge(lua, &held->charged, 0);
  return 0;
}

static int free_held(lua_State *lua) {
  coverage_free(&((Held *)lua_touserdata(lua, 1))->instrument.coverage);
  return release(lua);
}

/* (kind, number of keys, window) -> instrument, add, add_span */
static int new_instrument(lua_State *lua) {
  static const char *const KINDS[] = {"sum", "union", "stacks", "histogram", "min", "max", NULL};
  enum { SUM, UNION, STACKS, HISTOGRAM };
  int kind = luaL_checkoption(lua, 1, NULL, KINDS);
  lua_Integer key_count = kind == STACKS ? KEY_LIMIT : luaL_checkinteger(lua, 2);
  if (key_count > KEY_LIMIT)
    return script_error(lua, "`by` names more than the limit of %d keys", (int)KEY_LIMIT);
  int64_t window = luaL_optinteger(lua, 3, 0);
  Held *held = lua_newuserdatauv(lua, sizeof *held, 0);
  *held = (Held){.instrument = {.cells.bucketed = kind == HISTOGRAM,
                                .is_sum = kind <= STACKS,
                                .is_union = kind == UNION || window,
                                .window = window,
                                .coverage.memory = window ? time_add(window, LATEST_SPAN) : 0},
                 .generation = script_of(lua)->generation,
                 .key_count = (int)key_count,
                 .stacks = kind == STACKS};
  luaL_setmetatable(lua, NAME);
  lua_pushvalue(lua, -1);
  script_keep(lua);
  lua_pushvalue(lua, -1);
  lua_pushcclosure(lua, add, 1);
  lua_pushvalue(lua, -2);
  lua_pushcclosure(lua, add_span, 1);
  return 3;
}

int luaopen_gcm_native_instrument(lua_State *lua) {
  static const luaL_Reg functions[] = {{"new", new_instrument},       {"observe", observe},
                                       {"cells", script_list_cells},  {"status", status},
                                       {"release", release},          {"join", script_join_cells},
                                       {"folded", script_fold_cells}, {NULL, NULL}};
  luaL_newmetatable(lua, NAME);
  lua_pushcfunction(lua, free_held);
  lua_setfield(lua, -2, "__gc");
  luaL_newlib(lua, functions);
  return 1;
}
