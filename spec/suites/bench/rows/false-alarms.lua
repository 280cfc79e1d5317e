-- How often `gcm compare`, with its defaults, calls unchanged code a regression.
local COMPARISONS = 100
local PROGRAM = { "lua5.4", "-e", "local t = {} for i = 1, 200000 do t[i % 1000 + 1] = { i } end" }

return function(bench)
  local paths, alarms = { os.tmpname(), os.tmpname() }, 0
  for _ = 1, COMPARISONS do
    for _, path in ipairs(paths) do
      bench.run(
        bench.gcm(
          "stat",
          "-r",
          "10",
          "--warmup",
          "1",
          "--format",
          "json",
          "-o",
          path,
          "--",
          table.unpack(PROGRAM)
        )
      )
    end
    local status = bench.run(bench.gcm("compare", paths[1], paths[2]) .. " >/dev/null 2>&1; echo $?")
    assert(status == "0\n" or status == "1\n", "gcm compare failed")
    alarms = alarms + tonumber(status)
  end
  os.remove(paths[1])
  os.remove(paths[2])
  print(
    ("gcm compare on unchanged code, 10 runs a side: %d false alarms in %d (target: at most 5)"):format(
      alarms,
      COMPARISONS
    )
  )
end
