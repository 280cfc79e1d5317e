-- What recording costs a loaded Redis and Tomcat in throughput.
local shell = require "spec.support.shell"

return function(bench)
  bench.need("perf", "linux-perf")
  bench.need("redis-benchmark", "redis-server")
  bench.need("wrk")
  bench.need("javac", "default-jdk-headless")
  if shell.run("test -d /usr/share/tomcat10/lib && test $(id -u) = 0").status ~= 0 then
    bench.skip("needs root, and the package tomcat10-common")
  end
  io.write((bench.run("python3 -B spec/suites/services/overhead.py " .. bench.quote(shell.binary))))
end
