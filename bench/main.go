// Bench measures Bureau beside PocketBase and beside the bare engines, in one
// run on one machine. It alternates between the contenders, checks every answer,
// and prints Markdown tables. It runs on Linux.
//
//	go run ./bench -pocketbase PATH -photo PATH
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A bench is one run's settings, and its scratch folder.
type bench struct {
	bureau, pocketbase, postgres, photo string

	contacts, deals, connections, rounds int
	duration                             time.Duration
	match                                string

	dir string
}

func main() {
	log.SetFlags(0)
	b := new(bench)
	flag.StringVar(&b.bureau, "bureau", "", "the `PATH` of a Bureau binary; by default one is built from this checkout")
	flag.StringVar(&b.pocketbase, "pocketbase", "", "the `PATH` of a PocketBase binary to compare with")
	flag.StringVar(&b.postgres, "postgres", "", "the `URL` of an empty PostgreSQL database, to measure Bureau on that too")
	flag.StringVar(&b.photo, "photo", "", "the `PATH` of a 12-megapixel JPEG; without it no image is measured")
	flag.IntVar(&b.contacts, "contacts", 100_000, "how many contacts are stored beforehand")
	flag.IntVar(&b.deals, "deals", 19_000, "how many deals the company has that an abuser merges")
	flag.IntVar(&b.connections, "connections", 32, "how many requests are in flight")
	flag.IntVar(&b.rounds, "rounds", 5, "how many turns each contender has")
	flag.DurationVar(&b.duration, "duration", 2*time.Second, "the length of a turn under load")
	flag.StringVar(&b.match, "match", "", "measure only the work whose name has this `TEXT`")
	parts := flag.String("parts", "servers,commands", "what to measure: servers and commands, or else abuse, which needs the database to itself")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, strings.Split(*parts, ","))
	if stop(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) run(ctx context.Context, parts []string) (err error) {
	if b.dir, err = os.MkdirTemp("", "bureau-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if b.bureau == "" {
		b.bureau = b.path("bureau")
		if _, err := output(ctx, []string{"CGO_ENABLED=0"}, "go", "build", "-tags", "nodynamic", "-o", b.bureau, "github.com/bureauhq/bureau/cmd/bureau"); err != nil {
			return err
		}
	}
	if slices.Contains(parts, "abuse") {
		if err := b.measureFairness(ctx); err != nil {
			return err
		}
	}
	if slices.Contains(parts, "servers") {
		if err := b.measureServers(ctx); err != nil {
			return err
		}
	}
	if slices.Contains(parts, "commands") {
		return b.measureCommands(ctx)
	}
	return nil
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) wants(work string) bool {
	return strings.Contains(strings.ToLower(work), strings.ToLower(b.match))
}

// row prints one row of a table.
func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// heading begins a table.
func heading(cells ...string) {
	fmt.Println()
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// quantile returns the value that the given share of values do not exceed.
func quantile[T float64 | time.Duration](values []T, share float64) T {
	slices.Sort(values)
	return values[int(share*float64(len(values)-1)+0.5)]
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
