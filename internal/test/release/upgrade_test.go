//go:build linux

package release

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
)

// maxMemory is the most that a process may hold while it upgrades a store of any size.
const maxMemory = 160 << 20

// heavyMigrations are those whose work grows with the records: the feed, the new
// columns, and the new indexes.
var heavyMigrations = []int{24, 27, 28}

// TestALargeStoreIsUpgradedThroughKills takes the first release's store, with
// BUREAU_TEST_RECORDS more records, through an upgrade that is killed again and again.
func TestALargeStoreIsUpgradedThroughKills(t *testing.T) {
	t.Parallel()
	records, err := strconv.ParseInt(cmp.Or(os.Getenv("BUREAU_TEST_RECORDS"), "5000"), 10, 64)
	if err != nil || records < 5000 {
		t.Fatal("BUREAU_TEST_RECORDS must be a number, and at least 5000")
	}
	for _, dialect := range dialects {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			u := newUpgrade(t, dialect)
			u.with(func(store *db.DB) { u.originals = multiply(t, store, records) })
			u.note("made %d records", records)
			for _, version := range heavyMigrations {
				u.killInMigration(version)
			}
			u.killWhileIndexing()

			node := u.serve()
			u.with(func(store *db.DB) {
				u.await("the search index is complete", func() bool {
					return u.count(store, `rewrites`) == 0 && u.count(store, `texts WHERE id LIKE '%/%'`) == u.count(store, `ticket_messages`)
				})
			})
			u.checkMemory(node.Process, "finished indexing")
			for _, o := range u.originals {
				u.checkCopies(o)
			}
			u.checkFeedAndWrites()
			u.note("checked every record")
			must(t, node.Stop())
		})
	}
}

// An upgrade is one store on its way from the first release to this checkout.
type upgrade struct {
	*testing.T
	host      *apptest.Host
	database  string
	client    *client.Client
	originals []original
	// noted is when the last step ended.
	noted time.Time
}

func newUpgrade(t *testing.T, dialect db.Dialect) *upgrade {
	apptest.Binary(t)
	host := apptest.NewHost(t)
	then := unpack(t, filepath.Join("testdata", "v1.0", string(dialect)+".zip"), host.DataDir)
	database := filepath.Join(host.DataDir, "bureau.db")
	if dialect == db.PostgreSQL {
		database = loadDump(t, filepath.Join(host.DataDir, dumpName))
	}
	host.Env = []string{"BUREAU_DATABASE=" + database, "BUREAU_RATE_LIMIT=0", "BUREAU_CHANGE_TTL=" + century.String(), "BUREAU_REQUEST_TTL=" + century.String()}
	u := &upgrade{T: t, host: host, database: database, client: &client.Client{Token: then.Token, RetryFor: -1}, noted: time.Now()}
	// The release's webhook named a port that may be anyone's by now.
	u.with(func(store *db.DB) { execute(t, store, `DELETE FROM webhook_deliveries`, `DELETE FROM webhooks`) })
	return u
}

// with opens the store for fn alone, so that after a kill SQLite must recover by itself.
func (u *upgrade) with(fn func(*db.DB)) {
	store := db.New(u.database)
	must(u.T, store.OpenAt(u.Context(), 0)) // which migrates nothing
	defer store.Close()
	fn(store)
}

func (u *upgrade) count(store *db.DB, rows string) (n int) {
	u.Helper()
	must(u.T, store.Global().Row(db.WithoutTimeout(u.Context()), `SELECT count(*) FROM `+rows).Scan(&n))
	return n
}

// note logs a step with the time that it took.
func (u *upgrade) note(format string, args ...any) {
	u.Helper()
	u.Logf("%6.1f s: %s", time.Since(u.noted).Seconds(), fmt.Sprintf(format, args...))
	u.noted = time.Now()
}

// await polls, ever more slowly, for far longer than a store of this size should need.
func (u *upgrade) await(what string, holds func() bool) {
	u.Helper()
	patience := 3*time.Minute + time.Duration(u.originals[0].copies)*10*time.Millisecond
	for began := time.Now(); !holds(); time.Sleep(20*time.Millisecond + time.Since(began)/20) {
		if time.Since(began) > patience {
			u.Fatalf("waited in vain until %s", what)
		}
	}
}

