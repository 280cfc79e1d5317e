-- What the rules know of one heap. One pass over the uniform events gathers it for all of them.
local LiveSize = require "gcm.diagnose.live"
local Series = require "gcm.diagnose.series"
local crowding = require "gcm.diagnose.crowding"
local tables = require "gcm.util.tables"

---Some collections or stalls. The times are nil if there are none, or if the trace has no stamps.
---@class gcm.Occurrences
---@field count integer
---@field time integer for which they stopped the program
---@field longest integer
---@field longest_at? integer
---@field first? integer
---@field last? integer

---@class gcm.Heap
---@field key integer|string its domain or pid
---@field config gcm.Config the latest of each fact
---@field runtime? string
---@field born? integer the start of its first collection
---@field first? integer the same, in this interval of `gcm watch`
---@field last? integer the end of its last
---@field length? integer of the time that the trace shows it for
---@field pause integer of all its collections
---@field busy integer the time in which any of them ran
---@field size? integer its capacity at the end
---@field size_since? integer when it last grew
---@field private size_then? integer
---@field used? integer after the last collection
---@field has_cycles? boolean its collector marks the old generation beside the program
---@field live gcm.LiveSize
---@field crowding? gcm.Crowding the longest stretch in which it was nearly full
---@field crowding_now? table
---@field metaspace gcm.Series
---@field metaspace_peak? integer
---@field metaspace_stuck? boolean one full collection for metaspace followed another at once, in vain
---@field stalls gcm.Occurrences of threads that waited for memory
---@field out_of_memory table<string, gcm.Occurrences> by space
---@field private groups table<string, table<integer, gcm.Occurrences>> by trigger and kind
---@field package old gcm.OldCollection the latest
---@field package metaspace_full? {used: integer, finish: integer} the latest full collection for it
local Heap = {}
Heap.__index = Heap

-- The bits of a collection's kind.
local FULL, FAILED, BACKGROUND = 1, 2, 4

---@return gcm.Occurrences
function Heap.none()
  return { count = 0, time = 0, longest = 0 }
end

---@param occurrences gcm.Occurrences
---@param start? integer
---@param time integer
---@param longest? integer
function Heap.note(occurrences, start, time, longest)
  occurrences.count = occurrences.count + 1
  occurrences.time = occurrences.time + time
  occurrences.first = occurrences.first or start
  occurrences.last = start
  longest = longest or time
  if longest >= occurrences.longest then
    occurrences.longest, occurrences.longest_at = longest, start
  end
end

---@param key integer|string
---@param _ boolean
---@param previous? gcm.Heap the same heap in the interval before, whose trends go on
---@return gcm.Heap
function Heap.new(key, _, previous)
  return setmetatable({
    key = key,
    config = {},
    pause = 0,
    busy = 0,
    born = previous and previous.born,
    live = previous and previous.live or LiveSize.new(),
    metaspace = previous and previous.metaspace or Series.new(),
    stalls = Heap.none(),
    out_of_memory = {},
    groups = {},
    old = { own_pause = 0, pause = 0, busy = 0 },
  }, Heap)
end

---@param self gcm.Heap
---@param start integer of a full collection that the metaspace set off
---@param duration integer
---@param used integer
local function note_metaspace_full(self, start, duration, used)
  local before = self.metaspace_full
  if before and start - before.finish < 1e9 and math.abs(used - before.used) <= 0.01 * used then
    self.metaspace_stuck = true
  end
  self.metaspace_full = { used = used, finish = start + duration }
end

---@param self gcm.Heap
---@param start? integer
---@param pause integer
---@param before? integer what the heap held, if it was collected for lack of room
---@param generation? table the old one's sizes, after a full collection
local function note_old(self, start, pause, before, generation)
  local old = self.old
  old.start, old.size = start, self.size
  old.own_pause = pause
  old.pause, old.busy = self.pause, self.busy
  old.before, old.old = before, generation
end

---Old JVMs log no trigger, but a full collection of a heap that is mostly empty was not for lack of room.
---@param size? integer of the heap
---@param before? integer
---@param old? {size?: integer, before?: integer} the old generation, which may be full by itself
---@return boolean
local function had_room(size, before, old)
  if old and old.size and old.before then
    size, before = old.size, old.before
  end
  return size ~= nil and before ~= nil and before < 0.4 * size
end

-- Collections are many, so their fields come as arguments, and these functions are not looked up each time.
local note, add_point, add_young = Heap.note, Series.add, LiveSize.add_young

-- stylua: ignore
Heap.FIELDS = {
  "generation", "type", "time", "runtime", "trigger", "start", "duration", "pause", "longest_pause",
  "heap_before", "heap_after", "heap_size", "live", "metaspace", "evacuation_failed", "old_only",
}

