package child

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
)

// The test starts itself again, and expects that to collect in silence.
func TestChildIsSilent(t *testing.T) {
	runtime.GC()
	if os.Getenv("IS_CHILD") != "" {
		os.Exit(0)
	}
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), "IS_CHILD=yes")
	if output, err := child.CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("%v: %s", err, output)
	}
}
