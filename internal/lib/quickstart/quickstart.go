// Package quickstart puts off the first garbage collection until the heap has 16 MB. Starting
// allocates a little more than the usual 4 MB, and collecting that is a sixth of a short command's time.
package quickstart

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") == "" {
		runtime.AddCleanup(new([64]byte), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(400))
	}
}
