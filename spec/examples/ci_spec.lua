local json = require "dkjson"
local shell = require "spec.support.shell"

describe("the example #unsanitized", function()
  it("workflow passes actionlint", function()
    if shell.run("command -v actionlint").status ~= 0 then
      return pending("needs actionlint")
    end
    assert.same({ status = 0, out = "", err = "" }, shell.run("actionlint examples/ci/github-workflow.yml"))
  end)

  it("JUnit test marks its iterations under gcm", function()
    if shell.run("command -v javac && test -e /usr/share/java/junit4.jar").status ~= 0 then
      return pending("needs a JDK and junit4")
    end
    local ran =
      shell.run(("PATH=%s:$PATH sh examples/junit/run.sh --format json"):format(shell.quote(shell.build)))
    assert.equal(0, ran.status, ran.err)
    assert.matches("OK %(1 test%)", ran.err)
    local result = json.decode(ran.out)
    assert.same({ "index", 200000 }, { result.results[6].scope.iteration, result.results[6].scope.ops })
    assert.equal(4, result.summary["duration.per_op"].n)
    assert.is_true(result.results[1].values["pause.count"].value > 0)
  end)
end)
