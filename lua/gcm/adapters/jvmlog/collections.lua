-- gc.collection: one for each collection that the log shows to have begun. Most are a single pause.
-- A concurrent cycle gathers its pauses and phases until its last line, or until the next one begins.
local names = require "gcm.adapters.jvmlog.names"

local SPACES = {
  DefNew = "gen0",
  ParNew = "gen0",
  PSYoungGen = "gen0",
  Eden = "gen0",
  Survivor = "gen0",
  Survivors = "gen0",
  Tenured = "gen2",
  CMS = "gen2",
  ParOldGen = "gen2",
  PSOldGen = "gen2",
  Old = "gen2",
  Humongous = "humongous",
}

local SPACE_FIELDS = { "id", "name", "before", "after", "size" }

-- Beyond this many unfinished collections, the oldest one's end must have been lost.
local OPEN_LIMIT = 8

---@param sum integer?
---@param amount integer?
---@return integer?
local function plus(sum, amount)
  return amount and (sum or 0) + amount or sum
end

---How much a young collection made the old generation grow.
---@param collection table
---@return integer?
local function promoted_by(collection)
  local young, old = collection.spaces.gen0, collection.spaces.gen2
  local growth
  if old then
    growth = old.after - old.before
  elseif young and collection.heap_before and collection.heap_after then
    growth = (young.before - young.after) - (collection.heap_before - collection.heap_after)
  end
  return growth and growth >= 0 and growth or nil
end

