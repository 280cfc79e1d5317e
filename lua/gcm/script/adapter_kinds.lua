-- The kinds of input that each adapter is for. An adapter is loaded only when a recording has such
-- an input, which keeps start-up short; one that is not listed is always loaded.

---@type table<string, string[]>
return {
  cpython = { "cpython-log" },
  dotnet = { "nettrace" },
  ["dotnet-stalls"] = { "nettrace" },
  ["go-gctrace"] = { "go-gctrace" },
  ["go-stalls"] = { "go-trace" },
  ["go-trace"] = { "go-trace" },
  graal = { "graal-log" },
  jfr = { "jfr" },
  ["jfr-stalls"] = { "jfr" },
  jvmlog = { "jvm-log", "jvm8-log" },
  ["node-requests"] = { "trace-json" },
  openj9 = { "openj9-log" },
  recorded = { "gcm-samples" },
  samples = { "gcm-samples" },
  ["v8-log"] = { "v8-log" },
  ["v8-trace"] = { "trace-json" },
}
