-- Whatever is done to a log, gcm gives the clean log's figures, or names the cause and fails --strict.
-- GCM_SEED picks other cases, and GCM_ROUNDS says how many there are for each log.
local json = require "dkjson"
local logs = require "spec.support.logs"
local shell = require "spec.support.shell"
local tables = require "gcm.util.tables"

local SEED = math.tointeger(os.getenv("GCM_SEED") or 1)
local ROUNDS = math.tointeger(os.getenv("GCM_ROUNDS") or 4)

-- The logs that are left out are damaged or rearranged already, or are parts of others.
local function fixture_logs()
  local listing = "cd spec/fixtures && ls jvmlog/jdk*.log jvmlog/*.log.gz go/*.log* v8/*.log* openj9/*.xml "
    .. "graal/*.log* files/graal*.log files/v8*.log files/restarts.log | grep -v 'expected\\|wrapped'"
  return logs.lines_of(shell.run(listing).out)
end

local function pick(choices, random)
  local names = tables.sorted_keys(choices)
  return names[random(#names)]
end

local REPEATS = {
  ["twice"] = function(lines)
    return logs.join(lines, lines)
  end,
  ["with each line twice"] = function(lines)
    local doubled = {}
    for index = 1, 2 * #lines do
      doubled[index] = lines[(index + 1) // 2]
    end
    return doubled
  end,
  ["with a stretch sent again"] = function(lines, random)
    local to = random(#lines)
    return logs.join(logs.slice(lines, 1, to), logs.slice(lines, random(to), #lines))
  end,
}

-- Up to four parts, each of which may begin inside the one before.
local function split(lines, overlaps, random)
  local parts, from, to = {}, 1, 0
  for _ = 1, random(3) do
    if to < #lines - 1 then
      to = to + random(#lines - 1 - to)
      table.insert(parts, logs.slice(lines, from, to))
      from = overlaps and from + random(to - from + 1) or to + 1
    end
  end
  table.insert(parts, logs.slice(lines, from, #lines))
  return parts
end

-- Returns a path, and says what was done.
local function mangle(lines, has_stamps, random)
  local done = {}
  local function chance(one_in, what)
    local happens = random(one_in) == 1
    done[#done + 1] = happens and what or nil
    return happens
  end
  local way = has_stamps and pick(REPEATS, random) or "twice"
  local repeats = chance(3, way)
  if repeats then
    lines = REPEATS[way](lines, random)
  end
  local parts = { lines }
  if (has_stamps or not repeats) and chance(2, "rotated") then
    parts = split(lines, has_stamps and not repeats and chance(2, "into parts that overlap"), random)
  end
  local is_reversed = has_stamps and not parts[2] and chance(2, "newest first")
  local export = pick(logs.exports, random)
  local write = chance(2, "as " .. export) and logs.exports[export] or logs.text_of
  for index, part in ipairs(parts) do
    parts[index] = write(is_reversed and logs.reversed(part) or part)
  end
  local path = logs.rotate(parts, random)
  local archive = pick(logs.archivers, random)
  if chance(4, "in " .. archive) then
    path = logs.archive(path:match("^(.*)/"), archive)
  end
  return path, table.concat(done, ", ")
end

local FIGURES = { "pause.count", "pause.total", "pause.max", "pause.share", "gc.count", "gc.gen2.count" }

local function read(path)
  local ran = shell.gcm("run", "pause", "gc", path, "--strict", "--format", "json")
  local report = json.decode(ran.out)
  assert(report, ran.err)
  local figures = {}
  for _, name in ipairs(FIGURES) do
    figures[name] = (report.results[1].values[name] or {}).value
  end
  return figures, report, ran.status
end

local function is_same(figures, others)
  return json.encode(figures, { keyorder = FIGURES }) == json.encode(others, { keyorder = FIGURES })
end

describe("a log that was wrapped, rotated, packed, repeated or reversed", function()
  local cases, refused = 0, 0
  for index, name in ipairs(fixture_logs()) do
    it("reads like the clean one: " .. name, function()
      local lines = logs.lines_of(shell.run("gzip -dcf spec/fixtures/" .. name).out)
      local clean = read("spec/fixtures/" .. name)
      local has_stamps = clean["pause.share"] ~= nil or lines[#lines // 2]:find("GC%(%d+%)") ~= nil
      for round = 1, ROUNDS do
        math.randomseed(SEED, index * 1000 + round)
        local path, done = mangle(lines, has_stamps, math.random)
        local figures, report, status = read(path)
        local what = ("round %d of seed %d: %s"):format(round, SEED, done)
        cases = cases + 1
        if not is_same(clean, figures) and (report.inputs[1].lost > 0 or report.inputs[1].truncated) then
          refused = refused + 1
          assert.equal(3, status, what)
          assert.matches("line %d+", table.concat(report.warnings, "\n"), 1, false, what)
        else
          assert.same(clean, figures, what)
        end
      end
    end)
  end

  it("is seldom given up on", function()
    assert.is_true(refused <= cases // 20, ("%d of %d"):format(refused, cases))
  end)
end)
