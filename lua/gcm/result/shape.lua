-- Checks that decoded JSON has the shape that the code after it relies on.
-- A shape is a type's name ("string?" may be nil), or a table of `fields`, or of `list` or `map` items.
local shape = {}

---@alias gcm.Shape string|{fields?: table<string, gcm.Shape>, list?: gcm.Shape, map?: gcm.Shape, optional?: boolean}

---@param value any
---@param expected gcm.Shape
---@return string? path to what is wrong, and what should be there
function shape.mismatch(value, expected)
  if type(expected) == "string" then
    local name, optional = expected:match("^(%a+)(%??)$")
    local fits = type(value) == name or math.type(value) == name or (value == nil and optional ~= "")
    return not fits and (" should be a%s %s"):format(name == "integer" and "n" or "", name) or nil
  elseif type(value) ~= "table" then
    return not (value == nil and expected.optional) and " should be a list or an object" or nil
  end
  for key, item in pairs(expected.fields or value) do
    local in_place = not expected.list or (math.type(key) == "integer" and key <= #value and value[1] ~= nil)
    local wrong = (not in_place or (expected.map and type(key) ~= "string")) and " should not be there"
      or shape.mismatch(value[key], expected.fields and item or expected.list or expected.map)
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
      top = "integer?",
      thinned = "integer?",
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

return shape
