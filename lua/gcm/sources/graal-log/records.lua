-- The lines of a GraalVM native image's log, in its older form and its newer one.
local MS = 1000000
-- Keeps sums far from overflow.
local FIGURE_LIMIT = 1 << 58

local BEFORE = "%[(%d+)([ msec:]-) GC: before  epoch: (%d+)  cause: ([^]]*)"

local COLLECTION = {
  start = "time",
  duration = "ns",
  number = "id",
  name = "text",
  cause = "text",
  heap_before = "bytes",
  heap_after = "bytes",
  eden_before = "bytes",
  eden_after = "bytes",
  survivor_before = "bytes",
  survivor_after = "bytes",
  old_before = "bytes",
  old_after = "bytes",
}

---@class gcm.GraalLog
---@field s gcm.Source
---@field emit gcm.Emit
---@field next table what the lines so far have said about the next collection
---@field offset integer from its stamps to the log's clock
---@field now? integer
---@field number? integer of the last collection that had one
---@field has_records? boolean it was written with -XX:+PrintGC
---@field count integer

---The runs of a program that started again are laid end to end.
---@param log gcm.GraalLog
---@param stamp integer
---@param duration integer
---@return integer
local function place(log, stamp, duration)
  if log.now and stamp + log.offset < log.now - 2 * MS then
    log.offset = log.now - stamp + duration
    log.s:warn("holds several runs; the log does not say how far apart, so they are laid end to end")
  end
  log.now = math.max(log.now or 0, stamp + log.offset)
  return log.now
end

---@param log gcm.GraalLog
---@param record table with `stamp` for its end, if it has one
local function publish(log, record)
  local stamp, number = record.stamp, record.number
  log.next = {}
  if record.duration >= FIGURE_LIMIT or (stamp or 0) >= FIGURE_LIMIT then
    return log.s:unreadable()
  end
  if number and log.number and number > log.number + 1 then
    log.s:lost(number - log.number - 1)
    log.s:warn("collections are missing from the log; is a rotated file absent, or were lines dropped?")
  end
  log.number = number or log.number
  log.count = log.count + 1
  record.stamp = nil
  record.number = number or log.count
  record.time = stamp and place(log, stamp, record.duration)
  record.start = stamp and record.time - record.duration
  log.emit(record)
end

---@param log gcm.GraalLog
local function give_up(log)
  log.s:unreadable()
  log.number = log.number and log.number + 1
end

---@param log gcm.GraalLog
local function read_records(log)
  local s = log.s
  local newer = s:template "{}[{s}s] GC({int}) "
  local newer_figures = s:template "{text} ({text}) {bytes}->{bytes} {ms}ms"
  local older_figures = s:template "{text} ({text}) {bytes}->{bytes}, {s} secs]{at}"
  local older_stamp = s:template "{}[{ms} msec: "

  local function read_one(line, at)
    local r, rest = log.next, nil
    local stamp, number = newer(line)
    if stamp then
      r.name, r.cause, r.heap_before, r.heap_after, r.duration = newer_figures(line, at)
      r.stamp, r.number = stamp, number
    else
      r.name, r.cause, r.heap_before, r.heap_after, r.duration, rest = older_figures(line, at)
      r.stamp = older_stamp(line) or r.began and r.duration and r.began + r.duration
    end
    r.began = nil
    if not r.duration then
      return give_up(log)
    end
    log.has_records = true
    publish(log, r)
    return rest
  end
  local function read(line, at)
    -- A line may hold several records, and the first need not be the one that was found.
    at = line:find("%u%l+ GC %(") or at
    while at do
      local rest = read_one(line, at)
      at = rest and line:find("%u%l+ GC %(", rest)
    end
  end
  s:on("Incremental GC (", read)
  s:on("Full GC (", read)
end

---What the older -XX:+VerboseGC prints around a record, or in its place without -XX:+PrintGC.
---@param log gcm.GraalLog
local function read_older_details(log)
  local s = log.s
  s:on(" GC: before ", function(line)
    local stamp, unit, epoch, cause = line:match(BEFORE)
    log.next = { began = s:number(stamp, unit == "" and 1 or MS), number = s:number(epoch), cause = cause }
  end)
  s:on("  type: ", function(line)
    if log.next.began then
      log.next.name = line:find("type: complete", 1, true) and "Full GC" or "Incremental GC"
    end
  end)
  s:on("  collection time: ", function(line)
    local record = log.next
    record.duration = record.name and s:number(line:match("time: (%d+) nanoSeconds"))
    if record.duration and record.began and not log.has_records then
      record.stamp = record.began + record.duration
      record.began = nil
      publish(log, record)
    end
  end)
end

---@param log gcm.GraalLog
local function read_newer_details(log)
  local s = log.s
  local change = s:template "{}: {bytes}->{bytes}"
  for _, name in ipairs { "Eden", "Survivor", "Old" } do
    local space = name:lower()
    s:on(("  %s: "):format(name), function(line, at)
      local before, after = change(line, at)
      local record = log.next
      if before and before < FIGURE_LIMIT and after < FIGURE_LIMIT then
        record[space .. "_before"] = before
        record[space .. "_after"] = after
      end
    end)
  end
end

---@param log gcm.GraalLog
local function read_others(log)
  local s = log.s
  local emit_limit = s:event("graal.heap", { limit = "bytes" }, { auxiliary = true })
  local emit_error = s:event("graal.oom", { message = "text" }, { auxiliary = true })
  s:on("Maximum heap size: ", function(line)
    emit_limit { time = log.now, limit = s:number(line:match("size: (%d+)M"), 1 << 20) }
  end, "graal.heap")
  s:on("MaximumHeapSize: ", function(line)
    emit_limit { time = log.now, limit = s:number(line:match("Size: (%d+)")) }
  end, "graal.heap")
  s:on("java.lang.OutOfMemoryError: ", function(line, at)
    if not line:find("Caused by: ", 1, true) then
      emit_error { time = log.now, message = line:sub(at) }
    end
  end, "graal.oom")
end

---@param s gcm.Source
return function(s)
  ---@type gcm.GraalLog
  local log = { s = s, emit = s:event("graal.gc", COLLECTION), next = {}, offset = 0, count = 0 }
  s:clock { advice = "the log of a GraalVM native image has no clock to join on" }
  for _, read in ipairs { read_records, read_older_details, read_newer_details, read_others } do
    read(log)
  end
end
