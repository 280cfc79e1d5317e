-- Checks that decoded JSON has the shape that the code after it relies on.
-- A shape is a type's name ("string?" may be nil; "positive" is an integer from 1 up), or a table of
-- `fields`, or of `list` or `map` items.
local shape = {}

---@class gcm.TableShape
---@field fields? table<string, gcm.Shape>
---@field list? gcm.Shape
---@field map? gcm.Shape
---@field optional? boolean

---@alias gcm.Shape string|gcm.TableShape

---@param value any
---@param expected string
---@return string?
local function type_mismatch(value, expected)
  local name, optional = expected:match("^(%a+)(%??)$")
  if type(value) == name or math.type(value) == name or (value == nil and optional ~= "") then
    return nil
  elseif name == "positive" then
    return not (math.type(value) == "integer" and value > 0) and " should be an integer from 1 up" or nil
  end
  return name == "integer" and " should be an integer" or " should be a " .. name
end

---@param value table
---@param key any
---@param expected gcm.TableShape
---@return string?
local function member_mismatch(value, key, expected)
  if expected.fields then
    return shape.mismatch(value[key], expected.fields[key])
  elseif expected.map and type(key) == "string" then
    return shape.mismatch(value[key], expected.map)
  elseif expected.list and math.type(key) == "integer" then
    -- A null leaves a hole.
    return key > 1 and value[key - 1] == nil and " follows a null"
      or shape.mismatch(value[key], expected.list)
  end
  return " should not be there"
end

---@param value any
---@param expected gcm.Shape
---@return string? path to what is wrong, and what should be there
function shape.mismatch(value, expected)
  if type(expected) == "string" then
    return type_mismatch(value, expected)
  elseif value == nil and expected.optional then
    return nil
  elseif type(value) ~= "table" then
    return " should be a list or an object"
  end
  for key in pairs(expected.fields or value) do
    local wrong = member_mismatch(value, key, expected)
    if wrong then
      return (type(key) == "string" and "." .. key or ("[%d]"):format(key - 1)) .. wrong
    end
  end
  return nil
end

local TEXTS = { list = "string" }
local COLUMNS = { list = { fields = { name = "string", unit = "string?" } }, optional = true }

---@type gcm.Shape
shape.INPUTS = {
  list = {
    fields = { path = "string", kind = "string?", events = "integer?", lost = "integer?", error = "string?" },
  },
}

---@type gcm.Shape
shape.METRICS = { list = { fields = { name = "string", description = "string" } } }

---@type gcm.Shape
shape.INSTRUMENTS = {
  list = {
    fields = {
      name = "string",
      metric = "string",
      kind = "string",
      unit = "string?",
      better = "string?",
      help = "string?",
      top = "positive?",
      thinned = "positive?",
      sort = "string?",
      merge = { map = "string", optional = true },
      by = COLUMNS,
      columns = COLUMNS,
      numerator = "string?",
      denominator = "string?",
    },
  },
}

---@type gcm.Shape
shape.RESULTS = {
  list = {
    fields = {
      scope = {
        fields = {
          input = "string?",
          pid = "integer?",
          comm = "string?",
          start = "integer?",
          duration = "integer?",
          iteration = "string?",
          index = "number?",
          ops = "number?",
        },
      },
      wall = "integer?",
      values = { map = { fields = { value = "number?", unit = "string", better = "string?" } } },
      tables = { map = { list = "table" } },
      histograms = {
        map = { list = { fields = { from = "number", to = "number", count = "integer" } } },
        optional = true,
      },
      missing = { map = "string" },
      notes = TEXTS,
    },
  },
}

local STACK = { fields = { frames = TEXTS, tags = "integer" } }

---@param stack table a row of stacks, or the keys of a cell of them
---@return string? what is wrong
function shape.stack_mismatch(stack)
  return shape.mismatch(stack, STACK)
    or (stack.tags < 0 or stack.tags > #stack.frames) and ".tags is out of range"
    or nil
end

local AMOUNT = { fields = { value = "number", count = "integer" } }

---Checks that each row of a `stacks` instrument has frames and an amount. Other rows may hold anything.
---@param results gcm.ScopeResult[] that have the shape of RESULTS
---@param instruments gcm.Declaration[]
---@return string? what is wrong
function shape.row_mismatch(results, instruments)
  for _, declaration in ipairs(instruments) do
    if declaration.kind == "stacks" then
      for _, result in ipairs(results) do
        for _, row in ipairs(result.tables[declaration.name] or {}) do
          local wrong = shape.stack_mismatch(row) or shape.mismatch(row, AMOUNT)
          if wrong then
            return ("a row of %s%s"):format(declaration.name, wrong)
          end
        end
      end
    end
  end
  return nil
end

return shape