---@param a gcm.Adapter
---@param jvm gcm.jvmlog.Jvm
local function new_ledger(a, jvm)
  ---@class gcm.jvmlog.Ledger
  local ledger = {}
  local open, ends, finished = {}, {}, {}

  function ledger.close(collection)
    for index = #open, 1, -1 do
      if open[index] == collection then
        table.remove(open, index)
      end
    end
    local start, last = collection.start, ends[collection]
    collection.duration = collection.duration or start and last and last - start
    collection.runtime, collection.domain, ends[collection] = "jvm", jvm.domain, nil
    finished[collection.number % 1024] = collection.number
    a:emit("gc.collection", collection)
  end

  function ledger.close_all()
    while open[1] do
      ledger.close(open[1])
    end
    finished = {}
  end

  ---Nil for a late line about a collection that is over, unless `is_news`.
  ---@param number integer
  ---@param is_news boolean?
  ---@return table?
  function ledger.find(number, is_news)
    for _, collection in ipairs(open) do
      if collection.number == number then
        return collection
      end
    end
    if finished[number % 1024] == number and not is_news then
      return nil
    elseif #open == OPEN_LIMIT then
      ledger.close(open[1])
    end
    open[#open + 1] = { number = number }
    return open[#open]
  end

  ---Only ZGC runs two cycles at once.
  function ledger.make_cycle(collection, name)
    if collection.type then
      return
    end
    collection.type, collection.generation, collection.name = "background", 2, name
    for index = #open, 1, -1 do
      local other = open[index]
      if other.type and other.number < collection.number and not jvm.reasons[other.number] then
        ledger.close(other)
      end
    end
  end

  function ledger.widen(collection, start, last)
    collection.start = start and math.min(start, collection.start or start) or collection.start
    ends[collection] = last and math.max(last, ends[collection] or last) or ends[collection]
  end

  return ledger
end

---@param a gcm.Adapter
---@param jvm gcm.jvmlog.Jvm
---@param ledger gcm.jvmlog.Ledger
local function follow_cycles(a, jvm, ledger)
  local function join(e, name, is_news)
    local cycle = ledger.find(e.id or jvm.numbers.of_cycle(), is_news)
    if cycle then
      ledger.make_cycle(cycle, "Concurrent Cycle")
      cycle.generation = names.traits[name].is_young and 0 or cycle.generation
    end
    return cycle
  end

  a:on("jvmlog.begin", function(e)
    local name = e.name
    local is_concurrent = names.traits[name].is_concurrent
    local collection = is_concurrent and join(e, name) or not is_concurrent and e.id and ledger.find(e.id)
    if collection and is_concurrent then
      ledger.widen(collection, e.time, nil)
    end
  end)
  a:on("jvmlog.cpu", function(e)
    ledger.find(e.id)
  end)
  a:on("jvmlog.concurrent", function(e)
    local name = e.name
    local cycle = join(e, name)
    if cycle then
      ledger.widen(cycle, e.start, e.time)
      cycle.heap_after = e.after or cycle.heap_after
      if names.WHOLE_CYCLES[name] then
        cycle.name, cycle.start, cycle.duration = name, e.start, e.duration
      end
      if names.traits[name].is_last then
        ledger.close(cycle)
      end
    end
  end)

  local function name_zgc(e)
    local cycle = assert(join(e, e.name, true))
    cycle.name, cycle.reason = names.split(e.name)
    cycle.generation = cycle.name == "Minor Collection" and 0 or 2
    return cycle
  end
  a:on("jvmlog.trigger", function(e)
    ledger.widen(name_zgc(e), e.time, nil)
  end)
  a:on("jvmlog.cycle", function(e)
    local cycle = name_zgc(e)
    ledger.widen(cycle, nil, e.time)
    cycle.start, cycle.duration = e.start or cycle.start, e.duration
    cycle.heap_before, cycle.heap_after = e.before, e.after
    ledger.close(cycle)
  end)
  return join
end

---@param a gcm.Adapter
---@param jvm gcm.jvmlog.Jvm
---@return gcm.jvmlog.OnPause
return function(a, jvm)
  local ledger = new_ledger(a, jvm)
  local join = follow_cycles(a, jvm, ledger)
  a:on("jvmlog.start", ledger.close_all)
  a:flush(ledger.close_all)

  local spaces, spaces_id -- of the pause whose record comes next
  a:on_fields("jvmlog.space", SPACE_FIELDS, function(id, name, before, after, size)
    local key = SPACES[name]
    if key and before and after then
      spaces, spaces_id = spaces_id == id and spaces or {}, id
      local space = spaces[key] or { size = size, before = 0, after = 0 }
      spaces[key], space.before, space.after = space, space.before + before, space.after + after
    end
  end)

  local function add_pause(collection, e)
    local duration = e.duration
    collection.pause, collection.final_pause = plus(collection.pause, duration), duration
    collection.longest_pause = math.max(duration, collection.longest_pause or 0)
    collection.heap_before = collection.heap_before or e.before
    collection.heap_after = e.after or collection.heap_after
    ledger.widen(collection, e.start, e.time)
  end

  return function(e, meaning, number)
    local own_spaces = spaces_id == e.id and spaces or nil
    spaces = nil
    if not meaning.generation or meaning.may_be_mark and not e.before then
      local cycle = assert(join({ id = number }, meaning.name, true))
      add_pause(cycle, e)
      -- Up to JDK 8, a concurrent cleanup follows only if this pause freed something.
      if meaning.name == "GC cleanup" and e.before == e.after then
        ledger.close(cycle)
      end
      return
    end
    local collection = assert(ledger.find(number, true))
    add_pause(collection, e)
    collection.name, collection.reason, collection.type = meaning.name, meaning.reason, "blocking"
    collection.start, collection.duration = e.start, e.duration
    collection.generation, collection.spaces = meaning.generation, own_spaces
    collection.cpu_time = e.user and e.system and e.user + e.system
    -- Up to JDK 8, a "GC" that lists the old generation has collected it.
    if own_spaces and own_spaces.gen2 and meaning.name:find("^GC") then
      collection.generation = 2
    elseif own_spaces and meaning.generation == 0 and not meaning.is_mixed then
      collection.promoted = promoted_by(collection)
    end
    ledger.close(collection)
  end
end
