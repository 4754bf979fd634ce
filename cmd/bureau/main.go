// Bureau is the back office for apps and AI agents. Run 'bureau --help'.
package main

import (
	"os"

	"github.com/bureauhq/bureau/internal/app"
	_ "github.com/bureauhq/bureau/internal/lib/heap" // for its effect
	"github.com/bureauhq/bureau/internal/sandbox"
)

func main() {
	sandbox.Serve(app.Tools)
	os.Exit(app.Main())
}
