-- Runs pytest and JUnit 5 with the built plugins, installed outside the checkout.
local shell = require "spec.support.shell"

local runners = {}

local JARS = "junit-jupiter-api junit-jupiter-engine junit-platform-commons junit-platform-console "
  .. "junit-platform-engine junit-platform-launcher junit-platform-reporting opentest4j picocli "
  .. "apiguardian-api"
local CLASS_PATH = JARS:gsub("(%S+) ?", "/usr/share/java/%1.jar:") .. "gcm-junit.jar:."

---A directory with both plugins and these files.
function runners.install(files)
  local directory = shell.directory()
  local script = [[
    cp %s %s/gcm-junit.jar %s && cd %s &&
    /usr/bin/python3 -m pip install -q --no-index --no-deps --target site %s/pytest_gcm-*.whl &&
    javac -cp %s *.java]]
  local done = shell.run(script:format(files, shell.build, directory, directory, shell.build, CLASS_PATH))
  assert(done.status == 0, done.out .. done.err)
  return directory
end

function runners.within(directory, command)
  return ("cd %s && export PATH=%s:$PATH PYTHONPATH=site && %s"):format(directory, shell.build, command)
end

function runners.pytest(arguments)
  return "pytest-3 -q -p no:cacheprovider --junitxml=report.xml " .. arguments
end

function runners.junit(properties, arguments)
  local command = "java -Xms1g -Xmn256m %s -cp %s org.junit.platform.console.ConsoleLauncher "
    .. "--disable-ansi-colors --reports-dir=. %s; mv TEST-junit-jupiter.xml report.xml"
  return command:format(properties, CLASS_PATH, arguments)
end

---The runner's own report: each test's failure, or false if it passed.
function runners.outcomes(directory, command)
  os.remove(directory .. "/report.xml")
  local ran = shell.run(runners.within(directory, command))
  local outcomes = {}
  local report = shell.read(directory .. "/report.xml"):gsub("(<testcase [^>]*)/>", "%1></testcase>")
  for attributes, body in report:gmatch("<testcase( [^>]*)>(.-)</testcase>") do
    local name = attributes:match(' name="([^"]*)"'):gsub("%(%)", "")
    outcomes[name] = body:match("<failure.*</failure>") or body:match("<error.*</error>") or false
  end
  assert(next(outcomes), ran.out .. ran.err)
  return outcomes, report
end

return runners