// stall makes a change to a table hang, with all that its transaction has done
// uncommitted, until release is called. So no kill can come too late.
func (u *upgrade) stall(change, condition string) (release func()) {
	trigger := `CREATE TRIGGER stall AFTER ` + change + ` FOR EACH ROW WHEN (` + condition + `) `
	u.with(func(store *db.DB) {
		if store.Dialect() == db.SQLite {
			execute(u.T, store, trigger+`BEGIN SELECT count(*) FROM (WITH RECURSIVE endless (n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT n FROM endless); END`)
		} else {
			// A migration must notice by itself that its process is gone. Others do when they send a notice.
			execute(u.T, store, `CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN LOOP
					IF TG_TABLE_NAME <> 'migrations' THEN RAISE NOTICE 'stalled'; END IF;
					PERFORM pg_sleep(0.1);
				END LOOP; END $$`, trigger+`EXECUTE FUNCTION stall()`)
		}
	})
	return func() {
		u.with(func(store *db.DB) {
			execute(u.T, store, store.Dialect().Pick(`DROP TRIGGER stall`, `DROP FUNCTION stall CASCADE`))
		})
	}
}

// killInMigration starts a server, and kills it once its log says that it has been at a migration for a while.
func (u *upgrade) killInMigration(version int) {
	release := u.stall(`INSERT ON migrations`, fmt.Sprint(`NEW.version_id = `, version))
	cmd := u.host.Command("serve", "--listen", "127.0.0.1:0")
	log, err := cmd.StderrPipe()
	must(u.T, err)
	must(u.T, cmd.Start())
	kill := func() { _ = cmd.Process.Kill() } // it may have ended already
	defer kill()
	defer time.AfterFunc(time.Hour, kill).Stop()
	working := regexp.MustCompile(fmt.Sprintf(`still upgrading.*migration\W+%d\b`, version))
	for lines, said := bufio.NewScanner(log), ""; !working.MatchString(lines.Text()); said += lines.Text() + "\n" {
		if !lines.Scan() {
			u.Fatalf("the server ended before migration %d:\n%s", version, said)
		}
	}
	u.checkMemory(cmd.Process, fmt.Sprint("killed in migration ", version))
	kill()
	_ = cmd.Wait() // it was killed
	release()
	u.with(func(store *db.DB) {
		if before, since := u.count(store, fmt.Sprint(`migrations WHERE version_id = `, version-1)), u.count(store, fmt.Sprint(`migrations WHERE version_id >= `, version)); before != 1 || since != 0 {
			u.Fatalf("a kill in migration %d did not leave the store just before that", version)
		}
	})
}

// killWhileIndexing lets a server finish the migrations, and kills it when it has
// renewed a part of the search index. The records can be used meanwhile.
func (u *upgrade) killWhileIndexing() {
	release := u.stall(`UPDATE ON rewrites`, `OLD.work LIKE '%"after"%'`)
	node := u.serve()
	u.checkMemory(node.Process, "finished migrating")
	if found := u.call("contacts.list", `{"query":"n%d"}`, u.originals[0].first); found.Get("0.id").Str != u.originals[0].id(0) {
		u.Errorf("before the indexing has ended, a search finds %s", found)
	}
	u.with(func(store *db.DB) {
		u.await("the indexing has begun", func() bool { return u.count(store, `rewrites WHERE work LIKE '%"after"%'`) == 1 })
	})
	u.checkMemory(node.Process, "killed while indexing")
	node.Kill()
	release()
}

