-- Frames of made-up perf recordings, at addresses that nm and readelf give.
local json = require "dkjson"
local perfdata = require "spec.support.perfdata"
local shell = require "spec.support.shell"

local PID, BASE, KERNEL = 4242, 0x7f0000000000, 0xffffffff81000000
local BUILD_ID, OTHER_ID = ("ab"):rep(20), ("cd"):rep(20)
local MODE_KERNEL, MODE_USER, HAS_BUILD_ID = 1, 2, 1 << 14

local PROGRAM = [[
static int hidden(int x) { return x * 3; }
int method(int x) __asm__("_ZN4shop4Cart5totalEi");
int method(int x) { return hidden(x) + 1; }
int main(int count, char **words) { return method(count) + !words; }
]]

local function run(line)
  local ran = shell.run(line)
  assert(ran.status == 0, line .. "\n" .. ran.err)
  return ran.out
end

local function record(type, misc, body)
  body = body .. ("\0"):rep(-#body % 8)
  return string.pack("<I4I2I2", type, misc, #body + 8) .. body
end

local function unhex(hex)
  return (hex:gsub("..", function(pair)
    return string.char(tonumber(pair, 16))
  end))
end

local function mapping(map)
  local identity = map.build_id and string.pack("<I4", 20) .. unhex(map.build_id) or ("\0"):rep(24)
  local misc = (map.kernel and MODE_KERNEL or MODE_USER) | (map.build_id and HAS_BUILD_ID or 0)
  local place =
    string.pack("<i4i4I8I8I8", map.kernel and -1 or PID, PID, map.start or BASE, 1 << 20, map.offset or 0)
  return record(10, misc, place .. identity .. string.pack("<I4I4z", 5, 2, map.path))
end

-- A pipe-form recording of one cpu-clock sample, with ip, tid, time and a call chain.
local function recording(map, addresses, directory)
  local attr = string.pack("<I4I4I8I8I8", 1, 64, 0, 1000, 1 | 2 | 4 | 32) .. ("\0"):rep(32)
  local sample = string.pack("<I8i4i4I8I8", addresses[1], PID, PID, 1000, #addresses)
    .. string.pack("<" .. ("I8"):rep(#addresses), table.unpack(addresses))
  local bytes = "PERFILE2"
    .. string.pack("<I8", 16)
    .. record(64, 0, attr .. string.pack("<I8", 1))
    .. mapping(map)
    .. record(9, map.kernel and MODE_KERNEL or MODE_USER, sample)
  return shell.write((directory or shell.directory()) .. "/perf.data", bytes)
end

local SCRIPT = [[
return require("gcm").metric("frames", "Each sample's frames", function(m)
  local frames = m:table("frames", { columns = { "name" } })
  m:on("cpu-clock*", function(e)
    for _, name in ipairs(e.stack:frames()) do frames:add { name = name } end
  end)
end)
]]

-- The frames' names, and the warnings.
local function resolve(trace, ...)
  local command = shell.command("run", shell.file("frames.lua", SCRIPT), trace, "--format", "json", ...)
  local result, names = json.decode(run("timeout 20 " .. command)), {}
  for i, row in ipairs(result.results[1].tables.frames) do
    names[i] = row.name
  end
  return names, table.concat(result.warnings, "\n")
end

-- The program, and addresses a little way into hidden, method and main when it is mapped at BASE.
local function build(flags)
  local source = shell.file("app.c", PROGRAM)
  local path = source:gsub("%.c$", "")
  run(("cc -g %s -o %s %s"):format(flags, path, source))
  local offset, address = run("readelf -lW " .. path):match("LOAD +(%w+) (%w+) %w+ %w+ %w+ R E")
  local listing, addresses = run("nm " .. path), {}
  for i, name in ipairs({ "hidden", "_ZN4shop4Cart5totalEi", "main" }) do
    addresses[i] = BASE + tonumber(listing:match("(%x+) %a " .. name .. "\n"), 16) - address + offset + 4
  end
  return path, addresses
end

local NAMES = { "hidden", "shop::Cart::total", "main" }

describe("symbols of a binary", function()
  local program, addresses

  setup(function()
    program, addresses = build("-Wl,--build-id=0x" .. BUILD_ID)
  end)

  local function unresolved(name)
    return ("%s+0x%x"):format(name, addresses[1] - BASE)
  end

  it("are found and demangled, wherever it was linked", function()
    assert.same(NAMES, (resolve(recording({ path = program, build_id = BUILD_ID }, addresses))))
    local fixed, fixed_addresses = build("-no-pie")
    assert.same(NAMES, (resolve(recording({ path = fixed }, fixed_addresses))))
  end)

  it("are not taken from another build", function()
    local names, warnings = resolve(recording({ path = program, build_id = OTHER_ID }, addresses))
    assert.equal(unresolved("app"), names[1])
    assert.matches("app is not the build that was recorded", warnings)
  end)

  -- Where the binary and its debug file go under --symfs.
  for title, layout in pairs({
    ["its build id"] = { "srv/app", "usr/lib/debug/.build-id/ab/" .. BUILD_ID:sub(3) .. ".debug" },
    ["its debug link"] = { "srv/app", "srv/.debug/app.debug" },
    ["its debug link, in a flat directory"] = { "app", "app.debug" },
    ["its debug link, in perf's cache"] = {
      ".debug/.build-id/ab/" .. BUILD_ID:sub(3) .. "/elf",
      "usr/lib/debug/srv/app.debug",
    },
  }) do
    it("come from a debug file found by " .. title, function()
      local root, binary, debug = shell.directory(), layout[1], layout[2]
      run(
        ("cd %s && mkdir -p $(dirname %s %s) && objcopy --only-keep-debug %s %s && "):format(
          root,
          binary,
          debug,
          program,
          debug
        )
          .. ("objcopy --strip-all --add-gnu-debuglink=%s %s %s"):format(debug, program, binary)
      )
      local trace = recording({ path = "/srv/app", build_id = BUILD_ID }, addresses)
      assert.same(NAMES, (resolve(trace, "--symfs", root)))
      os.remove(root .. "/" .. debug)
      assert.equal(unresolved("app"), resolve(trace, "--symfs", root)[1])
    end)
  end

  it("are not looked for in a FIFO, a directory or a file of another kind", function()
    local directory = shell.directory()
    run(
      ("cd %s && mkfifo fifo && mkdir folder && head -c 200 %s > cut && echo text > text"):format(
        directory,
        program
      )
    )
    for _, name in ipairs({ "fifo", "folder", "cut", "text", "absent" }) do
      assert.equal(unresolved(name), resolve(recording({ path = directory .. "/" .. name }, addresses))[1])
    end
  end)
end)

describe("symbols of JIT code", function()
  it("come from perf-PID.map, where later lines replace earlier ones", function()
    local directory = shell.directory()
    shell.write(
      ("%s/perf-%d.map"):format(directory, PID),
      table.concat({
        "7f0000000000 100 stale",
        "no such line",
        "0x7f0000000080 0x20 JS:*fresh app.js:1\r",
        "7f0000000200 10 last",
      }, "\n")
    )
    local names = resolve(
      recording({ path = "//anon" }, { BASE + 1, BASE + 0x90, BASE + 0x20f, BASE + 0x210 }, directory)
    )
    assert.same({ "stale", "JS:*fresh app.js:1", "last" }, { table.unpack(names, 1, 3) })
    assert.matches("0x7f0000000210$", names[4])
  end)
end)

describe("symbols, under a cap on memory and time #unsanitized,", function()
  local w = perfdata.writer()

  -- The names of the frames of these records, of a process with this perf-PID.map.
  local function names_with(map, records)
    local directory = shell.directory()
    shell.write(directory .. "/perf-10.map", map)
    local trace = shell.write(directory .. "/perf.data", w:pipe(records))
    local command = shell.command("run", shell.file("frames.lua", SCRIPT), trace, "--format", "csv")
    return run("ulimit -v 400000; ulimit -t 5; " .. command .. " --table frames")
  end

  local function sample(time, address)
    return w:sample { time = time, chain = { perfdata.USER_CONTEXT, address } }
  end

  local function small_functions(count)
    local lines = {}
    for i = 1, count do
      lines[i] = ("%x 8 f%d\n"):format(BASE + 16 * i, i)
    end
    return table.concat(lines)
  end

  it("are read once from a file that many mappings lead to", function()
    local records = {}
    for i = 1, 2000 do
      records[i] = w:mmap(i, 10, BASE, 1 << 30, 0, ("[anon:%d]"):format(i)) .. sample(i, BASE + 16 * i)
    end
    assert.matches("f1999%s+f2000%s+$", names_with(small_functions(50000), records))
  end)

  it("are quickly found where one covers all the others", function()
    local map = ("%x ffffff old\n"):format(BASE) .. small_functions(200000)
    local chain = { perfdata.USER_CONTEXT }
    for i = 2, 8000 do
      chain[i] = BASE + 16 * 200000 + i % 2 * 8
    end
    local deep = w:sample { time = 2, chain = chain }
    assert.matches(
      "old%s+f200000%s+$",
      names_with(map, { w:mmap(1, 10, BASE, 1 << 30, 0, "//anon"), deep:rep(5) })
    )
  end)

  -- Each template has the one before as its three arguments.
  local function tripling(count)
    local parts = { "1aIiiE" }
    for i = 1, count do
      local digit = ("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"):sub(i, i)
      parts[i + 1] = ("S0_IS%s_S%s_S%s_E"):format(digit, digit, digit)
    end
    return parts
  end

  for shown, name in pairs {
    ["f<a<int, int>, a<a<int, int>"] = "_Z1fI" .. table.concat(tripling(34)) .. "Evv",
    ["_Z1fIDp"] = "_Z1fIDpFv" .. table.concat(tripling(34)) .. "EEvv",
  } do
    it("are not demangled without end: " .. shown, function()
      local records = { w:mmap(1, 10, BASE, 16, 0, "//anon"), sample(2, BASE) }
      assert.matches(shown, names_with(("%x 8 %s\n"):format(BASE, name), records), 1, true)
    end)
  end
end)

describe("symbols of the kernel", function()
  local function kernel_root(build_id)
    local root = shell.directory()
    run(("mkdir -p %s/proc %s/sys/kernel"):format(root, root))
    shell.write(root .. "/sys/kernel/notes", string.pack("=I4I4I4z", 4, 20, 3, "GNU") .. unhex(build_id))
    shell.write(
      root .. "/proc/kallsyms",
      table.concat({
        "ffffffff9a000000 T _text",
        "ffffffff9a000100 t __schedule",
        "ffffffff9a000200 T schedule",
        "ffffffffc0001000 t ext4_sync\t[ext4]",
        "",
      }, "\n")
    )
    return root
  end

  local kernel =
    { path = "[kernel.kallsyms]_text", kernel = true, start = KERNEL, offset = KERNEL, build_id = BUILD_ID }

  it("follow the kernel to where another boot put it", function()
    local trace = recording(kernel, { KERNEL + 0x1ff, KERNEL + 0x200 })
    assert.same({ "__schedule", "schedule" }, (resolve(trace, "--symfs", kernel_root(BUILD_ID))))
  end)

  it("are not taken from another kernel", function()
    local names, warnings = resolve(recording(kernel, { KERNEL + 0x200 }), "--symfs", kernel_root(OTHER_ID))
    assert.matches("0xffffffff81000200$", names[1])
    assert.matches("another kernel", warnings)
  end)

  it("name a module's frames only while it is where it was", function()
    local function frame(start)
      local module = { path = "/lib/modules/6.1/ext4.ko", kernel = true, start = start }
      return resolve(recording(module, { 0xffffffffc0001010 }), "--symfs", kernel_root(BUILD_ID))[1]
    end
    assert.equal("ext4_sync", frame(0xffffffffc0001000))
    assert.matches("0xffffffffc0001010$", frame(0xffffffffc0000000))
  end)
end)
