local perfdata = require "spec.support.perfdata"
local shell = require "spec.support.shell"

local function field(declaration, offset, size, signed)
  return ("\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n"):format(declaration, offset, size, signed or 0)
end

local function trace(tracepoint, ...)
  local w, records = perfdata.writer("<", tracepoint), {}
  for time, raw in ipairs { ... } do
    records[time] = w:sample { event = 2, time = time, raw = raw }
  end
  return shell.file("perf.data", w:pipe(records))
end

local function symbols(print_format, ...)
  local payloads = {}
  for index, value in ipairs { ... } do
    payloads[index] = string.pack("<i4", value)
  end
  local script = shell.file(
    "names.lua",
    [[
    local gcm = require "gcm"
    return gcm.metric("names", "", function(m)
      local names = m:table("names", { columns = { "name" } })
      m:on("test:event", function(e) names:add { name = gcm.symbol(e, "state") or "none" } end)
    end)]]
  )
  local path = trace({ fields = field("int state", 0, 4, 1), print = print_format }, table.unpack(payloads))
  local names = {}
  for index, row in ipairs(shell.json("run", script, path).results[1].tables.names) do
    names[index] = row.name
  end
  return names
end

describe("tracepoint formats", function()
  it("reads strings and arrays wherever they lie", function()
    local fields = field("char name[TASK_COMM_LEN]", 0, 4)
      .. field("__data_loc char[] path", 4, 4)
      .. field("__rel_loc char[] near", 8, 4)
      .. field("s16 pair[2]", 12, 4, 1)
      .. field("const char __attribute__((user)) * buffer", 16, 8)
      .. field("__u8 bytes[sizeof(struct in_addr)]", 24, 2)
    local raw = string.pack("<c4I4I4i2i2i8BB", "full", 3 << 16 | 26, 3 << 16 | 17, -1, 2, 255, 0, 9)
      .. "ab\0cd\0"
    local e = shell.dump("test:event", trace({ fields = fields }, raw))[1]
    assert.same(
      { "full", "ab", "cd", { -1, 2 }, "0xff", { 0, 9 } },
      { e.name, e.path, e.near, e.pair, e.buffer, e.bytes }
    )
  end)

  it("knows the size of an array's items by their type", function()
    local raw = string.pack("<I4i4i4i8", 16 << 16 | 4, -1, 2, 3)
    for declaration, items in pairs {
      ["int[]"] = { -1, 2, 3, 0 },
      ["unsigned long[]"] = { 0x2ffffffff, 3 },
      ["long long[]"] = { 0x2ffffffff, 3 },
      ["cpumask_t"] = { 0x2ffffffff, 3 },
      ["__s16[]"] = { -1, -1, 2, 0, 3, 0, 0, 0 },
    } do
      local fields = field("__data_loc " .. declaration .. " items", 0, 4, 1)
      assert.same(items, shell.dump("test:event", trace({ fields = fields }, raw))[1].items, declaration)
    end
  end)

  it("gives all frames of a kernel stack, whose format says 8", function()
    local fields = field("int size", 8, 4, 1) .. field("unsigned long caller[8]", 16, 64)
    local stacks = { { 1, 2, 3 }, { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 } }
    local function payload(frames)
      return string.pack("<i8i4i4" .. ("i8"):rep(#frames), 0, #frames, 0, table.unpack(frames)) .. "padding."
    end
    local format = { system = "ftrace", name = "kernel_stack", fields = fields }
    local events = shell.dump("ftrace:kernel_stack", trace(format, payload(stacks[1]), payload(stacks[2])))
    assert.same(stacks, { events[1].caller, events[2].caller })
  end)

  it("gives nil for a field outside its record", function()
    local fields = field("__data_loc char[] path", 0, 4) .. field("int far", 40, 4) .. field("int near", 4, 4)
    local e = shell.dump("test:event", trace({ fields = fields }, string.pack("<I4I4", 9 << 16 | 4, 5)))[1]
    assert.same({ near = 5 }, { path = e.path, far = e.far, near = e.near })
  end)

  it("leaves out damaged lines, and says so", function()
    local fields = field("int good", 0, 4) .. field("char open[16", 0, 4) .. field("lone", 0, 4)
    local path = trace({ fields = fields .. "\tfield:int x; off" }, string.pack("<I4", 5))
    assert.equal(5, shell.dump("test:event", path)[1].good)
    assert.matches("3 fields of test:event were left out", shell.json("events", path).warnings[1])
  end)

  it("names states as Linux 4.4 does", function()
    local format = '"%s%s", REC->state & (2048-1) ? __print_flags(REC->state & (2048-1), "|", '
      .. '{ 1, "S"} , { 2, "D" }, { 128, "K" }, { 256, "W" }) : "R", REC->state & 2048 ? "+" : ""'
    assert.same({ "R", "R+", "W", "D|K", "S|0x4" }, symbols(format, 0, 2048, 256, 130, 5))
  end)

  it("names symbolic values, with casts and unexpanded constants among them", function()
    local format = '"a, (%s %d", __print_symbolic(REC->state, { UNKNOWN, "U" }, '
      .. '{ (( gfp_t)(1UL << 2)), "FOUR" }, { -1, "MINUS" }, { 0, ((void *)0) }), REC->other ? "x" : "y"'
    assert.same({ "FOUR", "MINUS", "none" }, symbols(format, 4, -1, 0))
  end)

  it("gives no name from a damaged print format", function()
    assert.same({ "none" }, symbols('"%s", ' .. ("("):rep(5000) .. 'REC->state ? "a', 1))
  end)
end)
