package contract

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/app"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/sandbox"
)

// asProgram is the variable that makes the test binary run Bureau's command
// line, with one operation more than the real program has.
const asProgram = "BUREAU_TEST_PROGRAM"

func TestMain(m *testing.M) {
	sandbox.Serve(app.Tools)
	if os.Getenv(asProgram) != "" {
		os.Exit(app.Main(bug()))
	}
	m.Run()
}

// private stands for whatever a failure must keep from its caller.
const private = "the private cause"

// bug returns an operation that panics when it has changed something.
func bug() *op.Operation {
	return handler.Mutation(op.Spec{ID: "bugs.create", Route: "POST /v1/bugs", Summary: "Panic.", Example: `{}`},
		func(ctx context.Context, tx *handler.Tx, _ struct{}) (struct{}, error) {
			if err := tx.DB.Exec(ctx, `UPDATE contacts SET name = 'Damaged' WHERE workspace_id = :workspace`); err != nil {
				return struct{}{}, err
			}
			panic(private)
		})
}

// program returns a run of the command line that has not been started.
func program(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "BUREAU_") && !strings.HasPrefix(v, "BUREAU_ENGINE_")
	}), asProgram+"=1")
	return cmd
}

func catalog(t *testing.T) *op.Catalog {
	a, err := app.New(app.Defaults())
	must(t, err)
	return a.Catalog
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
