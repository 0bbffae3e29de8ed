package run

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// inParallel does tasks 0 to n−1 on some threads, numbered from 0. It begins no
// more once one fails, and returns the error of the earliest that did.
func inParallel(n, threads int, do func(thread, task int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	var failed atomic.Bool
	var group sync.WaitGroup
	for thread := range min(n, threads) {
		group.Go(func() {
			for !failed.Load() {
				task := int(next.Add(1)) - 1
				if task >= n {
					return
				}
				if errs[task] = do(thread, task); errs[task] != nil {
					failed.Store(true)
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}
