package db

import (
	"context"
	"database/sql"
	"regexp"
	"runtime"
	"strconv"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
)

// maxStatements bounds the cache, since callers' filters make new queries. The
// one that has gone unused for longest makes room.
const maxStatements = 500

// A statement is a query in its database's own spelling.
type statement struct {
	text string
	// isWorkspace says, for each placeholder, whether the handle fills it.
	isWorkspace []bool
	// arity is how many placeholders the caller fills.
	arity int
	// selects is set for a statement that changes nothing, and scans for one
	// whose wording shows that it may read many rows.
	selects, scans bool

	plan     atomic.Int32
	prepared atomic.Pointer[sql.Stmt]
}

var (
	// placeholder matches ? and :workspace, and quoted text so as to pass over it.
	placeholder = regexp.MustCompile(`'[^']*'|\?|:workspace\b`)
	selecting   = regexp.MustCompile(`(?i)^\s*SELECT\b`)
	scanning    = regexp.MustCompile(`(?i)\b(ORDER\s+BY|GROUP\s+BY|DISTINCT|RECURSIVE|I?LIKE|MATCH)\b|\b(COUNT|SUM|AVG|MIN|MAX)\s*\(|@@`)
)

func compile(query string, dialect Dialect) *statement {
	s := &statement{selects: selecting.MatchString(query), scans: scanning.MatchString(query)}
	s.text = placeholder.ReplaceAllStringFunc(query, func(match string) string {
		if match[0] == '\'' {
			return match
		}
		s.isWorkspace = append(s.isWorkspace, match != "?")
		if match == "?" {
			s.arity++
		}
		if dialect == SQLite {
			return "?"
		}
		return "$" + strconv.Itoa(len(s.isWorkspace))
	})
	return s
}

// statements is a pool with its cache of compiled queries. On SQLite they are
// also prepared here; pgx does that by itself.
type statements struct {
	pool  *sql.DB
	kind  Dialect
	limit timeLimit
	cache *lru.Cache[string, *statement]

	// wanted holds the statements that the writer has run unprepared. Its pool
	// has one connection, so they can be prepared only between transactions.
	wanted map[*statement]bool
}

func newStatements(kind Dialect, pool *sql.DB, limit timeLimit) *statements {
	return &statements{kind: kind, pool: pool, limit: limit, cache: newCache[string, *statement](maxStatements)}
}

func newCache[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, err := lru.New[K, V](size)
	if err != nil {
		panic(err) // only a size below 1 is refused
	}
	return cache
}

func (p *statements) dialect() Dialect { return p.kind }

func (p *statements) statement(query string) *statement {
	s, ok := p.cache.Get(query)
	if !ok {
		s = compile(query, p.kind)
		p.cache.Add(query, s)
	}
	return s
}

// rows starts a query on any of the pool's connections.
func (p *statements) rows(ctx context.Context, s *statement, args []any) (*sql.Rows, error) {
	defer runtime.KeepAlive(s)
	if p.kind == SQLite && s.prepared.Load() == nil {
		p.prepare(ctx, s)
	}
	if stmt := s.prepared.Load(); stmt != nil { //nolint:sqlclosecheck // see prepare
		return stmt.QueryContext(ctx, args...) //nolint:sqlclosecheck // the caller closes them
	}
	return p.pool.QueryContext(ctx, s.text, args...) //nolint:sqlclosecheck // likewise
}

// prepare is only an optimisation: a statement that it cannot prepare is run
// as text, which then reports the error. What it prepares is closed once the
// statement has left the cache and its last user has finished.
func (p *statements) prepare(ctx context.Context, s *statement) {
	stmt, err := p.pool.PrepareContext(ctx, s.text) //nolint:sqlclosecheck // the cleanup closes it
	if err == nil {
		s.prepared.Store(stmt)
		runtime.AddCleanup(s, func(stmt *sql.Stmt) { _ = stmt.Close() }, stmt)
	}
}

// preparedIn returns s prepared for use in tx, or nil if it is not prepared.
func (p *statements) preparedIn(ctx context.Context, tx *sql.Tx, s *statement) *sql.Stmt {
	defer runtime.KeepAlive(s)
	if stmt := s.prepared.Load(); stmt != nil {
		return tx.StmtContext(ctx, stmt)
	}
	if p.wanted != nil && len(p.wanted) < maxStatements {
		p.wanted[s] = true
	}
	return nil
}

func (p *statements) prepareWanted(ctx context.Context) {
	for s := range p.wanted {
		p.prepare(ctx, s)
	}
	clear(p.wanted)
}
