-- A state as plain data, to save it or hand it to another engine. docs/reference/results.md describes it.
local json = require "gcm.json"
local rows = require "gcm.result.rows"
local shape = require "gcm.result.shape"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local state_file = {}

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

---@param buckets table<integer, integer>
---@return integer[] flat each bucket's number, then its count
local function flatten(buckets)
  local flat = {}
  for place, bucket in ipairs(tables.sorted_keys(buckets)) do
    flat[2 * place - 1] = bucket
    flat[2 * place] = buckets[bucket]
  end
  return flat
end

---@param flat integer[]
---@param expected integer what the counts must add up to
---@return table<integer, integer>? buckets nil if they are not valid
local function unflatten(flat, expected)
  local buckets, total = {}, 0
  for i = 2, #flat, 2 do
    local bucket, count = flat[i - 1], flat[i]
    if bucket < 0 or bucket >= BUCKET_COUNT or buckets[bucket] or count <= 0 or count > expected - total then
      return nil
    end
    buckets[bucket] = count
    total = total + count
  end
  return total == expected and buckets or nil
end

---Makes plain data of a state, which stays as it is.
---@param state gcm.State
---@return table
function state_file.pack(state)
  local data = tables.copy(state.total.data)
  for _, declaration in ipairs(state.instruments) do
    if declaration.kind == "histogram" and data[declaration.name] then
      local cells = {}
      for i, cell in ipairs(data[declaration.name]) do
        cells[i] = with(cell, { buckets = flatten(cell.buckets) })
      end
      data[declaration.name] = cells
    end
  end
  return with(state, { format = "gcm state", version = VERSION, total = with(state.total, { data = data }) })
end

---Turns that data back into a state, in place.
---@param packed table
---@return gcm.State? state nil if a histogram's counts do not add up
function state_file.unpack(packed)
  for _, declaration in ipairs(packed.instruments) do
    if declaration.kind == "histogram" then
      for _, cell in ipairs(packed.total.data[declaration.name] or {}) do
        cell.buckets = unflatten(cell.buckets or {}, cell.count)
        if not cell.buckets then
          return nil
        end
      end
    end
  end
  packed.format, packed.version = nil, nil
  packed.concluding = packed.concluding or {}
  return packed
end

---@param packed table that has the shape of a state
---@return string? what is wrong
local function inconsistency(packed)
  for _, declaration in ipairs(packed.instruments) do
    local is_table = declaration.kind == "table"
    local expected = is_table and { list = declaration.tree and TREE_ROW or "table" } or CELLS
    local wrong = shape.mismatch(packed.total.data[declaration.name] or {}, expected)
    if declaration.kind == "stacks" then
      for _, cell in ipairs(packed.total.data[declaration.name] or {}) do
        wrong = wrong or shape.stack_mismatch(cell.keys)
      end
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
function state_file.read(saved)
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
  local state = not wrong and state_file.unpack(packed)
  if state then
    require "gcm.result.migration"(state)
    return state
  end
  return nil,
    ("the state is damaged: %s; write it again"):format(wrong or "a histogram's counts do not add up")
end

return state_file
