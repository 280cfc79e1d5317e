// Holds 40 MB, collects N times, 20 ms apart, and prints its own count.
package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"
)

func main() {
	fmt.Fprintln(os.Stderr, "started")
	held := bytes.Repeat([]byte{1}, 40e6)
	for n, _ := strconv.Atoi(os.Args[1]); n > 0; n-- {
		runtime.GC()
		time.Sleep(20 * time.Millisecond)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Println("collections", stats.NumGC)
	runtime.KeepAlive(held)
}
