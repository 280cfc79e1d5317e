-- `pause` on a .NET trace of 13 million events, against TraceEvent.

local PROJECT = [[
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <UseAppHost>false</UseAppHost>
    <InvariantGlobalization>true</InvariantGlobalization>
  </PropertyGroup>
</Project>
]]

-- The runtime reads these numbers as hexadecimal.
local SETTINGS = "DOTNET_gcConcurrent=0 DOTNET_GCgen0size=100000 DOTNET_GCgen0MaxBudget=100000 "
  .. "DOTNET_EnableEventPipe=1 DOTNET_EventPipeRundown=0 DOTNET_EventPipeOutputStreaming=1 "
  .. "DOTNET_EventPipeCircularMB=800 "
  .. "DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:0x1:5,Demo-Bench:0xFFFFFFFFFFFFFFFF:5"

local function record(bench, path)
  local shell = require "spec.support.shell"
  bench.need("dotnet", "dotnet-sdk")
  local project = shell.file("GcDemo.csproj", PROJECT)
  local folder = bench.quote(project:match("^(.*)/"))
  bench.run(("cp %s/GcDemo.cs %s"):format(bench.workloads, folder))
  -- The project needs no packages, so its own folder stands in for a package source.
  bench.run(
    (
      "cd %s && DOTNET_CLI_TELEMETRY_OPTOUT=1 dotnet build -c Release -o out --source . "
      .. "--disable-build-servers"
    ):format(folder)
  )
  bench.run(
    ("%s DOTNET_EventPipeOutputPath=%s dotnet %s/out/GcDemo.dll 240 100 1 1 21 flood=55000"):format(
      SETTINGS,
      bench.quote(path),
      folder
    )
  )
end

return function(bench)
  local trace = bench.input("flood.nettrace", function(path)
    record(bench, path)
  end)
  bench.compare {
    title = "pause on a .NET trace",
    input = trace,
    gcm = bench.gcm("run", "pause", trace),
    max_rss = 64,
    peers = { { name = "TraceEvent", env = "GCM_BENCH_TRACEEVENT", target = 40 } },
  }
end