---The arguments after the first two are the `FIELDS` of a gc.collection.
---@param config? gcm.Config
---@param old? table the sizes of the old generation in the latest full collection
-- stylua: ignore
function Heap:add(
  config, old, generation, type, time, runtime, trigger, start, duration, known_pause, longest_pause,
  before, after, size, live, metaspace, evacuation_failed, old_only
)
  if config then
    self.config = config
  end
  start = start or time -- A brief log may give only the end of a collection.
  duration = duration or 0
  local pause = known_pause or 0
  local is_full = generation == 2 and type == "blocking"
  local kind = is_full and FULL or type == "background" and BACKGROUND or 0
  if evacuation_failed then
    kind = kind | FAILED
  end
  local group_name = trigger or "unknown"
  if kind == FULL and not trigger and had_room(size, before, old) then
    group_name = "unexplained"
  end
  local groups = self.groups[group_name]
  local group = groups and groups[kind]
  if not group then
    groups, group = groups or {}, Heap.none()
    groups[kind] = group
    self.groups[group_name] = groups
    self.runtime = runtime
  end
  note(group, start, pause, longest_pause)
  self.pause = self.pause + pause
  if start then
    local last = self.last
    if not last then
      self.first, self.born, last = start, self.born or start, start
    end
    -- Young collections run inside a concurrent cycle, and that time counts once.
    self.busy = self.busy + (start < last and duration - pause or duration)
    local finish = start + duration
    self.last = finish > last and finish or last
  end
  if size and size ~= self.size then
    self.size = size
    if size > 1.05 * (self.size_then or 0) then
      self.size_then, self.size_since = size, start
    end
  end
  if after then
    self.used = after
  end
  if metaspace then
    if metaspace > (self.metaspace_peak or -1) then
      self.metaspace_peak = metaspace
    end
    if start then
      add_point(self.metaspace, start, metaspace)
    end
    if is_full and trigger == "metaspace" then
      note_metaspace_full(self, start or 0, duration, metaspace)
    end
  end
  if generation and generation < 2 then
    return add_young(self.live, start, live or after)
  end
  local counts, live_before = self.live:add_old(start, live or after, old_only, known_pause)
  if live_before then
    crowding.add(self, self.old, live_before)
  end
  if counts then
    local lacked_room = is_full and (trigger or "allocation") == "allocation"
    note_old(self, start, pause, lacked_room and before or nil, is_full and old or nil)
    self.has_cycles = self.has_cycles or old_only
  end
end

---After the last event.
---@param wall? integer of the scope, if this is its only heap
function Heap:finish(wall)
  local live = self.live:finish()
  if live then
    crowding.add(self, self.old, live)
  end
  self.length = wall or self.first and self.last - self.first
end

---@param into gcm.Occurrences
---@param more gcm.Occurrences
local function merge(into, more)
  into.count = into.count + more.count
  into.time = into.time + more.time
  if more.first and more.last then
    into.first = math.min(more.first, into.first or more.first)
    into.last = math.max(more.last, into.last or more.last)
  end
  if more.longest > into.longest or into.count == more.count then
    into.longest, into.longest_at = more.longest, more.longest_at
  end
end

---@class gcm.CollectionFilter
---@field trigger? string|string[] without one, a collection is "unknown", or "unexplained" if it was
---full though the heap had much room
---@field full? boolean it stopped the program to collect the whole heap
---@field evacuation_failed? boolean
---@field background? boolean

---@param wanted boolean?
---@param bits integer
---@return boolean
local function fits(wanted, bits)
  return wanted == nil or wanted == (bits ~= 0)
end

---The collections that pass a filter.
---@param filter? gcm.CollectionFilter
---@return gcm.Occurrences
function Heap:collections(filter)
  filter = filter or {}
  local triggers = filter.trigger or tables.sorted_keys(self.groups)
  if type(triggers) == "string" then
    triggers = { triggers }
  end
  local sum = Heap.none()
  for _, trigger in ipairs(triggers) do
    for kind = 0, FULL | FAILED | BACKGROUND do
      local group = self.groups[trigger] and self.groups[trigger][kind]
      local is_of_kind = fits(filter.full, kind & FULL) and fits(filter.background, kind & BACKGROUND)
      if group and is_of_kind and fits(filter.evacuation_failed, kind & FAILED) then
        merge(sum, group)
      end
    end
  end
  return sum
end

---Whether the trace says what set off any collection.
---@return boolean
function Heap:has_triggers()
  return self:collections({ trigger = { "unknown", "unexplained" } }).count < self:collections().count
end

---@param time number
---@return number share of the heap's time, or 0 in a trace without stamps
function Heap:share(time)
  return self.length and self.length > 0 and time / self.length or 0
end

---The runtime's major version, such as 8 for "1.8.0_292".
---@return integer?
function Heap:version()
  local version = self.config.version or ""
  return math.tointeger(tonumber(version:match("^1%.(%d+)") or version:match("^%d+") or ""))
end

---Picks from a table by the heap's collector, else by its runtime, else the first item.
---@generic T
---@param choices table<string|integer, T>
---@return T
function Heap:pick(choices)
  return choices[self.config.collector] or choices[self.runtime] or choices[1]
end

return Heap
