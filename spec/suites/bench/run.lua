-- Runs the benchmark rows named as arguments. One that fails does not stop the others.
local bench = require "spec.suites.bench.bench"

io.stdout:setvbuf("line")
local failed = false
for _, name in ipairs(arg) do
  print("== " .. name)
  local ok, problem = pcall(function()
    dofile("spec/suites/bench/rows/" .. name .. ".lua")(bench)
  end)
  if not ok and type(problem) == "table" then
    print("skipped: " .. problem.skipped)
  elseif not ok then
    print("failed: " .. tostring(problem))
    failed = true
  end
  print()
end
os.exit(not failed, true)
