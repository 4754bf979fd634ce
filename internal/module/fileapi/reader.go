package fileapi

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/store/db"
)

const (
	// maxReadings bounds the files of one workspace that wait or are being read on a node.
	maxReadings = 100
	// failureTTL is how long a failure waits for the caller who had given up waiting.
	failureTTL = 5 * time.Minute
	retryPause = 5 * time.Second
)

// A Reader finds the text of stored files, in the sandbox, and keeps it.
//
// A reading is no job: it only fills a cache, so it needs no right to run tools,
// and one that a crash loses begins again when it is next asked for. It outlasts
// the request that began it, and is shared by all who ask meanwhile.
type Reader struct {
	sandbox sandbox.Sandbox
	tool    *op.Operation
	timeout time.Duration
	// cores holds a token for each reading that runs.
	cores chan struct{}

	lifetime context.Context
	end      context.CancelFunc
	running  sync.WaitGroup

	mu       sync.Mutex
	readings map[task]*reading
	queues   map[string]*workspaceQueue
}

// A task names a reading.
type task struct{ workspace, id, language string }

type reading struct {
	done chan struct{}
	err  error
}

// A workspaceQueue holds one workspace's readings, so that they take at most half of the cores.
type workspaceQueue struct {
	length int
	slots  chan struct{}
}

// NewReader returns a reader that runs the tool, which is document.read, for at most
// the timeout on each file.
func NewReader(box sandbox.Sandbox, tool *op.Operation, timeout time.Duration) *Reader {
	reader := &Reader{
		sandbox: box, tool: tool, timeout: timeout, cores: make(chan struct{}, 2*max(2, runtime.GOMAXPROCS(0)/2)),
		readings: map[task]*reading{}, queues: map[string]*workspaceQueue{},
	}
	reader.lifetime, reader.end = context.WithCancel(context.Background())
	return reader
}

// Close stops the readings, and waits for them.
func (reader *Reader) Close() {
	reader.end()
	reader.running.Wait()
}

// wait returns once the file's text is kept, or the deadline has passed.
func (reader *Reader) wait(ctx context.Context, store *file.Store, t task, deadline <-chan time.Time) error {
	current, err := reader.join(store, t)
	if err != nil {
		return err
	}
	select {
	case <-current.done:
		reader.forget(t, current)
		return current.err
	case <-deadline:
		return fault.RetryAfter(fault.Unavailable, retryPause, "The file is still being read.").
			WithRemediation("Send the same call again: the reading goes on meanwhile.")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// join returns a task's reading, and begins it if need be.
func (reader *Reader) join(store *file.Store, t task) (*reading, error) {
	reader.mu.Lock()
	defer reader.mu.Unlock()
	if current := reader.readings[t]; current != nil {
		return current, nil
	}
	queue := cmp.Or(reader.queues[t.workspace], &workspaceQueue{slots: make(chan struct{}, cap(reader.cores)/2)})
	if queue.length == maxReadings {
		return nil, fault.RetryAfter(fault.RateLimited, retryPause, "This workspace has %d files waiting to be read, which is its limit.", maxReadings)
	}
	current := &reading{done: make(chan struct{})}
	queue.length++
	reader.readings[t], reader.queues[t.workspace] = current, queue
	reader.running.Go(func() {
		queue.slots <- struct{}{}
		reader.cores <- struct{}{}
		current.err = reader.extract(reader.lifetime, store, t)
		<-reader.cores
		<-queue.slots
		reader.mu.Lock()
		queue.length--
		reader.mu.Unlock()
		if current.err == nil {
			reader.forget(t, current)
		} else {
			time.AfterFunc(failureTTL, func() { reader.forget(t, current) })
		}
		close(current.done)
	})
	return current, nil
}

func (reader *Reader) forget(t task, ended *reading) {
	reader.mu.Lock()
	defer reader.mu.Unlock()
	if reader.readings[t] == ended {
		delete(reader.readings, t)
	}
}

func (reader *Reader) extract(ctx context.Context, store *file.Store, t task) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fault.Recovered(value)
		}
	}()
	f, err := file.Load(ctx, store.DB.Read(t.workspace), t.id)
	if err != nil {
		return err
	}
	dir, remove, err := reader.sandbox.Folder()
	if err != nil {
		return err
	}
	defer remove()
	out := filepath.Join(dir, "out")
	if err := os.Mkdir(out, 0o700); err != nil {
		return err
	}
	how := file.Reading{Language: cmp.Or(t.language, "eng")}
	result, err := reader.sandbox.Run(ctx, sandbox.Request{
		Operation: reader.tool, Out: out, Timeout: reader.timeout,
		Args: schema.Args{"input": schema.Marshal([]string{f.ID}), "language": schema.Marshal(how.Language)},
		Locate: func(_, _ string) (string, string, error) {
			path, err := store.Path(ctx, f, dir)
			return f.Name, path, err
		},
	})
	if e := fault.From(err); e != nil {
		if e.Param == "input" {
			e.Param = "id"
		}
		return e
	}
	how.OCR, how.Warnings = gjson.GetBytes(result.Info, "files.0.ocr").Bool(), result.Warnings
	return store.DB.Write(ctx, t.workspace, func(tx *db.Tx) error { return file.SaveText(ctx, tx, f.ID, result.Text, how) })
}
