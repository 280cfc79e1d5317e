-- How often assert.no_regression is wrong about two functions or two commands, while other work
-- keeps every CPU busy.
local gcm = require "gcm"

local TRIALS = tonumber(os.getenv("TRIALS")) or 100

local function work(rounds)
  return function()
    local sum = 0
    for i = 1, rounds do
      sum = sum + #tostring(i % 10)
    end
    return sum
  end
end

local function command(rounds)
  return { "lua5.4", "-e", ("local sum = 0 for i = 1, %d do sum = sum + i %% 7 end"):format(rounds * 500) }
end

local function alarms(subject, rounds)
  local count = 0
  for _ = 1, TRIALS do
    local base, new = assert(gcm.measure_in_turns(subject(1000), subject(rounds)))
    count = count + math.min(assert(gcm.compare(base, new)).regressions, 1)
  end
  return count
end

return function(bench)
  local start =
    "for i in $(seq $(nproc)); do timeout 1h sh -c 'while :; do :; done' >/dev/null & echo $!; done"
  local busy = bench.run(start):gsub("\n", " ")
  local _ <close> = setmetatable({}, {
    __close = function()
      bench.run("kill " .. busy)
    end,
  })
  for _, kind in ipairs { { "functions", work }, { "commands", command } } do
    local line = "two %s in turns on busy CPUs: %d false alarms in %d; 25 %% more work is caught %d times"
    print(line:format(kind[1], alarms(kind[2], 1000), TRIALS, alarms(kind[2], 1250)))
  end
end
