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

// An executor runs statements as text: a pool, a connection or a transaction.
type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A preparer is SQLite's pool of readers, or its writer's connection.
type preparer interface {
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// statements is a cache of compiled queries.
type statements struct {
	kind  Dialect
	limit timeLimit
	cache *lru.Cache[string, *statement]
	// preparer is nil where statements are run as text, which pgx prepares by itself.
	preparer preparer
}

func newStatements(kind Dialect, on preparer, limit timeLimit) *statements {
	return &statements{kind: kind, preparer: on, limit: limit, cache: newCache[string, *statement](maxStatements)}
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

// queryOn runs a query and calls read with its result.
func (p *statements) queryOn(ctx context.Context, on executor, s *statement, args []any, read func(*sql.Rows) error) error {
	defer runtime.KeepAlive(s)
	if stmt := p.prepared(ctx, s); stmt != nil { //nolint:sqlclosecheck // see prepared
		rows, err := stmt.QueryContext(ctx, args...)
		return consume(rows, err, read)
	}
	rows, err := on.QueryContext(ctx, s.text, args...)
	return consume(rows, err, read)
}

func (p *statements) execOn(ctx context.Context, on executor, s *statement, args []any) (sql.Result, error) {
	defer runtime.KeepAlive(s)
	if stmt := p.prepared(ctx, s); stmt != nil { //nolint:sqlclosecheck // see prepared
		return stmt.ExecContext(ctx, args...)
	}
	return on.ExecContext(ctx, s.text, args...)
}

// prepared returns s prepared, or nil if it must be run as text, which then reports any
// error. What it prepares is closed once s has left the cache and its last user has finished.
func (p *statements) prepared(ctx context.Context, s *statement) *sql.Stmt {
	if stmt := s.prepared.Load(); stmt != nil || p.preparer == nil {
		return stmt
	}
	stmt, err := p.preparer.PrepareContext(ctx, s.text) //nolint:sqlclosecheck // the cleanup closes it
	if err != nil {
		return nil
	}
	s.prepared.Store(stmt)
	runtime.AddCleanup(s, func(stmt *sql.Stmt) { go stmt.Close() }, stmt) //nolint:errcheck // it waits for the connection, and nobody for it
	return stmt
}
