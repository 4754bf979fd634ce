// Package heap keeps the garbage collector from running until the heap has about 20 MB.
// Bureau holds only a few megabytes, so by default it would collect once while a short
// command starts, and dozens of times a second under load.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	floor = 20 << 20
	// smallest is the runtime's own floor at its usual percentage, and grows with that.
	smallest, usualPercent = 4 << 20, 100
)

func init() {
	if os.Getenv("GOGC") == "" {
		tune(struct{}{})
	}
}

// tune sets the goal of the next collection, and runs again after that.
func tune(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	held := max(int(live[0].Value.Uint64()), smallest) //nolint:gosec // no heap is that large
	debug.SetGCPercent(max(usualPercent, (floor-held)*usualPercent/held))
	runtime.AddCleanup(new([64]byte), tune, struct{}{})
}
