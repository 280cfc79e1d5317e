#!/bin/sh
# Usage: record.sh DIRECTORY RUNTIME-MODE...
# Runs the programs of this folder for 20 s each, and leaves a trace named RUNTIME-MODE in DIRECTORY.
# RUNTIME is go, node, dotnet or a collector of the JVM: G1, Parallel, Serial, Z or Shenandoah.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/programs"
cd "$1"
shift

for case in "$@"; do
  runtime=${case%%-*}
  mode=${case#*-}
  # Some of the ailments end the program, so its status says nothing.
  case $runtime in
  go)
    [ -f programs/ailments ] || go build -o programs/ailments "$here/ailments.go"
    GODEBUG=gctrace=1 GOMEMLIMIT=96MiB programs/ailments "$mode" 20 2>"$case.log" || true
    ;;
  node)
    node --trace-gc --expose-gc --max-old-space-size=96 "$here/ailments.js" "$mode" 20 \
      >"$case.log" 2>&1 || true
    ;;
  dotnet)
    if [ ! -f programs/out/Ailments.dll ]; then
      cp "$here/Ailments.cs" programs/
      echo '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>
        <TargetFramework>net10.0</TargetFramework><UseAppHost>false</UseAppHost>
        </PropertyGroup></Project>' >programs/Ailments.csproj
      DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false \
        "${GCM_DOTNET:-dotnet}" build programs -c Release -o programs/out --source programs \
        --disable-build-servers
    fi
    DOTNET_GCHeapHardLimit=8000000 DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath="$case.nettrace" \
      DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:0x1:4 \
      "${GCM_DOTNET:-dotnet}" programs/out/Ailments.dll "$mode" 20 || true
    ;;
  *)
    [ -f programs/Ailments.class ] || javac --release 8 -d programs "$here/Ailments.java"
    java -cp programs "-XX:+Use${runtime}GC" -Xms96m -Xmx96m -XX:MaxMetaspaceSize=32m \
      "-Xlog:gc*,safepoint:file=$case.log:time,uptime,level,tags:filecount=0" Ailments "$mode" 20 || true
    ;;
  esac
done
