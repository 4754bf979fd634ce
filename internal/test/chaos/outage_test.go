//go:build linux

package chaos

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/store/blob/blobtest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// wantRetryable makes a call once, which must fail as the contract says it does
// when a disk, a database or a bucket has.
func (f *fleet) wantRetryable(r client.Request) {
	f.t.Helper()
	c := f.client()
	c.RetryFor = -1
	_, err := c.Do(f.t.Context(), r)
	if e := fault.From(err); e == nil || e.Code != fault.InternalError || !e.Retryable || e.RequestID == "" {
		f.t.Errorf("%s: got %v, want a retryable internal_error from the server", r.Operation, err)
	}
}

func upload(content []byte) client.Request {
	return client.Request{Operation: "files.upload", Text: url.Values{"name": {"lost.txt"}}, Body: bytes.NewReader(content)}
}

func (f *fleet) ready() bool {
	response, err := http.Get(f.nodes[0].Load().URL + "/readyz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// endure has the clients meet a fault, which lasts until mend is called. Then
// the same process must serve them again, and have lost and doubled nothing.
func (f *fleet) endure(cause func() (mend func())) {
	l := startLoad(f.t, f, 1)
	l.await(100)
	mend := cause()
	eventually(f.t, "the clients met the fault", func() bool { return l.retries.Load() >= 2*clients || l.broken.Load() })
	mend()
	l.await(100)
	l.stop()
	f.checkExactly(l.acknowledged())
}

// onSmallDisk returns a fleet of one, which keeps everything on a disk of 64 MiB.
func onSmallDisk(t *testing.T) (f *fleet, disk string) {
	disk = t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=64m"); err != nil {
		t.Skipf("needs the right to mount a small file system: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	f = newFleet(t, 1, filepath.Join(disk, "bureau.db"), "", "BUREAU_JOB_LEASE=2s")
	f.hosts[0].DataDir = disk
	return f, disk
}

func TestTheDiskFills(t *testing.T) {
	t.Parallel()
	f, disk := onSmallDisk(t)
	f.start().endure(func() func() {
		ballast, err := os.Create(filepath.Join(disk, "ballast"))
		if err != nil {
			t.Fatal(err)
		}
		// It takes up again whatever room the server frees.
		filling := make(chan struct{})
		fill := func() (err error) {
			for err == nil {
				_, err = ballast.Write(make([]byte, 64<<10))
			}
			return err
		}
		if err := fill(); !errors.Is(err, syscall.ENOSPC) {
			t.Fatal(err)
		}
		go func() {
			defer close(filling)
			for errors.Is(fill(), syscall.ENOSPC) {
				time.Sleep(10 * time.Millisecond)
			}
		}()
		f.wantRetryable(upload(make([]byte, 900<<10)))
		// The database's log has room of its own, until a write needs more.
		eventually(t, "the database met the full disk", func() bool {
			return strings.Contains(f.nodes[0].Load().Log(), "database or disk is full")
		})
		if err := f.client().Call(t.Context(), "contacts.list", nil, nil); err != nil {
			t.Errorf("a read on a full disk: %v", err)
		}
		return func() {
			ballast.Close()
			<-filling
			if err := os.Remove(ballast.Name()); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestPostgreSQLGoesAway(t *testing.T) {
	t.Parallel()
	postgres := dbtest.StartPostgres(t)
	f := newFleet(t, 1, postgres.Location, "", "BUREAU_JOB_LEASE=2s").start()
	f.endure(func() func() {
		postgres.Stop()
		f.wantRetryable(request("contacts.create", `{"name":"lost"}`))
		f.wantRetryable(request("contacts.list", `{}`))
		if f.ready() {
			t.Error("the node is ready without its database")
		}
		return func() {
			postgres.Resume()
			h := f.open()
			eventually(t, "the queue listened for work again", func() bool {
				return count(t, h, `SELECT COUNT(*) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'`) > 0
			})
		}
	})
	if !f.ready() {
		t.Error("the node is not ready again")
	}
}

func TestTheBucketGoesAway(t *testing.T) {
	t.Parallel()
	s3 := blobtest.StartS3(t)
	f := newFleet(t, 1, dbtest.New(t, db.SQLite), s3.Location).start()
	c := f.client()
	file, err := c.Upload(t.Context(), "a.csv", strings.NewReader("n\n1\n"))
	if err != nil {
		t.Fatal(err)
	}
	run := conversion(file.ID, "run")
	run.Await = true

	s3.Stop()
	for _, r := range []client.Request{upload([]byte("lost")), request("files.download", `{"id":%q}`, file.ID), run} {
		f.wantRetryable(r)
	}
	if err := c.Call(t.Context(), "contacts.list", nil, nil); err != nil || !f.ready() {
		t.Errorf("records need no bucket, but: %v, ready: %t", err, f.ready())
	}

	s3.Resume()
	var job made
	if response, err := c.Do(t.Context(), run); err != nil || response.Decode(&job) != nil {
		t.Fatal(err)
	}
	if err := c.Download(t.Context(), file.ID, io.Discard); err != nil {
		t.Error(err)
	}
	f.checkExactly([]write{{kind: "upload", id: file.ID, sha256: file.SHA256}, {kind: "job", id: job.ID, mark: "run", input: file.ID}})
}

func TestAServerStartsOnAFullDiskAndADeletionFreesIt(t *testing.T) {
	t.Parallel()
	f, disk := onSmallDisk(t)
	c, ctx := f.start().client(), t.Context()
	file, err := c.Upload(ctx, "big", bytes.NewReader(make([]byte, 16<<20)))
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "the database had its reserve", func() bool {
		info, err := os.Stat(filepath.Join(disk, "bureau.db.reserve"))
		return err == nil && info.Size() == 4<<20
	})
	if err := f.nodes[0].Load().Stop(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(disk, "ballast"), make([]byte, 64<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}

	f.start().wantRetryable(request("contacts.create", `{"name":"lost"}`))
	c.RetryFor = -1
	if err := errors.Join(c.Call(ctx, "contacts.list", nil, nil), c.Download(ctx, file.ID, io.Discard)); err != nil || !f.ready() {
		t.Errorf("reads on a full disk: %v, ready: %t", err, f.ready())
	}
	for _, r := range []client.Request{request("files.delete", `{"id":%q}`, file.ID), request("contacts.create", `{"name":"Ana"}`), upload([]byte("new"))} {
		if _, err := c.Do(ctx, r); err != nil {
			t.Fatalf("%s: %v\n%s", r.Operation, err, f.nodes[0].Load().Log())
		}
	}
}

func TestAnImportRidesOutARestartOfPostgreSQL(t *testing.T) {
	t.Parallel()
	const rows = 2500
	postgres := dbtest.StartPostgres(t)
	f := newFleet(t, 1, postgres.Location, "", "BUREAU_JOB_LEASE=2s").start()
	table := bytes.NewBufferString("name\n")
	for n := range rows {
		fmt.Fprintf(table, "Person %d\n", n)
	}
	c, h := f.client(), f.open()
	file, err := c.Upload(t.Context(), "people.csv", bytes.NewReader(table.Bytes()))
	if err == nil {
		_, err = c.Do(t.Context(), request("contacts.import", `{"input":%q,"wait_seconds":0}`, file.ID))
	}
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "the import had begun", func() bool { return count(t, h, `SELECT COUNT(*) FROM contacts`) > 0 })
	postgres.Stop()
	eventually(t, "the import met the outage", func() bool { return strings.Contains(f.nodes[0].Load().Log(), "a job was interrupted") })
	postgres.Resume()

	h = f.open()
	eventually(t, "the import ended", func() bool { return count(t, h, `SELECT COUNT(*) FROM jobs WHERE finished_at IS NULL`) == 0 })
	succeeded := count(t, h, `SELECT COUNT(*) FROM jobs WHERE status = 'succeeded'`)
	if all, different := count(t, h, `SELECT COUNT(*) FROM contacts`), count(t, h, `SELECT COUNT(DISTINCT name) FROM contacts`); succeeded != 1 || all != rows || different != rows {
		t.Errorf("%d imports succeeded, with %d contacts of which %d differ\n%s", succeeded, all, different, f.nodes[0].Load().Log())
	}
}
