-- Checks that the kernel's binary traces share.
local assert = require "luassert"
local shell = require "spec.support.shell"

local kernel = {}

local SURVEY = [[
local gcm = require "gcm"
return gcm.metric("survey", "", function(m)
  local first, last = m:min("first", "count"), m:max("last", "count")
  local states = m:sum("states", "count", { by = "state" })
  local broken, running = m:sum("broken", "count"), {}
  m:on("*", function(e)
    if e.event:find("^PERF_RECORD") or e.event:find("^%l+%.[%l.]+$") or e.event == "iteration" then return end
    first:add(e.time)
    last:add(e.time)
    if e.event == "sched:sched_switch" then
      states:add(1, gcm.symbol(e, "prev_state"))
      broken:add((running[e.cpu] or e.prev_pid) == e.prev_pid and 0 or 1)
      running[e.cpu] = e.next_pid
    end
  end)
end)
]]
local survey

-- Compares times, order and the names of states with the reference tool's.
function kernel.check_survey(trace)
  survey = survey or shell.file("survey.lua", SURVEY)
  local expected, result = trace.expected, shell.json("run", survey, trace.path).results[1]
  if expected.first_sample_ns then
    assert.equal(expected.first_sample_ns, result.values.first.value)
    assert.equal(expected.last_sample_ns, result.values.last.value)
  end
  if expected.prev_states and not expected.config_to_name then
    local states = {}
    for _, row in ipairs(result.tables.states) do
      states[row.state] = row.value
    end
    assert.same(expected.prev_states, states)
  end
  if expected.broken_chains and not expected.config_to_name then
    assert.equal(expected.broken_chains, result.values.broken.value)
  end
end

function kernel.refuses(bytes, message)
  local ran = shell.gcm("events", shell.file("trace", bytes))
  assert.equal(3, ran.status, ran.err)
  assert.matches("at offset %d+: ", ran.err)
  assert.matches(message, ran.err)
end

function kernel.patch(bytes, offset, replacement)
  return bytes:sub(1, offset) .. replacement .. bytes:sub(offset + #replacement + 1)
end

-- Seeded cuts and changed bytes must end in figures or in a message, never in a signal.
function kernel.survives_damage(path, rounds)
  local bytes, damaged = shell.read(path), shell.directory() .. "/damaged"
  math.randomseed(#bytes)
  for round = 1, rounds do
    local changed = bytes:sub(1, round % 2 == 0 and math.random(#bytes) or #bytes)
    for _ = 1, round % 2 * 6 do
      changed = kernel.patch(changed, math.random(#changed) - 1, string.char(math.random(0, 255)))
    end
    local ran = shell.run(shell.command("dump", shell.write(damaged, changed)) .. " >/dev/null")
    assert.is_true(ran.status == 0 or ran.status == 3 and ran.err ~= "", round .. ": " .. ran.err)
  end
end

return kernel
