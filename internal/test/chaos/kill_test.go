//go:build linux

package chaos

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/store/blob/blobtest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// shortRun is how many kills there are unless more are asked for.
const shortRun = 5

// quickLease spares a short test the wait for a lost job. A long one has the default.
func quickLease(t *testing.T) []string {
	if setting(t, "BUREAU_TEST_KILLS", shortRun) > shortRun {
		return nil
	}
	return []string{"BUREAU_JOB_LEASE=2s"}
}

func TestOneNodeIsKilled(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, dbtest.New(t, db.SQLite), "", quickLease(t)...).start()
	survive(t, f, func() {}, "")
}

func TestThreeNodesAreKilledAndPostgreSQLRestarts(t *testing.T) {
	t.Parallel()
	postgres, s3 := dbtest.StartPostgres(t), blobtest.StartS3(t)
	f := newFleet(t, 3, postgres.Location, s3.Location, quickLease(t)...)
	f.hosts[2].Env = append([]string{"BUREAU_WORKERS=0"}, f.hosts[2].Env...)
	survive(t, f.start(), func() {
		postgres.Stop()
		postgres.Resume()
	}, s3.Location)
}

// survive kills nodes under load, and calls disturb after every tenth. Halfway
// it takes a backup, which it later restores on each database: on PostgreSQL,
// with the files in the bucket if there is one.
func survive(t *testing.T, f *fleet, disturb func(), bucket string) {
	kills, seed := setting(t, "BUREAU_TEST_KILLS", shortRun), uint64(setting(t, "BUREAU_TEST_SEED", 1))
	dice, archive := rand.New(rand.NewPCG(seed, clients)), filepath.Join(t.TempDir(), "backup.zip")
	l := startLoad(t, f, seed)
	var backedUp []write
	for kill := range kills {
		l.await(20 + dice.IntN(60))
		time.Sleep(time.Duration(dice.IntN(5000)) * time.Microsecond) // so that it is not always just after an answer
		f.crash(dice.IntN(len(f.nodes)))
		if kill%10 == 0 {
			disturb()
		}
		if kill == kills/2 {
			l.await(clients)
			backedUp = l.acknowledged()
			f.hosts[0].Run("backup", archive)
			t.Logf("the backup began after %d writes, and %d more were made while it ran", len(backedUp), len(l.acknowledged())-len(backedUp))
		}
	}
	l.stop()
	t.Logf("seed %d, %d kills: %d writes acknowledged, after %d retries; %d had been made before their answer was lost",
		seed, kills, len(l.acknowledged()), l.retries.Load(), l.replays.Load())
	f.checkExactly(l.acknowledged())

	for dialect, blobs := range map[db.Dialect]string{db.SQLite: "", db.PostgreSQL: bucket} {
		t.Run("restored on "+string(dialect), func(t *testing.T) {
			restored := newFleet(t, 1, dbtest.New(t, dialect), blobs)
			restored.hosts[0].Run("restore", archive)
			restored.token = f.token
			restored.start().check(backedUp)
		})
	}
}

func TestADeadNodeLeavesNoProcessAndNoScratch(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, dbtest.New(t, db.SQLite), "", "BUREAU_JOB_LEASE=2s").start()
	c := f.client()
	file, err := c.Upload(t.Context(), "zeros", strings.NewReader(strings.Repeat("0", 32<<20)))
	if err != nil {
		t.Fatal(err)
	}
	// Hashing 32 GB takes far longer than the test does.
	endless := request("checksum.compute", `{"input":[%s%q],"algorithm":"sha512","wait_seconds":0}`, strings.Repeat(`"`+file.ID+`",`, 999), file.ID)
	if _, err := c.Do(t.Context(), endless); err != nil {
		t.Fatal(err)
	}
	child, h := f.awaitChild(), f.open()
	eventually(t, "the job made progress", func() bool { return count(t, h, `SELECT COUNT(*) FROM jobs WHERE progress > 0`) == 1 })
	folders, _ := filepath.Glob(filepath.Join(f.hosts[0].DataDir, "scratch", "*"))
	if len(folders) == 0 {
		t.Fatal("the job has no scratch folder")
	}
	f.nodes[0].Load().Kill()
	eventually(t, "the child ended", func() bool { return ended(child) })

	f.start()
	eventually(t, "the scratch folders were swept", func() bool {
		return !slices.ContainsFunc(folders, func(folder string) bool { _, err := os.Stat(folder); return err == nil })
	})
	child = f.awaitChild()
	if err := f.nodes[0].Load().Stop(); err != nil || !ended(child) {
		t.Errorf("after SIGTERM: %v, and the child has ended: %t", err, ended(child))
	}
	if count(t, h, `SELECT COUNT(*) FROM jobs WHERE status = 'queued' AND lease_until IS NULL AND losses = 1`) != 1 {
		t.Error("the job was not lost once and then handed back")
	}
}

// awaitChild returns the id of a process that the first node has started.
func (f *fleet) awaitChild() (pid string) {
	eventually(f.t, "the job began", func() bool {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", f.nodes[0].Load().Process.Pid))
		return slices.ContainsFunc(lists, func(list string) bool {
			children, _ := os.ReadFile(list)
			pid, _, _ = strings.Cut(string(children), " ")
			return pid != ""
		})
	})
	return pid
}

func ended(pid string) bool {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	return err != nil || strings.Contains(string(status), "zombie")
}
