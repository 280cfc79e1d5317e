-- An empty measured region with three counters, against the system calls that it cannot do without.
local TARGET_NS = 2000

return function(bench)
  local program = bench.quote(os.getenv("GCM_BUILD") .. "/bench/region")
  local bare, region, evaluated = bench.run(program):match("(%d+) (%d+) (%d+)")
  local beyond = region - bare
  print("an empty region with three counters, in CPU time")
  print(("  its bare system calls     %6d ns"):format(bare))
  print(
    ("  gcm_begin and gcm_end     %6d ns  %+d ns; target under %d: %s"):format(
      region,
      beyond,
      TARGET_NS,
      beyond < TARGET_NS and "met" or "MISSED"
    )
  )
  print(("  and evaluating it, later  %6d ns  %+d ns"):format(evaluated, evaluated - bare))
end
