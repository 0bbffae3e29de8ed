package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets a large heap grow by as little as 5% between collections, where Go's default is 100%. Such a heap
// is mostly numbers, which are not scanned, so collecting it costs little. A small one keeps the default, since a
// tall fit would otherwise take a quarter longer. It runs again after each collection.
func paceCollector() {
	const leastPercent, defaultPercent, room = 5, 100, 32 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastPercent, int(defaultPercent*room/max(room, live[0].Value.Uint64()))))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
