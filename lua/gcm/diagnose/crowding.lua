-- Finds the stretch in which a heap was nearly full after each collection of its old generation.

---@class gcm.Crowding
---@field count integer of those collections
---@field first? integer the time of the first
---@field last? integer
---@field live integer what the last one left
---@field capacity integer
---@field of "limit"|"size"|"old"|"before" the capacity is the heap's limit or present size, that of its old
---generation, or only what the heap held before the collection
---@field own_pause integer of those collections
---@field pause integer of all collections in the stretch
---@field busy integer the time in which any of them ran

local crowding = {}

local HEAP_SHARE = 0.8
local OLD_SHARE = 0.9
-- A heap that has grown by this much had room to grow.
local GROWTH = 1.1

---What is known of a collection of the old generation, until the live size after it is known too.
---@class gcm.OldCollection
---@field start? integer
---@field size? integer of the heap
---@field before? integer what the heap held, if it was collected for lack of room
---@field old? {size?: integer, after?: integer}
---@field own_pause integer
---@field pause integer the heap's totals up to its end
---@field busy integer

---@param live integer
---@param limit? integer
---@param collection gcm.OldCollection
---@return string? of
---@return integer? capacity
---@return integer? live
local function measure(live, limit, collection)
  local size, old, before = collection.size, collection.old, collection.before
  if limit and live >= HEAP_SHARE * limit then
    return "limit", limit, live
  elseif size and old and old.size and old.after and old.after >= OLD_SHARE * old.size then
    -- The young generation's share of the heap is not for long-lived objects.
    return "old", old.size, old.after
  elseif limit then
    return nil
  elseif size and live >= HEAP_SHARE * size then
    return "size", size, live
  elseif before and live >= HEAP_SHARE * before and live >= 0.5 * (size or 0) then
    return "before", before, live
  end
  return nil
end

---@param heap gcm.Heap
---@param collection gcm.OldCollection
---@param live integer
function crowding.add(heap, collection, live)
  local of, capacity, held = measure(live, heap.config.heap_limit, collection)
  local stretch = heap.crowding_now
  if not (of and capacity and held and held > 0) then
    heap.crowding_now = nil
    return
  elseif not stretch or of == stretch.of and capacity > GROWTH * stretch.first_capacity then
    stretch = { count = 0, own_pause = 0, first = collection.start, first_capacity = capacity }
    stretch.pause_before, stretch.busy_before = collection.pause, collection.busy
    heap.crowding_now = stretch
  elseif of ~= stretch.of then
    stretch.first_capacity = capacity
  end
  stretch.count = stretch.count + 1
  stretch.own_pause = stretch.own_pause + collection.own_pause
  stretch.last = collection.start
  stretch.of, stretch.capacity, stretch.live = of, capacity, held
  stretch.pause = collection.pause - stretch.pause_before
  stretch.busy = collection.busy - stretch.busy_before
  if not heap.crowding or stretch.count >= heap.crowding.count then
    heap.crowding = stretch
  end
end

return crowding
