// Package orders shows the line protocol of `gcm serve` under `go test`. Copy withinBudget.
package orders

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

// withinBudget runs body, and fails the test if it breaks a budget. Go counts bytes and pauses for
// the whole process, so do not use it beside t.Parallel.
func withinBudget(t *testing.T, body func(), budgets ...string) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	body()
	duration := time.Since(start)
	runtime.ReadMemStats(&after)
	if after.NumGC-before.NumGC > uint32(len(after.PauseNs)) {
		t.Fatal("Go remembers only its last 256 pauses; measure a shorter part")
	}

	// Without counters, nothing has to be said while the body runs, so all requests go at once.
	var requests strings.Builder
	fmt.Fprintf(&requests, "open\tprotocol=1\tname=%s\tbudget=%s\nbegin\n",
		t.Name(), strings.Join(budgets, "\tbudget="))
	for cycle := before.NumGC; cycle < after.NumGC; cycle++ {
		// Go adds up the two pauses of a cycle.
		pause, end := after.PauseNs[cycle%256], after.PauseEnd[cycle%256]
		fmt.Fprintf(&requests, "event\tevent=gc.pause\tstart=%d\tduration=%d\tcollection=%d\n",
			end-pause, pause, cycle+1)
	}
	fmt.Fprintf(&requests, "end\tstart=%d\tduration=%d\tallocated=%d\nclose\treports=gc.pause\n",
		start.UnixNano(), duration, after.TotalAlloc-before.TotalAlloc)

	gcm := exec.Command("gcm", "serve")
	gcm.Stdin = strings.NewReader(requests.String())
	replies, err := gcm.Output()
	if err != nil {
		t.Fatal("cannot run gcm: ", err)
	}
	for _, reply := range strings.Split(string(replies), "\n") {
		if why, failed := strings.CutPrefix(reply, "fail\t"); failed {
			t.Fatal(strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`).Replace(why))
		}
	}
}

var receipts []string

func TestReceipts(t *testing.T) {
	withinBudget(t, func() {
		for order := 0; order < 1000; order++ {
			receipts = append(receipts, fmt.Sprint("order ", order))
		}
	}, "alloc.bytes < 1MB", "pause.max < 100ms")
}
