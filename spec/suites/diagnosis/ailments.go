// A service with one known GC ailment. Usage: ailments MODE SECONDS, with GOMEMLIMIT=96MiB.
package main

import (
	"math/rand"
	"os"
	"runtime"
	"strconv"
	"time"
)

var (
	sink []byte
	kept [][]byte
)

func main() {
	mode := os.Args[1]
	seconds, _ := strconv.ParseFloat(os.Args[2], 64)
	cache, updates := make([][]byte, 16_000), 20
	if mode == "small" {
		cache, updates = make([][]byte, 76_000), 400
	}
	began := time.Now()
	for turn := 1; time.Since(began).Seconds() < seconds; turn++ {
		done := time.Since(began).Seconds() / seconds
		// The cache fills during the first quarter, which is growth but no leak.
		filled := min(len(cache), 1+int(4*done*float64(len(cache))))
		for range 200 {
			sink = make([]byte, 1000)
		}
		for range updates {
			cache[rand.Intn(filled)] = make([]byte, 1000)
		}
		for mode == "leak" && float64(len(kept)) < done*45_000 {
			kept = append(kept, make([]byte, 1000))
		}
		if mode == "explicit" && turn%100 == 0 {
			runtime.GC()
		}
		time.Sleep(time.Millisecond)
	}
}
