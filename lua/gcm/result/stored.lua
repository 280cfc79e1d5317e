-- A state as plain data, to save it or hand it to another engine. docs/guide/fleet.md describes the file.
local json = require "gcm.json"
local rows = require "gcm.result.rows"
local shape = require "gcm.result.shape"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local stored = {}

local VERSION = 1
local BUCKET_COUNT = 1 << 22

local EXTENT = { runs = "integer", wall = "integer?", ops = "number?" }
local STATE = {
  fields = {
    metrics = shape.METRICS,
    instruments = shape.INSTRUMENTS,
    inputs = shape.INPUTS,
    warnings = { list = "string" },
    concluding = { list = "string", optional = true },
    runs = { list = { fields = { name = "string", started = "integer?", results = shape.RESULTS } } },
    total = {
      fields = {
        runs = EXTENT.runs,
        wall = EXTENT.wall,
        ops = EXTENT.ops,
        data = { map = { list = "table" } },
        missing = {
          map = { fields = { why = "string", runs = EXTENT.runs, wall = EXTENT.wall, ops = EXTENT.ops } },
        },
      },
    },
  },
}
local TREE_ROW = { fields = { path = { list = "string" } } }
local CELLS = {
  list = {
    fields = {
      keys = "table",
      count = "integer",
      total = "number",
      min = "number",
      max = "number",
      buckets = { list = "integer", optional = true },
    },
  },
}

---@generic T: table
---@param original T
---@param changes table
---@return T
local function with(original, changes)
  for key, value in pairs(original) do
    changes[key] = changes[key] or value
  end
  return changes
end

---Buckets become a flat list of number and count.
---@param state gcm.State
---@return table
function stored.pack(state)
  local data = with(state.total.data, {})
  for _, declaration in ipairs(state.instruments) do
    local cells = declaration.kind == "histogram" and data[declaration.name]
    data[declaration.name] = cells and {} or data[declaration.name]
    for i, cell in ipairs(cells or {}) do
      local flat = {}
      for place, bucket in ipairs(tables.sorted_keys(cell.buckets)) do
        flat[2 * place - 1], flat[2 * place] = bucket, cell.buckets[bucket]
      end
      data[declaration.name][i] = with(cell, { buckets = flat })
    end
  end
  return with(state, { format = "gcm state", version = VERSION, total = with(state.total, { data = data }) })
end

---The reverse, in place.
---@param packed table
---@return gcm.State? state nil if a histogram's counts do not add up
function stored.unpack(packed)
  for _, declaration in ipairs(packed.instruments) do
    for _, cell in ipairs(declaration.kind == "histogram" and packed.total.data[declaration.name] or {}) do
      local flat, buckets, count = cell.buckets or {}, {}, 0
      for i = 2, #flat, 2 do
        local valid = flat[i - 1] >= 0
          and flat[i - 1] < BUCKET_COUNT
          and flat[i] > 0
          and not buckets[flat[i - 1]]
        buckets[flat[i - 1]], count = flat[i], valid and count + flat[i] or math.mininteger
      end
      if count ~= cell.count then
        return nil
      end
      cell.buckets = buckets
    end
  end
  packed.format, packed.version, packed.concluding = nil, nil, packed.concluding or {}
  return packed
end

---@param packed table that has the shape of a state
---@return string? what is wrong
local function inconsistency(packed)
  for _, declaration in ipairs(packed.instruments) do
    local is_table = declaration.kind == "table"
    local expected = is_table and { list = declaration.tree and TREE_ROW or "table" } or CELLS
    local wrong = shape.mismatch(packed.total.data[declaration.name] or {}, expected)
    for _, cell in ipairs(declaration.kind == "stacks" and packed.total.data[declaration.name] or {}) do
      wrong = wrong or shape.stack_mismatch(cell.keys)
    end
    for _, how in pairs(declaration.merge or {}) do
      if not rows.MERGES[how] then
        wrong = " has an unknown way to merge"
      end
    end
    local complete = declaration.kind ~= "ratio" or (declaration.numerator and declaration.denominator)
    if wrong or not complete or not (is_table or declaration.unit) then
      return ("%s%s"):format(declaration.name, wrong or " is incomplete")
    end
  end
  for _, run in ipairs(packed.runs) do
    local wrong = shape.row_mismatch(run.results, packed.instruments)
    if wrong or not run.results[1] then
      return wrong or ("the run %s has no result"):format(run.name)
    end
    for _, result in ipairs(run.results) do
      result.histograms = result.histograms or {}
    end
  end
  return nil
end

---@param saved string
---@return gcm.State?
---@return string? why not
function stored.read(saved)
  saved = text.of_file(saved)
  local packed, why = json.decode(saved)
  if why and saved:find('"gcm state"', 1, true) then
    return nil, ("the state is cut or damaged %s; write it again"):format(why)
  elseif type(packed) ~= "table" or packed.format ~= "gcm state" then
    return nil, "this is no saved state; `gcm run ... --format state` writes one"
  elseif packed.version ~= VERSION then
    return nil,
      ("the state has version %s, and this gcm reads version %d; use a newer gcm"):format(
        json.encode(packed.version or json.null),
        VERSION
      )
  end
  local wrong = shape.mismatch(packed, STATE) or inconsistency(packed)
  local state = not wrong and stored.unpack(packed)
  if state then
    return state
  end
  return nil,
    ("the state is damaged: %s; write it again"):format(wrong or "a histogram's counts do not add up")
end

return stored
