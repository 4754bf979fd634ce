package db

import (
	"context"
	"database/sql"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
)

// maxStatements bounds the cache, since callers' filters make new queries.
// Past it, a query is compiled and prepared for each use.
const maxStatements = 500

// A statement is a query in its database's own spelling.
type statement struct {
	text string
	// isWorkspace says, for each placeholder, whether the handle fills it.
	isWorkspace []bool
	// arity is how many placeholders the caller fills.
	arity    int
	cached   bool
	prepared atomic.Pointer[sql.Stmt]
}

// placeholder matches ? and :workspace, and quoted text so as to pass over it.
var placeholder = regexp.MustCompile(`'[^']*'|\?|:workspace\b`)

func compile(query string, dialect Dialect) *statement {
	s := new(statement)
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
	pool *sql.DB
	kind Dialect

	cache sync.Map // query → *statement
	size  atomic.Int32

	// wanted holds the statements that the writer has run unprepared. Its pool
	// has one connection, so they can be prepared only between transactions.
	wanted map[*statement]bool
}

func (p *statements) dialect() Dialect { return p.kind }

func (p *statements) statement(query string) *statement {
	if s, ok := p.cache.Load(query); ok {
		return s.(*statement)
	}
	s := compile(query, p.kind)
	if s.cached = p.size.Load() < maxStatements; s.cached {
		p.size.Add(1)
		p.cache.Store(query, s)
	}
	return s
}

func (p *statements) query(ctx context.Context, s *statement, args []any) (*sql.Rows, error) {
	if p.kind == SQLite && s.cached && s.prepared.Load() == nil {
		p.prepare(ctx, s)
	}
	if stmt := s.prepared.Load(); stmt != nil { //nolint:sqlclosecheck // closed with the pool
		return stmt.QueryContext(ctx, args...)
	}
	return p.pool.QueryContext(ctx, s.text, args...)
}

// prepare is only an optimisation: a statement that it cannot prepare is run
// as text, which then reports the error.
func (p *statements) prepare(ctx context.Context, s *statement) {
	stmt, err := p.pool.PrepareContext(ctx, s.text) //nolint:sqlclosecheck // closed with the pool
	if err == nil && !s.prepared.CompareAndSwap(nil, stmt) {
		_ = stmt.Close() //nolint:sqlclosecheck // only the loser of a race is closed
	}
}

// preparedIn returns s prepared for use in tx, or nil if it is not prepared.
func (p *statements) preparedIn(ctx context.Context, tx *sql.Tx, s *statement) *sql.Stmt {
	if stmt := s.prepared.Load(); stmt != nil {
		return tx.StmtContext(ctx, stmt)
	}
	if p.wanted != nil && s.cached {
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
