-- Writes small EventPipe files from the formats' specifications, for what no recording holds.
local shell = require "spec.support.shell"

local nettrace = { PID = 77 }

function nettrace.varint(number)
  local rest = number >> 7
  return rest == 0 and string.char(number) or string.char(number & 0x7f | 0x80) .. nettrace.varint(rest)
end

local function text(words)
  return nettrace.varint(#words) .. words
end

-- An ASCII string as a payload holds it.
function nettrace.utf16(words)
  return words:gsub(".", "%0\0") .. "\0\0"
end

function nettrace.block(kind, body)
  return ("<I4"):pack(#body | kind << 24) .. body
end

-- Describes fields, each given as {name, the bytes of its type}.
function nettrace.fields(list)
  local bytes = ("<I2"):pack(#list)
  for _, field in ipairs(list) do
    bytes = bytes .. ("<s2"):pack(text(field[1]) .. field[2])
  end
  return bytes
end

nettrace.U32, nettrace.I64, nettrace.TEXT = "\10", "\11", "\18"

local Writer = {}
Writer.__index = Writer

-- One tick is a nanosecond, and the trace starts at 0.
local function clock(pointer_size)
  return ("<" .. ("I2"):rep(8) .. "i8i8i4"):pack(2024, 1, 1, 1, 0, 0, 0, 0, 0, 1000000000, pointer_size or 8)
end

-- A file of format 4, from blocks given as {name, body}.
function nettrace.format4(blocks)
  local function opening(name, version)
    return "\5\5\1" .. ("<i4i4s4"):pack(version, version, name) .. "\6"
  end
  local trace = clock() .. ("<i4i4i4"):pack(nettrace.PID, 4, 0)
  local bytes = "Nettrace" .. ("<s4"):pack("!FastSerialization.1") .. opening("Trace", 4) .. trace .. "\6"
  for _, block in ipairs(blocks) do
    bytes = bytes .. opening(block[1], 2) .. ("<i4"):pack(#block[2])
    bytes = bytes .. ("\0"):rep(-#bytes % 4) .. block[2] .. "\6"
  end
  return shell.file("made.nettrace", bytes .. "\1")
end

-- A writer of format 6.
function nettrace.new(pointer_size)
  local settings = ("<i4"):pack(1) .. text("ProcessId") .. text(tostring(nettrace.PID))
  local head = "Nettrace" .. ("<I4I4I4"):pack(0, 6, 0) .. nettrace.block(1, clock(pointer_size) .. settings)
  return setmetatable({ parts = { head }, types = 0, sequences = {} }, Writer)
end

function Writer:add(kind, body)
  table.insert(self.parts, nettrace.block(kind, body))
end

-- Returns the id of a new type.
function Writer:type(provider, event_id, name, fields)
  self.types = self.types + 1
  local row = nettrace.varint(self.types) .. text(provider) .. nettrace.varint(event_id) .. text(name or "")
  self:add(3, "\0\0" .. ("<s2"):pack(row .. nettrace.fields(fields or {}) .. "\0\0"))
  return self.types
end

-- Writes one event with an uncompressed header. Options: pid, tid, stack, and lost (events before it).
function Writer:event(type, time, payload, options)
  options = options or {}
  local tid = options.tid or 1
  if not self.sequences[tid] then
    local id = nettrace.varint(tid)
    local pid = options.pid and "\2" .. nettrace.varint(options.pid) or ""
    self:add(6, ("<s2"):pack(id .. pid .. "\3" .. id .. "\1" .. text("t" .. tid)))
  end
  self.sequences[tid] = (self.sequences[tid] or 0) + 1 + (options.lost or 0)
  local row = ("<I4I4i8i8I4I4i8I4s4"):pack(
    type,
    self.sequences[tid],
    tid,
    tid,
    3,
    options.stack or 0,
    time,
    0,
    payload or ""
  )
  self:add(2, ("<I2I2i8i8s4"):pack(20, 0, time, time, row))
end

-- Three processes with the same addresses on their stacks. The first two have a program each, and the
-- first and the third share a library, whose symbols are listed once.
function nettrace.processes()
  local writer, varint = nettrace.new(), nettrace.varint
  local mapping = writer:type("Universal.System", 3, "ProcessMapping")
  local symbol = writer:type("Universal.System", 4, "ProcessSymbol")
  local sample = writer:type("Universal.Events", 1, "cpu")
  local function list(type, pid, id, first, last, name)
    local range = varint(id) .. varint(first) .. varint(last)
    local payload = type == symbol and "\1" .. range .. ("<s2"):pack(name) or range .. "\0\0\0\0"
    writer:event(type, 9, payload, { pid = pid, tid = pid })
  end
  writer:add(5, ("<I4I4s4"):pack(9, 1, ("<i8i8"):pack(0x10ff, 0x2010)))
  for pid = 1, 3 do
    writer:event(sample, pid, "", { pid = pid, tid = pid, stack = 9 })
  end
  list(mapping, 1, 7, 0x1000, 0x1fff)
  list(mapping, 3, 7, 0x1000, 0x1fff)
  list(symbol, 1, 7, 0x1000, 0x10ff, "memcpy")
  list(symbol, 1, 8, 0x2000, 0x20ff, "serve")
  list(symbol, 2, 9, 0x2000, 0x20ff, "compile")
  list(symbol, 2, 10, 0, -1, "hidden kernel symbol")
  return writer:save()
end

function Writer:save()
  return shell.file("made.nettrace", table.concat(self.parts) .. nettrace.block(0, ""))
end

return nettrace
