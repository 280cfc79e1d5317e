-- Node.js: V8's trace events, which are on CLOCK_MONOTONIC and name their threads.
local described = require "gcm.record.runtimes.described"
local perf_maps = require "gcm.record.runtimes.perf_maps"
local proc = require "gcm.record.proc"

---@type gcm.RuntimeDriver
local node = {} ---@diagnostic disable-line: missing-fields

-- The second has the phases, and shows which threads help the collector.
local CATEGORIES = "v8,disabled-by-default-v8.gc"
local OPENING, CLOSING = '{"traceEvents":[', "]}"
-- Node begins another file after 2^19 events, none of which is shorter than 64 bytes.
local SMALLEST_FULL_FILE = 64 << 19
local FLUSH_LIMIT = 1500 * 1000000

---One process's trace. Node begins a new file now and then; they are joined here.
---@class gcm.NodeTrace
---@field writer gcm.TraceWriter
---@field append fun(data: string)
---@field pid string in its own namespace
---@field held string the last bytes, which may be the closing
---@field spooled? gcm.SpooledFile the latest file
---@field is_flushed? boolean it holds all up to the end of the recording

---@param trace gcm.NodeTrace
---@param is_continued boolean
---@return fun(data: string)
local function new_joiner(trace, is_continued)
  local to_skip = is_continued and #OPENING or 0
  return function(data)
    if to_skip > 0 then
      local rest = data:sub(to_skip + 1)
      to_skip = math.max(to_skip - #data, 0)
      trace.held = ","
      if rest == "" then
        return
      end
      data = rest
    end
    data = trace.held .. data
    trace.held = data:sub(-#CLOSING) == CLOSING and CLOSING or ""
    trace.append(data:sub(1, #data - #trace.held))
  end
end

---A trace is whole up to the end of the recording once Node has written to it after that.
---@param session gcm.RecordSession
---@param traces table<gcm.NodeTrace, true>
local function wait_for_flush(session, traces)
  local sizes = {}
  for trace in pairs(traces) do
    sizes[trace] = trace.spooled.file:size()
  end
  session.tasks:wait(function()
    for trace, size in pairs(sizes) do
      trace.is_flushed = trace.spooled.file:size() > size
      if trace.is_flushed or not traces[trace] or trace.spooled.file:has_writer() == false then
        sizes[trace] = nil
      end
    end
    return not next(sizes)
  end, FLUSH_LIMIT)
end

---@param session gcm.RecordSession
---@param has_perf_maps boolean? whether gcm turned them on
---@return gcm.SpoolOpener
local function new_opener(session, has_perf_maps)
  local traces = {}
  local function close(trace)
    traces[trace] = nil
    if trace.held == CLOSING or trace.is_flushed then
      trace.append(CLOSING)
    end
    perf_maps.take(session, trace.writer, not has_perf_maps)
  end
  session:at_stop(function()
    wait_for_flush(session, traces)
  end)
  session:at_last(function()
    for trace in pairs(traces) do
      close(trace)
    end
  end)
  local function continued(pid, writer)
    for trace in pairs(traces) do
      if trace.writer == writer or not writer.status and trace.pid == pid then
        return trace
      end
    end
    return nil
  end
  return function(spooled)
    local pid, rotation = spooled.name:match("^node%-(%d+)%-(%d+)[%d.]*%.json$")
    if not pid then
      return nil
    end
    local writer = session.traces:writer_of(spooled, tonumber(pid) --[[@as integer]])
    local earlier = rotation ~= "1" and continued(pid, writer)
    local trace = earlier or { pid = pid, writer = writer, held = "" }
    trace.append = trace.append or session.traces:add(("node-%d.json"):format(writer.pid), writer)
    trace.spooled = spooled
    traces[trace] = true
    local function finish()
      if trace.spooled == spooled and spooled.copied < SMALLEST_FULL_FILE then
        close(trace)
      end
    end
    return { take = new_joiner(trace, trace == earlier), finish = finish }
  end
end

function node.prepare(launch)
  local session = launch.session
  local given = (session.environment.NODE_OPTIONS or "") .. " " .. launch.command.text
  if given:find("%-%-trace[-_]event") then
    session:say("Node keeps the --trace-event options that it was given; copy its trace into the recording")
    return nil
  end
  local categories = CATEGORIES .. (session.wants.requests and ",node.http" or "")
  -- The spool outlasts the link to it, and Node complains if it cannot begin its next file.
  local options = ('--trace-event-file-pattern "%s/node-${pid}-${rotation}.json"'):format(launch.hooks.spool)
  if given:find("%-%-permission") or given:find("%-%-experimental[-_]permission") then
    -- The permission model ends a program that loads a file which it was not allowed.
    options = options .. " --trace-event-categories " .. categories
  else
    options = options .. ' --require "{hooks}/flush.cjs"'
  end
  local has_perf_maps = session.wants.stacks and not given:find("%-%-perf[-_]basic")
  if has_perf_maps then
    options = options .. " --perf-basic-prof-only-functions --interpreted-frames-native-stack"
  end
  described.apply(launch, {
    title = "Node.js",
    files = { ["flush.cjs"] = require("gcm.record.hooks.flush.cjs"):gsub("CATEGORIES", categories) },
    environment = { NODE_OPTIONS = { add = options } },
  })
  return new_opener(session, has_perf_maps)
end

function node.why_untraced(member)
  if not (proc.variable(member.pid, "NODE_OPTIONS") or ""):find("gcm-hooks-", 1, true) then
    return "it has --trace-event options of its own, or NODE_OPTIONS was replaced on the way to it"
  end
  return "it was ended before it wrote its trace"
end

return node
