package db

import (
	"context"
	"database/sql"
	"math"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/bureauhq/bureau/internal/lib/fair"
)

const (
	// slowScan is the duration above which a scan counts as slow.
	slowScan = 20 * time.Millisecond
	// rememberedScans is how many scans' durations are kept.
	rememberedScans = 4096
)

// readers is the pool that serves reads. It shares its connections so that no
// workspace's scans hold up anything but that workspace's other slow scans.
//
// A scan is a query that sorts, groups, counts or searches; see [statement].
// Scans may hold three quarters of the connections, and one workspace's half.
// The rest are for lookups and for queries outside any workspace, such as
// authentication, which therefore never wait behind a scan.
//
// Most scans are quick, because an index serves them. One that was slow in a
// workspace, or is new there, must also wait for one of far fewer places: a
// quarter of the connections, and for one workspace an eighth. By default that
// leaves half of SQLite's cores to everybody else.
type readers struct {
	*statements
	pool             *sql.DB
	scans, slowScans *fair.Turns[string]
	// alike lets few of a workspace's identical slow scans into the line at
	// once, so that its different ones take turns too.
	alike     *fair.Turns[scan]
	durations *lru.Cache[scan, time.Duration]
}

// A scan is a query in one workspace, whose size decides what it costs.
type scan struct{ workspace, text string }

func newReaders(compiled *statements, pool *sql.DB, size int) *readers {
	slowEach := max(1, size/8)
	return &readers{
		statements: compiled,
		pool:       pool,
		scans:      fair.NewTurns[string](size*3/4, size/2),
		slowScans:  fair.NewTurns[string](max(2, size/4), slowEach),
		alike:      fair.NewTurns[scan](math.MaxInt, slowEach),
		durations:  newCache[scan, time.Duration](rememberedScans),
	}
}

func (r *readers) query(ctx context.Context, workspace string, s *statement, args []any, read func(*sql.Rows) error) error {
	run := func(ctx context.Context) error { return r.queryOn(ctx, r.pool, s, args, read) }
	switch {
	case s.scans && workspace != "":
		return r.limit.run(ctx, func(ctx context.Context) error { return r.inTurn(ctx, scan{workspace, s.text}, run) })
	case !s.scans && r.kind == SQLite && s.isBrief(ctx, r.pool, args):
		return runBrief(ctx, run)
	default:
		return r.limit.run(ctx, run)
	}
}

// inTurn runs a scan once its turn has come, and notes how long it took.
func (r *readers) inTurn(ctx context.Context, s scan, run func(context.Context) error) error {
	if last, known := r.durations.Get(s); !known || last > slowScan {
		if err := r.alike.Take(ctx, s); err != nil {
			return err
		}
		defer r.alike.Give(s)
		if err := r.slowScans.Take(ctx, s.workspace); err != nil {
			return err
		}
		defer r.slowScans.Give(s.workspace)
	}
	if err := r.scans.Take(ctx, s.workspace); err != nil {
		return err
	}
	defer r.scans.Give(s.workspace)

	began := time.Now()
	err := run(ctx)
	// Other arguments can make the same query quick, so a slow run is forgotten
	// only by halves. A run that was cut short proves nothing quick.
	if took := time.Since(began); ctx.Err() == nil || took > slowScan {
		last, _ := r.durations.Peek(s)
		r.durations.Add(s, max(took, last/2))
	}
	return err
}

// consume calls read with the result of a query, and closes it.
func consume(rows *sql.Rows, err error, read func(*sql.Rows) error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := read(rows); err != nil {
		return err
	}
	return rows.Close()
}
