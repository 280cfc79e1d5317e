-- From what a user writes after -e to the events that this machine's kernel opens.
local Machine = require "gcm.counters.machine"
local catalogue = require "gcm.counters.catalogue"
local encode_terms = require "gcm.counters.pmu_terms"
local spelling = require "gcm.counters.spelling"

local names = {}

---@class gcm.KernelEvent
---@field type integer
---@field config integer
---@field config1? integer
---@field config2? integer
---@field exclude_user? boolean
---@field exclude_kernel? boolean
---@field exclude_hv? boolean
---@field precise_ip? integer
---@field pmu? string
---@field cpus? string on a hybrid CPU, the cores that have its PMU

---@class gcm.Counter
---@field name string as it was written, without its period
---@field unit "count"|"ns"
---@field better "lower"|"higher"
---@field period integer the sampling interval
---@field minimum_period integer
---@field hardware boolean
---@field modes_given boolean `:u` or `:k` was written, so the modes must not be narrowed
---@field needs_kernel boolean it cannot be had in user mode alone
---@field usage? string[] the fields of getrusage that add up to the same thing
---@field events gcm.KernelEvent[] one for each PMU of a hybrid CPU
---@field unavailable? string why it has no events to open

local AMD_LAST_LEVEL = "AMD's cores have no counter for the last-level cache; "
  .. "cache-references and cache-misses count the second level"

---@param format string
local function reject(format, ...)
  error({ message = format:format(...) })
end

---A generic or raw event on each kind of core, or on the one that was named.
---@param machine gcm.Machine
---@param type integer
---@param config integer
---@param only? string
---@return gcm.KernelEvent[]
local function on_core_pmus(machine, type, config, only)
  local pmus, events = machine:core_pmus(), {}
  if #pmus < 2 then
    return { { type = type, config = config } }
  end
  for _, pmu in ipairs(pmus) do
    if not only or only == pmu.name then
      local raw = type == catalogue.TYPE.raw
      local event = { type = raw and pmu.type or type, config = raw and config or config | pmu.type << 32 }
      event.pmu = pmu.name
      table.insert(events, event)
    end
  end
  return events
end

---@param machine gcm.Machine
---@param entry gcm.CatalogueEntry
---@param pmu? string
---@return gcm.KernelEvent[]
---@return gcm.CatalogueEntry
---@return string? unavailable
local function catalogued_events(machine, entry, pmu)
  if entry.kind == "accounting" then
    return {}, entry
  elseif entry.kind == "software" then
    return { { type = entry.type, config = entry.config } }, entry
  end
  local counted = entry
  if entry.unless_intel then
    local vendor = machine:vendor()
    if vendor == "AuthenticAMD" or vendor == "HygonGenuine" then
      return {}, entry, AMD_LAST_LEVEL
    elseif vendor ~= "GenuineIntel" then
      counted = assert(catalogue.find(entry.unless_intel))
    end
  end
  return on_core_pmus(machine, counted.type, counted.config, pmu), entry
end

