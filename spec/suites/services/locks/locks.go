// Three goroutines wait for a mutex that rebalance holds for 200 ms. Usage: locks TRACE
package main

import (
	"os"
	"runtime"
	"runtime/trace"
	"sync"
	"time"
)

var inventory sync.Mutex

func rebalance(holding chan bool) {
	inventory.Lock()
	holding <- true
	time.Sleep(200 * time.Millisecond)
	inventory.Unlock()
}

func main() {
	file, err := os.Create(os.Args[1])
	if err != nil || trace.Start(file) != nil {
		os.Exit(1)
	}
	defer trace.Stop()
	holding := make(chan bool)
	go rebalance(holding)
	<-holding
	var buyers sync.WaitGroup
	for i := 0; i < 3; i++ {
		buyers.Add(1)
		go func() {
			defer buyers.Done()
			inventory.Lock()
			defer inventory.Unlock()
		}()
		time.Sleep(20 * time.Millisecond)
	}
	buyers.Wait()
	runtime.ReadMemStats(new(runtime.MemStats))
}
