-- How often `gcm compare` calls one log of an unchanged service a regression against another.
local RUNS = 15

return function(bench)
  bench.need("javac", "default-jdk-headless")
  local directory = bench.run("mktemp -d"):match("[^\n]+")
  for run = 1, RUNS do
    bench.run(("sh spec/suites/diagnosis/record.sh %s G1-healthy"):format(directory))
    assert(os.rename(directory .. "/G1-healthy.log", ("%s/%d.log"):format(directory, run)))
  end
  local alarms, comparisons = 0, 0
  for base = 1, RUNS do
    for new = 1, RUNS do
      if base ~= new then
        local command =
          bench.gcm("compare", ("%s/%d.log"):format(directory, base), ("%s/%d.log"):format(directory, new))
        local status = bench.run(command .. " >/dev/null 2>&1; echo $?")
        assert(status == "0\n" or status == "1\n", "gcm compare failed")
        alarms = alarms + tonumber(status)
        comparisons = comparisons + 1
      end
    end
  end
  bench.run("rm -r " .. directory)
  local line =
    "gcm compare on one log a side, of an unchanged service: %d false alarms in %d (target: 5 in 100)"
  print(line:format(alarms, comparisons))
end
