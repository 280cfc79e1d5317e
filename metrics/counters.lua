local gcm = require "gcm"

local IPC = { better = "higher", help = "instructions per cycle" }
local RATIOS = {
  { "counters.ipc", "instructions", "cycles", unit = "count", options = IPC },
  { "counters.branch_miss_rate", "branch-misses", "branches" },
  { "counters.cache_miss_rate", "cache-misses", "cache-references" },
  { "counters.l1_miss_rate", "L1-dcache-load-misses", "L1-dcache-loads" },
  { "counters.llc_miss_rate", "LLC-load-misses", "LLC-loads" },
  { "counters.dtlb_miss_rate", "dTLB-load-misses", "dTLB-loads" },
}
local SHARE = { better = "higher", help = "of the time that it was counted; the rest is scaled up" }

-- How many samples are remembered, since a pause is known only once it is over.
local HISTORY = 65536

---A table that makes each entry when it is first read.
---@param make fun(key: any): any
---@return table
local function on_demand(make)
  return setmetatable({}, {
    __index = function(made, key)
      made[key] = make(key)
      return made[key]
    end,
  })
end

---Declares the ratios of counters that count in the same modes.
---@param m gcm.Metric
---@param generic table<string, string> a value for each generic name with its modes
local function declare_ratios(m, generic)
  for _, ratio in ipairs(RATIOS) do
    for _, modes in ipairs({ "", ":u", ":k" }) do
      local above, below = generic[ratio[2] .. modes], generic[ratio[3] .. modes]
      if above and below then
        m:ratio(ratio[1], ratio.unit or "ratio", above, below, ratio.options)
        break
      end
    end
  end
end

---A value per counter; and one under the plain name for `cycles:pp`, or a hybrid CPU's two PMUs.
---@param m gcm.Metric
---@return string[] names of the counters met so far
local function total(m)
  local names, generic, parts = {}, {}, {}
  local function new_sum(name)
    local counter = gcm.counter(name)
    return m:sum("counters." .. name, counter.unit, { better = counter.better })
  end
  local sums = on_demand(function(name)
    table.insert(names, name)
    return new_sum(name)
  end)
  local shares = on_demand(function(name)
    return m:min(("counters.%s.share"):format(name), "ratio", SHARE)
  end)
  m:on("counter.sample", function(e)
    sums[e.counter]:add(e.period)
  end)
  m:on("counter.caveat", function(e)
    if e.missing then
      sums[e.counter]:add(nil)
      m:missing("counters." .. e.counter, e.missing)
    elseif e.share then
      shares[e.counter]:add(e.share)
    end
  end)
  m:flush(function()
    local plain, taken = on_demand(new_sum), {}
    for _, name in ipairs(names) do
      local counter = gcm.counter(name)
      generic[(counter.generic or name) .. counter.modes] = "counters." .. counter.name
      local part = counter.name .. " " .. (counter.pmu or "")
      if not rawget(sums, counter.name) and not taken[part] then
        parts[sums[name]], taken[part] = plain[counter.name], true
      end
    end
    declare_ratios(m, generic)
  end)
  m:finish(function()
    for part, whole in pairs(parts) do
      whole:add(part:value() or 0)
    end
  end)
  return names
end

---The collector's part is what its own threads count, and any other while it runs a pause.
---@param m gcm.Metric
---@param names string[]
local function split_by_collector(m, names)
  local keyed = { by = { "counter", "tid" }, hidden = true }
  local by_thread = m:sum("counters.by_thread", "count", keyed):observe("counter.sample", "period")
  local in_pauses = m:sum("counters.in_pauses", "count", keyed)
  local collectors, has_collector, gc, application = {}, false, {}, {}
  local times, tids, counters, periods, newest = {}, {}, {}, {}, 0
  m:on("counter.sample", function(e)
    newest = newest % HISTORY + 1
    times[newest], tids[newest], counters[newest], periods[newest] = e.time, e.tid, e.counter, e.period
  end)
  m:on("gc.thread", function(e)
    collectors[e.tid or false], has_collector = true, true
  end)
  m:on("gc.pause", function(e)
    local tid, start = e.tid, e.start
    for age = 0, tid and start and HISTORY - 1 or -1 do
      local at = (newest - age - 1) % HISTORY + 1
      has_collector = true
      if not times[at] or times[at] < start then
        break
      elseif tids[at] == tid and times[at] < start + e.duration then
        m:at({ time = times[at] })
        in_pauses:add(periods[at], counters[at], tid)
      end
    end
  end)
  m:flush(function()
    for _, name in ipairs(has_collector and names or {}) do
      local unit = gcm.counter(name).unit
      gc[name] = m:sum(("counters.%s.gc"):format(name), unit)
      application[name] = m:sum(("counters.%s.application"):format(name), unit)
    end
  end)
  m:finish(function()
    for _, row in ipairs(has_collector and by_thread:rows() or {}) do
      (collectors[row.tid] and gc or application)[row.counter]:add(row.value)
    end
    for _, row in ipairs(has_collector and in_pauses:rows() or {}) do
      local moved = collectors[row.tid] and 0 or row.value
      gc[row.counter]:add(moved)
      application[row.counter]:add(-moved)
    end
  end)
end

---Samples by instruction and by function.
---@param m gcm.Metric
local function locate(m)
  local by_ip = m:sum("counters.by_ip", "count", { by = { "counter", "ip" }, hidden = true })
  local by_symbol = m:sum("counters.by_symbol", "count", { by = { "counter", "symbol" }, hidden = true })
  local merge = { samples = "sum", period = "sum" }
  local symbols = m:table("symbols", {
    columns = { "counter", "symbol", "samples:count", "period:count" },
    sort = "samples,period",
    merge = merge,
  })
  local ips = m:table("ips", {
    columns = { "counter", "ip:address", "symbol", "samples:count", "period:count" },
    sort = "samples,period",
    merge = merge,
  })
  local symbol_at = {}
  local known = on_demand(function()
    return {}
  end)
  m:on("counter.sample", function(e)
    local ip = e.ip
    if ip then
      local in_process = known[e.pid or 0]
      if in_process[ip] == nil then
        in_process[ip] = e.stack and e.stack:frames()[1] or false
        symbol_at[ip] = symbol_at[ip] or in_process[ip] or nil
      end
      by_ip:add(e.period, e.counter, ip)
      by_symbol:add(e.period, e.counter, in_process[ip] or nil)
    end
  end)
  m:finish(function()
    for output, sum in pairs({ [ips] = by_ip, [symbols] = by_symbol }) do
      for _, row in ipairs(sum:rows()) do
        row.samples, row.period, row.symbol = row.count, row.total, row.symbol or symbol_at[row.ip]
        output:add(row)
      end
    end
  end)
end

return gcm.metric(
  "counters",
  "Hardware and software counters: totals, rates and where they happen",
  function(m)
    m:needs("counter.sample")
    split_by_collector(m, total(m))
    locate(m)
    m:on("counter.caveat", function(e)
      if e.note then
        m:note(e.note)
      end
    end)
  end
)
