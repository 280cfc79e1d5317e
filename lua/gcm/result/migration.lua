-- Brings a saved state in line with today's metrics, so that it merges with one that is saved now.
local names = require "gcm.result.names"
local tables = require "gcm.util.tables"

---The instruments of release 0.1 that have changed. `keys` is the new list of keys, and `with` gives
---the old cells the key that they lack.
---@type table<string, {name: string, keys?: string[], with?: table}>
local CHANGED = {
  ["why.evidence.rival"] = { name = "why.evidence.competitor" },
  ["why.evidence.blurred"] = { name = "why.evidence.too_short" },
  ["why.evidence.basis"] = {
    name = "why.evidence.coverage",
    keys = { "switches", "wakeups", "estimated", "cpu_time" },
    with = { estimated = false },
  },
}

---@param declaration gcm.Declaration
---@param total gcm.Totals
local function change(declaration, total)
  local old, new = declaration.name, CHANGED[declaration.name]
  declaration.name = new.name
  total.data[new.name], total.data[old] = total.data[old], nil
  total.missing[new.name], total.missing[old] = total.missing[old], nil
  if new.keys then
    declaration.by = {}
    for place, key in ipairs(new.keys) do
      declaration.by[place] = { name = key }
    end
  end
  for key, value in pairs(new.with or {}) do
    for _, cell in ipairs(total.data[new.name] or {}) do
      cell.keys[key] = value
    end
  end
end

---A metric's scratch instruments are declared in a state but hold nothing. Left in, one would clash
---with a later version that has other keys, or count as a zero in one that is no longer hidden.
---@param declaration gcm.Declaration
---@param state gcm.State
---@return boolean
local function is_scratch(declaration, state)
  return not names.is_in_result(declaration, state.instruments)
    and not (state.total.data[declaration.name] or {})[1]
    and not tables.find(state.concluding, declaration.metric)
end

---@param state gcm.State which is changed in place
return function(state)
  local kept = {}
  for _, declaration in ipairs(state.instruments) do
    if is_scratch(declaration, state) then
      state.total.data[declaration.name] = nil
      state.total.missing[declaration.name] = nil
    else
      table.insert(kept, declaration)
    end
    if CHANGED[declaration.name] then
      change(declaration, state.total)
    end
  end
  state.instruments = kept
end
