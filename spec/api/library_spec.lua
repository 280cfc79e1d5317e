local json = require "dkjson"
local shell = require "spec.support.shell"

local function host(scenario, program)
  local ran = shell.run(shell.quote(shell.build .. "/spec/" .. (program or "host")) .. " " .. scenario)
  assert(ran.status == 0, ran.err)
  return ran.out
end

local function values(scenario, name, program)
  local list = {}
  for i, scope in ipairs(json.decode(host(scenario, program)).results) do
    list[i] = scope.values[name].value
  end
  return list
end

describe("libgcm", function()
  it("exports what gcm.h declares and nothing else #unsanitized", function()
    local declared = {}
    for name in shell.read("engine/gcm.h"):gmatch("\nGCM_API[^(]-(gcm_[%w_]+)%(") do
      declared[name] = true
    end
    for _, arguments in ipairs { "-D %s/lib/libgcm.so", "-g %s/lib/libgcm.a" } do
      local exported = {}
      local listing = shell.run("nm --defined-only " .. arguments:format(shell.quote(shell.build)))
      for name in listing.out:gmatch("%x+ %a (%S+)") do
        exported[name] = true
      end
      assert.same(declared, exported)
    end
  end)

  it("is linked by its soname, or wholly", function()
    local function needs(program)
      return shell.run("readelf -d " .. shell.quote(shell.build .. "/spec/" .. program)).out
    end
    assert.matches("%[libgcm%.so%.0%]", needs("host"))
    assert.is_nil(needs("host-static"):find("libgcm"))
  end)

  for _, program in ipairs { "host", "host-static" } do
    it("counts inside regions and not between them, in " .. program, function()
      local faults = values("regions", "counters.page-faults", program)
      assert.near(1000, faults[2], 20)
      assert.near(2000, faults[3], 20)
      assert.equal(faults[1], faults[2] + faults[3] + faults[4])
    end)
  end

  it("counts a region's context switches", function()
    assert.is_true(values("regions", "counters.context-switches")[4] >= 20)
  end)

  it("keeps engines on separate threads apart", function()
    assert.equal(("1 complete\n"):rep(4), host("threads"))
  end)

  it("follows an engine from thread to thread", function()
    assert.near(7000, values("moves", "counters.page-faults")[1], 100)
  end)

  it("books a pushed event without a time to the open region, or the latest", function()
    assert.same({ 9, 2, 3, 4 }, values("own-events", "hits"))
    assert.equal(4, #values("own-events", "counters.minor-faults"))
  end)

  it("leaves no counter open in a program that the host executes", function()
    local descriptors = host("executes")
    assert.matches("/proc/", descriptors)
    assert.is_nil(descriptors:find("perf_event"))
  end)

  it("leaves no copy of a pipe open when the time limit strikes", function()
    local line = "cat spec/fixtures/dotnet/net10-concurrent.nettrace | TMPDIR=%s %s/spec/host runs-late"
    local temporary = shell.directory()
    local out = shell.run(line:format(temporary, shell.build)).out
    assert.matches("time limit has passed.* 0 %-> pipe:", out)
    assert.is_nil(out:find(temporary, 1, true))
  end)

  it("can be called again after it ran out of memory", function()
    assert.equal("0\n", host("starves"))
  end)

  it("answers misuse with an error, and goes on", function()
    local lines = host("misuse"):gmatch("[^\n]+")
    for _, expected in ipairs {
      "^2 no metric is loaded",
      "^2 gcm_end: no region is open",
      "^2 there is no counter `cycels`; the nearest is `cycles`",
      "^2 gcm_begin: a region is open already",
      "^2 gcm_end: .* cannot be negative",
      "^2 gcm_end: .* on the thread that began it",
      "^3 there is nothing to total",
      "^2 gcm_count takes a command",
      "^0 ",
    } do
      assert.matches(expected, lines())
    end
  end)
end)
