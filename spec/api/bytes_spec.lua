local shell = require "spec.support.shell"

describe("the bytes of a region in C #unsanitized", function()
  local function counted_with(package)
    local line = "cc spec/api/bytes.c $(PKG_CONFIG_PATH=%s/lib/pkgconfig pkg-config --cflags --libs %s) "
      .. "-o %s && LD_LIBRARY_PATH=%s/lib %s"
    local program = shell.directory() .. "/bytes"
    local ran = shell.run(line:format(shell.build, package, program, shell.build, program))
    assert(ran.status == 0, ran.err)
    return ran.out
  end

  it("are exactly what it asked of malloc, without gcm's own", function()
    assert.equal("341000\n", counted_with("gcm-alloc"))
  end)

  it("are missing without libgcm-alloc", function()
    assert.equal("missing\n", counted_with("gcm"))
  end)
end)
