-- Encodes PMU/TERMS/ by the PMU's own `events` and `format` folders in sysfs.
local spelling = require "gcm.counters.spelling"

---Spreads a value over the bits that a format such as "config:0-7,32-35" names.
---@param event gcm.KernelEvent
---@param format string
---@param value integer
---@return boolean fits
local function deposit(event, format, value)
  local word, ranges = format:match("^(config[12]?):(.*)$")
  for low, high in (ranges or ""):gmatch("(%d+)%-?(%d*)") do
    local width = (tonumber(high) or tonumber(low)) - tonumber(low) + 1
    local mask = (1 << width) - 1
    event[word] = (event[word] or 0) & ~(mask << tonumber(low)) | (value & mask) << tonumber(low)
    value = value >> width
  end
  return value == 0
end

---@param machine gcm.Machine
---@param event gcm.KernelEvent
---@param term {key: string, value?: string}
---@return string? problem
local function apply(machine, event, term)
  local raw = not term.value and term.key:match("^r(%x+)$")
  local key = raw and "config" or term.key
  local format = key:find("^config[12]?$") and key .. ":0-63" or machine:pmu_file(event.pmu, "format/" .. key)
  if not format then
    return ("the PMU %s has no event or term '%s'"):format(event.pmu, key)
  end
  local value = math.tointeger(raw and tonumber(raw, 16) or tonumber(term.value or "1"))
  if not (value and deposit(event, format, value)) then
    return ("'%s' is no value for the term %s (%s)"):format(term.value, key, format)
  end
end

---@param machine gcm.Machine
---@param pmu gcm.Pmu
---@param terms {key: string, value?: string}[]
---@return gcm.KernelEvent?
---@return string? problem
return function(machine, pmu, terms)
  local event = { type = pmu.type, config = 0, pmu = pmu.name }
  for _, term in ipairs(terms) do
    local definition = not term.value and machine:pmu_file(pmu.name, "events/" .. term.key)
    for _, part in ipairs(definition and spelling.read("_/" .. definition .. "/").terms or { term }) do
      local problem = apply(machine, event, part)
      if problem then
        return nil, problem
      end
    end
  end
  return event
end
