local gcm = require "gcm"
local json = require "dkjson"
local rank_test = require "gcm.compare.rank_test"
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local function p(first, second)
  return rank_test.p(rank_test.doubled_ranks(first, second), #first)
end

local function from(first, count)
  local values = {}
  for i = 1, count do
    values[i] = first + i - 1
  end
  return values
end

local function runs(values, better)
  local traces = {}
  for i, value in ipairs(values) do
    traces[i] = gcm.events { { event = "run", value = value } }
  end
  local body = ('m:sum("x", "count", { better = %q }):observe("run", "value")'):format(better or "lower")
  return assert(gcm.run(scripts.metric(body), traces))
end

local function verdict(base, new, options, better)
  return assert(gcm.compare(runs(base, better), runs(new, better), options)).changes[1].verdict
end

describe("the rank test", function()
  it("gives the published p of Hollander and Wolfe's membrane data", function()
    local term = { 0.80, 0.83, 1.89, 1.04, 1.45, 1.38, 1.91, 1.64, 0.73, 1.46 }
    assert.near(2 * 0.1272, p(term, { 1.15, 0.88, 0.90, 0.74, 1.21 }), 0.0001)
  end)

  it("counts the deals of ranks, with ties", function()
    assert.near(2 / 252, p(from(1, 5), from(6, 5)), 1e-12)
    assert.near(2 / 6, p({ 1, 1 }, { 2, 2 }), 1e-12)
    assert.equal(1, p({ 3, 3 }, { 3, 3 }))
  end)

  it("follows the normal distribution for large samples", function()
    -- U = 105 of 400, so z = 94.5 / sqrt(20 * 20 * 41 / 12) = 2.556; and U = 0 gives z = 5.396.
    assert.near(0.01058, p(from(1, 20), from(6.5, 20)), 0.00002)
    assert.near(6.796e-8, p(from(1, 20), from(21, 20)), 1e-10)
  end)
end)

describe("a comparison", function()
  it("follows each value's direction", function()
    assert.equal("worse", verdict(from(100, 6), from(150, 6)))
    assert.equal("better", verdict(from(150, 6), from(100, 6)))
    assert.equal("worse", verdict(from(150, 6), from(100, 6), nil, "higher"))
  end)

  it("needs both the threshold and the test", function()
    assert.equal("same", verdict(from(1000, 6), from(1010, 6)))
    assert.equal("worse", verdict(from(1000, 6), from(1010, 6), { threshold = 0.005 }))
    assert.equal("same", verdict({ 1, 3, 5, 7, 9, 11 }, { 2, 4, 6, 8, 10, 12 }))
  end)

  it("needs the intervals apart", function()
    local base, new = from(100, 10), from(130, 10)
    assert.equal("worse", verdict(base, new))
    base[9], base[10] = 131.5, 132.5
    assert.equal("same", verdict(base, new))
  end)

  it("takes constant counts as exact, also from zero", function()
    assert.equal("worse", verdict({ 0, 0, 0 }, { 8, 8, 8 }))
  end)

  it("says how many runs it would take", function()
    local comparison = gcm.compare(runs { 1, 2 }, runs { 50, 60 })
    assert.equal("untested", comparison.changes[1].verdict)
    assert.matches("too few runs %(2 and 2%).*takes 4 on each side", comparison.warnings[1])
  end)
end)

describe("gcm compare", function()
  local base = shell.file("base.json", runs(from(100, 6)):write("json"))
  local worse = shell.file("worse.json", runs(from(200, 6)):write("json"))

  it("has status 1 on a regression, in every format", function()
    assert.equal(0, shell.gcm("compare", base, base).status)
    assert.equal(0, shell.gcm("compare", worse, base).status)
    for format, expected in pairs({
      text = "%+97.6 %%  0.002  worse",
      markdown = "| worse |",
      junit = "<failure",
      tap = "\nnot ok 1 %- x",
    }) do
      local ran = shell.gcm("compare", base, worse, "--format", format)
      assert.equal(1, ran.status)
      assert.matches(expected, ran.out)
    end
    assert.same(
      { median = 202.5, low = 200, high = 205, n = 6 },
      json.decode(shell.gcm("compare", base, worse, "--format", "json").out).changes[1].new
    )
  end)

  it("takes a state, a directory of results, and a result that PowerShell saved", function()
    local directory = shell.directory()
    for i = 1, 6 do
      shell.write(("%s/%d.json"):format(directory, i), runs({ 200 + i }):write("json"))
    end
    local state = shell.file("base.state", runs(from(100, 6)):write("state"))
    assert.equal(1, shell.gcm("compare", state, worse).status)
    assert.equal(1, shell.gcm("compare", "--each", state:match("^(.*)/"), directory).status)
    assert.equal(
      1,
      shell.gcm(
        "compare",
        shell.file("wide.json", "\xff\xfe" .. shell.read(base):gsub("\n", "\r\n"):gsub(".", "%0\0")),
        worse
      ).status
    )
  end)

  it("takes a result or a state with its keys in any order, and in UTF-16", function()
    for _, format in ipairs { "json", "state" } do
      local saved = json.decode(runs(from(100, 6)):write(format))
      local reordered = json.encode(saved, { keyorder = { "warnings", "instruments", "metrics" } })
      local path = shell.file("saved", "\xff\xfe" .. reordered:gsub(".", "%0\0"))
      assert.equal(1, shell.gcm("compare", path, worse).status)
    end
  end)

  it("compares the iterations of two traces", function()
    local trace = "spec/fixtures/dotnet/net10-concurrent.nettrace"
    local comparison = shell.json("compare", "pause", trace, trace, "--by", "iteration")
    assert.same({ 0, 4 }, { comparison.regressions, comparison.changes[1].base.n })
    assert.equal(3, shell.gcm("compare", "pause", trace, trace, "--strict").status)
  end)

  it("refuses a cut result, and results with nothing in common", function()
    assert.matches(
      "cut or damaged at line",
      shell.gcm("compare", shell.file("cut.json", shell.read(base):sub(1, 99)), base).err
    )
    assert.equal(3, shell.gcm("compare", base, "spec/fixtures/usdt/cpython.data").status)
  end)
end)
