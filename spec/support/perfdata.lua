-- Writes perf.data files by the format's description, for what no recording at hand holds.
local perfdata = {}

local Writer = {}
Writer.__index = Writer

local IP, TID, TIME, CALLCHAIN, CPU, PERIOD, RAW, IDENTIFIER = 1, 2, 4, 32, 128, 256, 1024, 65536
local SAMPLE_TYPE = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN | RAW
local SAMPLE_ID_ALL, CONTEXT_SWITCH, ATTR_SIZE = 18, 26, 96

perfdata.KERNEL_CONTEXT, perfdata.USER_CONTEXT = -128, -512

-- `order` is "<" or ">". Event 1 is cpu-clock; event 2 is the tracepoint `test:event`, if given its
-- lines of `fields` (and a `print` format, or another `system` and `name`). With `stackless`,
-- no sample has a callchain.
function perfdata.writer(order, tracepoint)
  return setmetatable({ order = order or "<", tracepoint = tracepoint }, Writer)
end

function Writer:is_stackless()
  return self.tracepoint and self.tracepoint.stackless
end

function Writer:pack(format, ...)
  return string.pack(self.order .. format, ...)
end

function Writer:record(type, body, misc)
  return self:pack("I4I2I2", type, misc or 0, 8 + #body) .. body
end

local function padded(text)
  return text .. ("\0"):rep(8 - #text % 8)
end

-- `s` may have event, time, pid, tid, cpu, ip, period, chain, raw and mode.
function Writer:sample(s)
  local chain, pid = s.chain or {}, s.pid or 10
  return self:record(
    9,
    self:pack("i8i8i4i4", s.event or 1, s.ip or 0, pid, s.tid or pid)
      .. self:pack("i8I4I4i8", s.time, s.cpu or 0, 0, s.period or 1)
      .. (self:is_stackless() and "" or self:pack("i8" .. ("i8"):rep(#chain), #chain, table.unpack(chain)))
      .. self:pack("s4", s.raw or "\0\0\0\0"),
    s.mode or 2
  )
end

function Writer:beside(type, body, pid, time, misc)
  return self:record(type, body .. self:pack("i4i4i8I4I4i8", pid, pid, time, 0, 0, 1), misc)
end

function Writer:comm(time, pid, name, exec)
  return self:beside(3, self:pack("i4i4", pid, pid) .. padded(name), pid, time, exec and 1 << 13 or 0)
end

function Writer:fork(time, pid, parent)
  return self:beside(7, self:pack("i4i4i4i4i8", pid, parent, pid, parent, time), parent, time)
end

function Writer:mmap(time, pid, start, size, offset, path)
  local body = self:pack("i4i4i8i8i8", pid, pid, start, size, offset) .. padded(path)
  return self:beside(1, body, pid, time, pid == -1 and 1 or 2)
end

function Writer:lost(time, count)
  return self:beside(2, self:pack("i8i8", 1, count), 10, time)
end

function Writer:round()
  return self:record(68, "")
end

function Writer:attr(type, config)
  local flags = 0
  for _, bit in ipairs { SAMPLE_ID_ALL, CONTEXT_SWITCH } do
    flags = flags | 1 << (self.order == ">" and 63 - bit or bit)
  end
  local sample_type = self:is_stackless() and SAMPLE_TYPE & ~CALLCHAIN or SAMPLE_TYPE
  return self:pack("I4I4i8i8i8i8i8c48", type, ATTR_SIZE, config, 1, sample_type, 0, flags, "")
end

function Writer:attrs()
  return { self:attr(1, 0), self.tracepoint and self:attr(2, 7) or nil }
end

-- The formats, as both perf.data and trace.dat hold them.
function Writer:tracing_data(version, long_size)
  local text = ("name: %s\nID: 7\nformat:\n%s\n\nprint fmt: %s\n"):format(
    self.tracepoint.name or "event",
    self.tracepoint.fields,
    self.tracepoint.print or '""'
  )
  local page = ("\tfield: local_t commit;\toffset:8;\tsize:%d;\tsigned:1;\n"):format(long_size)
  return "\x17\x08\x44tracing"
    .. self:pack("zBBI4", version, self.order == ">" and 1 or 0, long_size, 256)
    .. self:pack("zs8zs8", "header_page", page, "header_event", "")
    .. self:pack("I4I4zI4s8", 0, 1, self.tracepoint.system or "test", 1, text)
    .. self:pack("s4s4", "", "")
end

function Writer:magic()
  return self.order == ">" and "2ELIFREP" or "PERFILE2"
end

function Writer:pipe(records)
  local parts = { self:magic(), self:pack("i8", 16) }
  for id, attr in ipairs(self:attrs()) do
    parts[#parts + 1] = self:record(64, attr .. self:pack("i8", id))
  end
  if self.tracepoint then
    local formats = padded(self:tracing_data("0.6", 8))
    parts[#parts + 1] = self:record(66, self:pack("I4", #formats)) .. formats
  end
  return table.concat(parts) .. table.concat(records)
end

-- With `long_size` 4, the feature bits are in the words of a 32-bit machine.
function Writer:file(records, long_size)
  local data, ids, entries = table.concat(records), "", ""
  for id, attr in ipairs(self:attrs()) do
    entries = entries .. attr .. self:pack("i8i8", 104 + #ids, 8)
    ids = ids .. self:pack("i8", id)
  end
  local data_at = 104 + #ids + #entries
  local formats = self.tracepoint and self:tracing_data("0.6", long_size or 8)
  local bits = (formats and 1 << 1 or 0) | 1 << 3
  local features_at = data_at + #data + (formats and 32 or 16)
  return self:magic()
    .. self:pack("i8i8i8i8i8i8c16", 104, ATTR_SIZE + 16, 104 + #ids, #entries, data_at, #data, "")
    .. (long_size == 4 and self:pack("I4c28", bits, "") or self:pack("I8c24", bits, ""))
    .. ids
    .. entries
    .. data
    .. (formats and self:pack("i8i8", features_at + 8, #formats) or "")
    .. self:pack("i8i8s4", features_at, 8, "box\0")
    .. (formats or "")
end

return perfdata