func (u *upgrade) serve() *apptest.Node {
	node := u.host.Serve()
	u.client.Server = node.URL
	return node
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// checkMemory notes a step, and checks the most memory that a process has held so far.
func (u *upgrade) checkMemory(p *os.Process, step string) {
	u.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
	must(u.T, err)
	match := peakMemory.FindSubmatch(status)
	if match == nil {
		u.Fatalf("%s: the server has ended", step)
	}
	kilobytes, _ := strconv.Atoi(string(match[1])) // it is digits
	if u.note("%s, with at most %d MiB", step, kilobytes>>10); kilobytes<<10 > maxMemory {
		u.Errorf("that is over %d MiB", maxMemory>>20)
	}
}

func (u *upgrade) do(operation, format string, args ...any) *client.Response {
	u.Helper()
	response, err := u.client.Do(u.Context(), client.Request{Operation: operation, Args: jsonf(format, args...)})
	if err != nil {
		u.Fatalf("%s: %v", operation, err)
	}
	return response
}

func (u *upgrade) call(operation, format string, args ...any) gjson.Result {
	u.Helper()
	return gjson.ParseBytes(u.do(operation, format, args...).Data)
}

// checkCopies finds every copy by a search, with all that the release would show of it.
func (u *upgrade) checkCopies(o original) {
	export := u.do(o.kind+".export", `{"format":"jsonl","query":%q,"sort":"id"}`, sharedWord).Stream
	defer export.Close()
	var first string
	var n int64
	lines := bufio.NewScanner(export)
	for lines.Scan() {
		line, serial := lines.Text(), strconv.FormatInt(o.first+n, 10)
		if gjson.Get(line, "id").Str != o.id(n) {
			continue // the release's own, or one that follows a missing copy
		}
		if n++; n == 1 {
			want := strings.NewReplacer(o.replacements(serial)...).Replace(o.state.Raw)
			if lost := missing(o.kind, gjson.Parse(line), gjson.Parse(want)); lost != "" {
				u.Error(lost)
			}
			first = strings.ReplaceAll(line, serial, "")
		} else if strings.ReplaceAll(line, serial, "") != first {
			u.Fatalf("%s differs from the first copy, %s", line, first)
		}
	}
	if must(u.T, lines.Err()); n != o.copies {
		u.Fatalf("%s is not found; there are %d %s", o.id(n), o.copies, o.kind)
	}
	for _, n := range []int64{0, o.copies / 2, o.copies - 1} {
		if found := u.call(o.kind+".list", `{"query":"n%d"}`, o.first+n).Get("#.id").Raw; found != `["`+o.id(n)+`"]` {
			u.Errorf("a search for the number of %s finds %s", o.id(n), found)
		}
	}
}

// checkFeedAndWrites reads the making of each copy in the feed, and then what new writes add to that.
func (u *upgrade) checkFeedAndWrites() {
	seen, cursor := make([]int64, len(u.originals)), ""
	readOn := func() []gjson.Result {
		page := u.do("changes.list", `{"limit":1000,"cursor":%q}`, cursor)
		cursor = page.NextCursor
		return gjson.ParseBytes(page.Data).Array()
	}
	for changes := readOn(); len(changes) > 0; changes = readOn() {
		for _, change := range changes {
			for i, o := range u.originals {
				if change.Get("kind").Str != o.kind || !strings.HasPrefix(change.Get("id").Str, o.id(0)[:len(o.id(0))-serialDigits/2]) {
					continue
				}
				if change.Get("id").Str != o.id(seen[i]) || change.Get("action").Str != "created" || change.Get("version").Int() != 1 {
					u.Fatalf("the feed has %s in place of the making of %s", change, o.id(seen[i]))
				}
				seen[i]++
			}
		}
	}
	for i, o := range u.originals {
		if seen[i] != o.copies {
			u.Errorf("the feed has %d of %d %s", seen[i], o.copies, o.kind)
		}
	}

	contacts := u.originals[0]
	old := contacts.id(contacts.copies - 1)
	// Only the renewed index knows that this is the other's name, since the release's had no such terms.
	made := u.call("contacts.create", `{"name":"n%d %s"}`, contacts.first+contacts.copies-1, contacts.state.Get("name").Str).Get("id").Str
	if group := u.call("contacts.duplicates", byID, made).Get("0.ids").Raw; group != fmt.Sprintf("[%q,%q]", old, made) {
		u.Errorf("the duplicates of a new contact are %s, want it and %s", group, old)
	}
	merge := u.do("contacts.merge", `{"id":%q,"duplicate_id":%q}`, made, old)
	if status := u.call("requests.undo", `{"id":%q,"wait_seconds":300}`, merge.RequestID).Get("status").Str; status != "succeeded" {
		u.Errorf("the undo of a merge is %s", status)
	}
	var news []string
	for _, change := range readOn() {
		news = append(news, change.Get("id").Str+" "+change.Get("action").Str)
	}
	if got, want := strings.Join(news, ", "), fmt.Sprintf("%s created, %s merged, %[1]s updated, %[1]s updated, %[2]s restored", made, old); got != want {
		u.Errorf("the feed goes on with %s, want %s", got, want)
	}
}
