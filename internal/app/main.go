package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/transport/cli"
)

// Main runs the command line, with any further operations beside Bureau's own,
// and returns the exit code.
func Main(more ...*op.Operation) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return Run(ctx, os.Args[1:], cli.System{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}, more...)
}

// Run is [Main] in given surroundings.
func Run(ctx context.Context, args []string, system cli.System, more ...*op.Operation) int {
	config := Defaults()
	// The flags come from the catalogue, so it is needed before they are read.
	early := config
	early.DataDir = cmp.Or(dataDirIn(args), system.Getenv("BUREAU_DATA_DIR"), config.DataDir) // which has an operator's own tools
	declared, err := New(early, more...)
	if err != nil {
		fmt.Fprintln(system.Err, "bureau:", err)
		return 1
	}
	var local *App
	defer func() {
		if local != nil {
			_ = local.Close() // at worst, a read goes uncounted
		}
	}()
	return cli.Program{
		Version: version(), Catalog: declared.Catalog, BaseURL: declared.BaseURL, StoreFlags: config.storeFlags,
		Commands: []cli.Command{serveCommand(&config), backupCommand(&config), restoreCommand(&config), mcpCommand(declared.Catalog), doctorCommand(), typesCommand()},
		HasStore: config.hasStore,
		Local: func() (op.Invoker, error) {
			if local == nil {
				local, err = New(config, more...)
			}
			return local, err
		},
	}.Run(ctx, args, system)
}

// release is set by the linker in a release's build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	if release == "" {
		return "dev"
	}
	return release
}

// hasStore reports whether the settings name a database that is there already.
func (c *Config) hasStore() bool {
	location := c.databaseLocation()
	_, err := os.Stat(location)
	return err == nil || db.New(location).Dialect() != db.SQLite
}

// dataDirIn returns the value of --data-dir among arguments that have not been parsed, or "".
func dataDirIn(args []string) string {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--data-dir="); ok {
			return value
		} else if arg == "--data-dir" && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}
