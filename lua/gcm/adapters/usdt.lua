-- CPython's and HotSpot's USDT probes, as `perf probe` names them: one fires as a collection
-- begins and one as it ends, on the same thread.
local gcm = require "gcm"

---@class gcm.ProbePair
---@field runtime string
---@field begins string a glob, as perf numbers a probe's further sites: gc__start_1
---@field ends string
---@field on_collector boolean whether the probes fire on a thread of the collector's own
---@field describe fun(argument: integer): integer, string the generation and the name

---@type gcm.ProbePair[]
local PAIRS = {
  {
    runtime = "cpython",
    begins = "sdt_python:gc__start*",
    ends = "sdt_python:gc__done*",
    on_collector = false,
    describe = function(generation)
      return generation, "generation " .. generation
    end,
  },
  {
    runtime = "jvm",
    begins = "sdt_hotspot:gc__begin*",
    ends = "sdt_hotspot:gc__end*",
    on_collector = true,
    describe = function(full)
      if full == 0 then
        return 0, "Young"
      end
      return 2, "Full"
    end,
  },
}

---@param a gcm.Adapter
---@param probes gcm.ProbePair
local function follow(a, probes)
  local counts, collectors = {}, {}
  a:span(probes.begins, probes.ends, function(b, e)
    if not e.time then
      return
    end
    local domain = e.pid or e.tid or 0
    local number = (counts[domain] or 0) + 1
    counts[domain] = number
    if probes.on_collector and e.tid and not collectors[e.tid] then
      collectors[e.tid] = true
      a:emit("gc.thread", { role = "pause", runtime = probes.runtime, domain = domain })
    end

    local argument = math.tointeger(gcm.field(b, "arg1"))
    local generation, name
    if argument then
      generation, name = probes.describe(argument)
    end
    local duration = e.time - b.time
    a:emit("gc.pause", {
      start = b.time,
      duration = duration,
      name = name,
      collection = number,
      runtime = probes.runtime,
      domain = domain,
    })
    a:emit("gc.collection", {
      start = b.time,
      duration = duration,
      number = number,
      generation = generation,
      name = name,
      type = "blocking",
      pause = duration,
      longest_pause = duration,
      runtime = probes.runtime,
      domain = domain,
    })
  end)

  a:flush(function()
    local begins, ends = a:has(probes.begins), a:has(probes.ends)
    if begins and ends then
      a:supplies("gc.pause")
      a:supplies("gc.collection")
    elseif begins or ends then
      local why = ("only one probe of a pair was recorded; record both %s and %s")
        :format(probes.begins:sub(1, -2), probes.ends:sub(1, -2))
      a:lacks("gc.pause", why)
      a:lacks("gc.collection", why)
    end
  end)
end

return gcm.adapter("usdt", { emits = { "gc.pause", "gc.collection", "gc.thread" } }, function(a)
  for _, probes in ipairs(PAIRS) do
    follow(a, probes)
  end
end)
