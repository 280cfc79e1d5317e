-- Writes small Flight Recorder files, for cases that no recording has.
local shell = require "spec.support.shell"

local jfr = { START = 1700000000000000123 }

local PRIMITIVES = { long = 2, ["java.lang.String"] = 3, ["jdk.jfr.Timespan"] = 4, ["jdk.jfr.Timestamp"] = 5 }
local FIRST_CLASS_ID = 10
local SPANS = { duration = true, sumOfPauses = true, longestPause = true }

function jfr.varint(number)
  local bytes = ""
  while number >= 0x80 do
    bytes, number = bytes .. string.char(number & 0x7f | 0x80), number >> 7
  end
  return bytes .. string.char(number)
end

local function text(value)
  return "\3" .. jfr.varint(#value) .. value
end

-- The size is padded to four bytes, as JDK 8 and 11 do.
local function record(type_id, body)
  body = jfr.varint(type_id) .. body
  local size = #body + 4
  return string.char(size & 0x7f | 0x80, size >> 7 & 0x7f | 0x80, size >> 14 & 0x7f | 0x80, size >> 21)
    .. body
end

-- A field's value, or a whole record, as these very bytes.
function jfr.raw(type, bytes)
  return { type = type, bytes = bytes }
end

function jfr.raw_record(bytes)
  return { bytes = bytes }
end

local function encoded(value)
  if type(value) == "string" then
    return jfr.raw("java.lang.String", text(value))
  end
  return type(value) == "number" and jfr.raw("long", jfr.varint(value)) or value
end

local function field_names(event)
  local names = {}
  for name in pairs(event) do
    if name ~= 1 and name ~= "at" and name ~= "duration" then
      table.insert(names, name)
    end
  end
  table.sort(names)
  return table.move(names, 1, #names, 3, { "startTime", "duration" })
end

local function value_of(event, name)
  return encoded(event[name == "startTime" and "at" or name] or 0)
end

-- A class is {NAME, "FIELD TYPE" ..., constants = {BYTES ...}}; a type that ends in [] is an array.
-- One with constants is referred to by their numbers.
local function checkpoint(classes)
  local pools = {}
  for i, class in ipairs(classes) do
    local pool = jfr.varint(FIRST_CLASS_ID + i) .. jfr.varint(#(class.constants or {}))
    for number, bytes in ipairs(class.constants or {}) do
      pool = pool .. jfr.varint(number) .. bytes
    end
    pools[i] = pool
  end
  return pools[1] and record(1, "\0\0\0\0" .. jfr.varint(#pools) .. table.concat(pools)) or ""
end

local function metadata(events, ids, own_classes)
  local strings, indexes = {}, {}
  local function index(word)
    word = tostring(word)
    if not indexes[word] then
      indexes[word] = #strings
      table.insert(strings, text(word))
    end
    return jfr.varint(indexes[word])
  end
  local function element(name, attributes, children)
    local pairs_written = {}
    for key, value in pairs(attributes) do
      table.insert(pairs_written, index(key) .. index(value))
    end
    return index(name)
      .. jfr.varint(#pairs_written)
      .. table.concat(pairs_written)
      .. jfr.varint(#children)
      .. table.concat(children)
  end
  local function field(name, type, annotations)
    local attributes = { name = name, class = PRIMITIVES[type], dimension = type:find("%[%]$") and 1 }
    for i, class in ipairs(own_classes) do
      if class[1] == type:gsub("%[%]$", "") then
        attributes.class, attributes.constantPool = FIRST_CLASS_ID + i, class.constants and "true"
      end
    end
    return element("field", attributes, annotations or {})
  end
  local classes = {}
  for i, class in ipairs(own_classes) do
    local fields = {}
    for place = 2, #class do
      fields[place - 1] = field(class[place]:match("(%S+) (%S+)"))
    end
    classes[i] = element("class", { name = class[1], id = FIRST_CLASS_ID + i }, fields)
  end
  for name, id in pairs(PRIMITIVES) do
    table.insert(classes, element("class", { name = name, id = id }, {}))
  end
  for type, event in pairs(events) do
    local fields = {}
    for i, name in ipairs(field_names(event)) do
      local unit = name == "startTime" and "jdk.jfr.Timestamp" or SPANS[name] and "jdk.jfr.Timespan"
      local annotations = unit
        and { element("annotation", { class = PRIMITIVES[unit], value = "TICKS" }, {}) }
      fields[i] = field(name, value_of(event, name).type, annotations)
    end
    table.insert(
      classes,
      element("class", { name = type, id = ids[type], superType = "jdk.jfr.Event" }, fields)
    )
  end
  local root = element("root", {}, { element("metadata", {}, classes) })
  return record(0, "\0\0\0" .. jfr.varint(#strings) .. table.concat(strings) .. root)
end

-- A chunk of one second. An event is {TYPE, at = TICKS, FIELD = VALUE ...}; those in `unused`
-- are described but not written. `second` says how long after START it begins.
function jfr.chunk(options)
  local examples, ids, records, next_id = {}, {}, {}, options.first_id or 20
  for _, list in ipairs({ options.unused or {}, options.events }) do
    for _, event in ipairs(list) do
      if event[1] and not ids[event[1]] then
        examples[event[1]], ids[event[1]], next_id = event, next_id, next_id + 1
      end
    end
  end
  for i, event in ipairs(options.events) do
    local type, body = event[1], ""
    for _, name in ipairs(type and field_names(event) or {}) do
      body = body .. value_of(event, name).bytes
    end
    records[i] = type and record(ids[type], body) or event.bytes
  end
  local classes = options.classes or {}
  local content = metadata(examples, ids, classes) .. checkpoint(classes) .. table.concat(records)
  local second = 1000000000
  return string.pack(
    ">c4I2I2i8i8i8i8i8i8i8I4",
    "FLR",
    2,
    1,
    68 + #content,
    0,
    68,
    jfr.START + (options.second or 0) * second,
    second,
    0,
    options.per_second or second,
    1
  ) .. content
end

function jfr.pause(number, at, duration)
  return { "jdk.GCPhasePause", at = at, duration = duration, gcId = number, name = "GC Pause" }
end

-- A chunk with one sample, whose stack is `depth` calls of a method of the class a.B.
function jfr.sampled(method, depth)
  local sample = {
    "jdk.ExecutionSample",
    at = 5,
    sampledThread = jfr.raw("java.lang.Thread", "\1"),
    stackTrace = jfr.raw("jdk.types.StackTrace", "\1"),
    objectClass = jfr.raw("java.lang.Class", "\2"),
  }
  return jfr.chunk {
    events = { sample },
    classes = {
      {
        "java.lang.Thread",
        "osName java.lang.String",
        "osThreadId long",
        constants = { text("main") .. "\7" },
      },
      { "java.lang.Class", "name java.lang.String", constants = { text("a/B"), text("[[La/B;") } },
      {
        "jdk.types.Method",
        "type java.lang.Class",
        "name java.lang.String",
        constants = { "\1" .. text(method) },
      },
      { "jdk.types.StackFrame", "method jdk.types.Method", "lineNumber long" },
      {
        "jdk.types.StackTrace",
        "frames jdk.types.StackFrame[]",
        constants = { jfr.varint(depth) .. ("\1\9"):rep(depth) },
      },
    },
  }
end

function jfr.file(...)
  return shell.file("made.jfr", table.concat({ ... }))
end

return jfr
