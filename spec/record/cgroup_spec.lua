local shell = require "spec.support.shell"

-- The module reads files through the recorder's system calls, which only the engine has.
local function load_cgroup()
  local function read_file(path)
    local file <close> = io.open(path)
    return file and file:read("a")
  end
  local environment = setmetatable({}, { __index = _G })
  function environment.require()
    return { read_file = read_file }
  end
  return assert(loadfile("lua/gcm/record/cgroup.lua", "t", environment))()
end

local cgroup = load_cgroup()

local V2 = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
local V1 = "31 24 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
  .. "32 24 0:28 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro master:9 - cgroup cgroup rw,cpu,cpuacct\n"

describe("a process's cgroup", function()
  it("is found under v2, and under v1 in a container", function()
    assert.equal("/sys/fs/cgroup/app.slice/a", (cgroup.locate("0::/app.slice/a\n", V2)))
    assert.equal("/sys/fs/cgroup", (cgroup.locate("0::/\n", V2)))
    local both = "3:cpuset:/other\n2:cpu,cpuacct:/docker/abc/job\n0::/elsewhere\n"
    assert.equal("/sys/fs/cgroup/cpu,cpuacct/job", (cgroup.locate(both, V2 .. V1)))
  end)

  it("is not guessed when it lies outside what is mounted", function()
    assert.is_nil((cgroup.locate("2:cpu,cpuacct:/docker/abcdef\n", V1)))
    assert.is_nil((cgroup.locate("0::/../sibling\n", V2)))
  end)

  it("is limited by a quota further up", function()
    local top = shell.directory()
    shell.run("mkdir -p " .. top .. "/pod/container")
    shell.write(top .. "/cgroup.controllers", "cpu\n")
    assert.same({ top .. "/pod/container" }, (cgroup.limiting(top .. "/pod/container", top)))
    shell.write(top .. "/pod/container/cpu.max", "max 100000\n")
    shell.write(top .. "/pod/cpu.max", "50000 100000\n")
    assert.same({ top .. "/pod" }, (cgroup.limiting(top .. "/pod/container", top)))
    assert.same({ 50000000, 100000000 }, { cgroup.quota(top .. "/pod") })
  end)

  it("may have a quota above a container's, which only cpu.stat.local tells of", function()
    local top = shell.directory()
    shell.write(top .. "/cgroup.controllers", "cpu\n")
    shell.write(top .. "/cgroup.type", "domain\n")
    shell.write(top .. "/cpu.max", "max 100000\n")
    assert.same({ {}, false }, { cgroup.limiting(top, top) })
    shell.write(top .. "/cpu.stat.local", "throttled_usec 7\n")
    assert.same({ { top }, true }, { cgroup.limiting(top, top) })
    assert.equal(7000, cgroup.throttled_by_any(top))
  end)

  it("gives nanoseconds under both versions", function()
    local v1, v2 = shell.directory(), shell.directory()
    shell.write(v1 .. "/cpu.stat", "nr_periods 9\nnr_throttled 2\nthrottled_time 7000\n")
    shell.write(v1 .. "/cpuacct.usage", "5000\n")
    shell.write(v1 .. "/cpu.cfs_quota_us", "-1\n")
    shell.write(v1 .. "/cpu.cfs_period_us", "100000\n")
    shell.write(
      v2 .. "/cpu.stat",
      "usage_usec 5\nuser_usec 4\nnr_periods 9\nnr_throttled 2\nthrottled_usec 7\n"
    )
    local expected = { periods = 9, throttled_periods = 2, throttled_time = 7000, usage = 5000 }
    assert.same({ expected, expected }, { cgroup.read(v1), cgroup.read(v2) })
    assert.is_nil((cgroup.quota(v1)))
    shell.write(v1 .. "/cpu.cfs_quota_us", "20000\n")
    assert.same({ 20000000, 100000000 }, { cgroup.quota(v1) })
  end)
end)
