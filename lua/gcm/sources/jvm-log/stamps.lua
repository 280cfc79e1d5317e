-- Reads the time, pid and tid of a unified log's lines, and notices when another JVM takes over.
local decorators = require "gcm.sources.jvm-log.decorators"

---@param s gcm.Source
---@param log gcm.jvmlog.Records
---@param layout gcm.jvmlog.Layout
return function(s, log, layout)
  local stamps, timeline, place = {}, log.timeline, log.timeline.place
  local has_banner, number_is = false, nil

  -- The main thread writes the banner and other threads the rest, so a lone number that stays the
  -- same is the pid, and one that changes is the tid.
  local function read_ids(first, second)
    if second then
      log.pid, log.tid = first, second
      return
    end
    number_is = number_is or first ~= layout.number and "tid" or has_banner and "pid" or nil
    if number_is then
      log[number_is] = first
    end
  end

  ---@param line string
  ---@param at integer
  ---@param is_banner boolean
  local function learn(line, at, is_banner)
    local before = layout
    layout, has_banner = decorators.layout(s, line, at, is_banner), is_banner
    if not layout.clock then
      return
    end
    local since_start = is_banner and layout.uptime or 0
    local counts_from_start = is_banner and layout.clock:find("^uptime")
    if counts_from_start or layout.clock ~= before.clock or not place(layout.stamp) then
      timeline.restart(layout.stamp - since_start, layout.unix and layout.unix - since_start)
    end
    s:cover(layout.stamp - since_start + timeline.offset)
  end

  -- Lines that nothing wants still count towards the log's length, which must not depend on the
  -- metrics; only the last such line can matter.
  local function cover_passed()
    local passed = s:passed()
    local stamp = passed and layout.clock and layout.read(passed)
    s:cover(stamp and place(stamp) or nil)
  end
  s:idle(cover_passed)
  s:finish(cover_passed)

  ---The time of the line that names the collector.
  ---@param line string
  ---@param at integer where the message begins
  ---@return integer?
  function stamps.banner(line, at)
    log.release()
    cover_passed()
    learn(line, at, true)
    log.pid, log.tid = layout.pid, layout.tid
    return layout.stamp and place(layout.stamp)
  end

  ---@param line string
  ---@param at integer where the message begins
  ---@return integer?
  function stamps.time(line, at)
    local read = layout.read
    if not read then
      return nil
    end
    local stamp, first, second = read(line)
    if not layout.clock then
      return stamp and read_ids(stamp, first)
    end
    local time = stamp and place(stamp)
    if time then
      if first then
        read_ids(first, second)
      end
      return time
    elseif not decorators.layout(s, line, at, false).clock then
      return nil
    end
    s:passed() -- it is of the run before
    learn(line, at, false)
    log.add("start", { time = place(layout.stamp) })
    return place(layout.stamp)
  end

  return stamps
end
