// Package parallel spreads pieces of work over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do with every number from 0 to n-1, and returns when all calls have.
func Each(n int, do func(i int)) { Up(runtime.GOMAXPROCS(0), n, do) }

// Up is Each with up to so many calls at once, for work that waits.
func Up(atOnce, n int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var wg sync.WaitGroup
	for range min(atOnce, n) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
}
