package job

import (
	"log/slog"
	"runtime"
	"time"

	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/lib/secret"
	"github.com/bureauhq/bureau/internal/queue"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/supervise"
)

// Limits are a queue's settings. Each that is zero takes its default.
type Limits struct {
	// Timeout is the time limit of a served job, and the most that it may ask for.
	Timeout time.Duration
	// OutputTTL is how long a job's outputs last unless they are kept.
	OutputTTL time.Duration
	// Backlog is the most unfinished jobs that a workspace may have.
	Backlog int
	// Lease is how long a worker may be silent before its job is given to another.
	Lease time.Duration
}

// The defaults of [Limits].
const (
	DefaultTimeout   = time.Hour
	DefaultOutputTTL = 7 * 24 * time.Hour
	DefaultBacklog   = 1000
	DefaultLease     = 20 * time.Second
)

// DefaultWorkers is enough for one account's share to use every core.
func DefaultWorkers() int { return max(4, 2*runtime.GOMAXPROCS(0)) }

// Config is what a queue works with.
type Config struct {
	Limits
	DB         *db.DB
	Background *queue.Queue
	Catalogs   handler.Catalogs
	Audit      *audit.Log
	Auth       *auth.Service
	Key        *secret.Key
	Files      *file.Store
	Approvals  *supervise.Service
	Sandbox    sandbox.Sandbox
	Logger     *slog.Logger
}