---The events of a name that only this CPU or kernel knows; none if they cannot be looked up.
---@param machine gcm.Machine
---@param name string
---@return gcm.KernelEvent[]
---@return "specific"|"tracepoint"
local function specific_events(machine, name)
  if name:find("^r%x+$") and #name <= 17 then
    return on_core_pmus(machine, catalogue.TYPE.raw, tonumber(name:sub(2), 16)), "specific"
  end
  local id, readable = nil, true
  if name:find("^[%l%d_]+:[%w_]+$") then
    id, readable = machine:tracepoint(name)
  end
  if id then
    return { { type = catalogue.TYPE.tracepoint, config = id } }, "tracepoint"
  end
  local events = {}
  for _, pmu in ipairs(machine:core_pmus()) do
    if machine:pmu_file(pmu.name, "events/" .. name) then
      events[#events + 1] = encode_terms(machine, pmu, { { key = name } })
    end
  end
  local problem
  if #events == 0 then
    events[1], problem = machine.encode(name)
  end
  if #events == 0 and not readable then
    return events, "tracepoint"
  elseif #events == 0 then
    local hint = problem and ": " .. problem
      or name:find(":") and ", neither a tracepoint nor an event of this CPU"
      or machine.suggest(name, catalogue.names())
    reject("there is no counter `%s`%s", name, hint ~= "" and hint or "; `gcm doctor` lists them")
  end
  return events, "specific"
end

---@param machine gcm.Machine
---@param read gcm.CounterSpelling
---@return gcm.KernelEvent[]
---@return gcm.CatalogueEntry
---@return string? unavailable
local function find_events(machine, read)
  local entry, word = spelling.entry(read)
  if word == read.head and #read.terms == 0 then
    if entry then
      return catalogued_events(machine, entry)
    end
    local events, kind = specific_events(machine, word)
    local unavailable = #events == 0 and "tracefs cannot be read, so tracepoints are unknown; run as root"
      or nil
    return events, catalogue.assume(word, kind), unavailable
  elseif catalogue.find(read.head) then
    reject("%s takes no term '%s', only period=N", read.head, read.terms[1].key)
  end
  local pmu = machine:pmu(read.head)
  if not pmu then
    return {}, catalogue.assume(word, "specific"), ("this machine has no PMU called %s"):format(read.head)
  elseif entry and #read.terms == 1 then
    return catalogued_events(machine, entry, pmu.name)
  end
  local event, problem = encode_terms(machine, pmu, read.terms)
  return { event or reject("%s", problem) }, catalogue.assume(word, "specific")
end

---@param text string
---@return string text without the term period=N
---@return integer? period
local function take_period(text)
  local before, value, after = text:match("^(.-[/,])period=([^,/]*)(.*)$")
  if not before then
    return text
  end
  local rest = (before .. after)
    :gsub("/,", "/")
    :gsub(",([,/])", "%1")
    :gsub("//:?(%a+)$", ":%1")
    :gsub("//$", "")
  return rest, math.tointeger(tonumber(value)) or reject("the period of %s must be a whole number", rest)
end

---@param counter gcm.Counter
---@param modifiers string
local function apply_modifiers(counter, modifiers)
  local unknown = modifiers:match("[^ukhp]")
  if unknown then
    reject("%s has the modifier '%s'; gcm takes u, k, h and p", counter.name, unknown)
  end
  counter.modes_given = modifiers:find("[ukh]") ~= nil
  counter.needs_kernel = counter.needs_kernel or modifiers:find("k") ~= nil
  for _, event in ipairs(counter.events) do
    if counter.modes_given then
      event.exclude_user, event.exclude_kernel = not modifiers:find("u"), not modifiers:find("k")
      event.exclude_hv = not modifiers:find("h")
    end
    event.precise_ip = math.min(3, #modifiers:gsub("[^p]", ""))
  end
end

---Notes which events belong to a core's PMU and, on a hybrid CPU, to which cores.
---@param machine gcm.Machine
---@param counter gcm.Counter
local function place_on_cores(machine, counter)
  local pmus = counter.events[1] and machine:core_pmus() or {}
  for _, pmu in ipairs(pmus) do
    for _, event in ipairs(counter.events) do
      if event.pmu == pmu.name or event.type == pmu.type then
        counter.hardware, event.pmu, event.cpus = true, pmu.name, pmus[2] and pmu.cpus
      end
    end
  end
end

---@param machine gcm.Machine
---@param text string
---@param group_modifiers string
---@return gcm.Counter
local function resolve(machine, text, group_modifiers)
  if text == "" or text:find("[{}%c]") then
    reject("cannot read the counter '%s'; write a list such as task-clock,{cycles,instructions}:u", text)
  end
  local name, period = take_period(text)
  local read = spelling.read(name)
  if group_modifiers ~= "" then
    name = name .. ((read.modifiers ~= "" or name:find("/$")) and "" or ":") .. group_modifiers
  end
  local events, entry, unavailable = find_events(machine, read)
  if period and period < entry.minimum_period then
    reject("the smallest period of %s is %d, not %d", name, entry.minimum_period, period)
  end
  local counter = {
    name = name,
    unit = entry.unit,
    better = entry.better,
    period = period or entry.period,
    minimum_period = entry.minimum_period,
    hardware = entry.kind == "hardware"
      or entry.kind == "cache"
      or entry.kind == "specific" and not name:find("/"),
    needs_kernel = entry.in_kernel or false,
    usage = entry.usage,
    events = events,
    unavailable = unavailable or entry.kind == "accounting" and "it can be counted but not sampled" or nil,
  }
  place_on_cores(machine, counter)
  apply_modifiers(counter, read.modifiers .. group_modifiers)
  return counter
end

---@param machine gcm.Machine
---@param lists string[]
---@return gcm.Counter[][]
local function resolve_all(machine, lists)
  local groups, seen = {}, {}
  if not lists[1] then
    return groups
  end
  for _, item in ipairs(spelling.split(table.concat(lists, ","))) do
    local members, modifiers = item:match("^{(.*)}:?(%a*)$")
    local group = {}
    for _, text in ipairs(members and spelling.split(members) or { item }) do
      local counter = resolve(machine, text, modifiers or "")
      if not seen[counter.name] then
        table.insert(group, counter)
      end
      seen[counter.name] = true
    end
    if #group > 0 then
      table.insert(groups, group)
    end
  end
  return groups
end

---Returns groups of counters; one outside braces is a group of its own. A repeated one is dropped.
---@param lists string[] each as it follows -e
---@param machine? gcm.Machine
---@return gcm.Counter[][]?
---@return string? problem
function names.parse(lists, machine)
  local ok, result = pcall(resolve_all, machine or Machine.here(), lists)
  if ok then
    return result
  end
  ---@cast result any
  return nil, type(result) == "table" and result.message or error(result, 0)
end

return names
