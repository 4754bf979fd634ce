//go:build linux

package transfer_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// BenchmarkScale imports contacts with the real program, then reads among them.
// Choose a database and a size: -bench 'Scale/sqlite/^100000$'.
func BenchmarkScale(b *testing.B) {
	for _, dialect := range []db.Dialect{db.SQLite, db.PostgreSQL} {
		b.Run(string(dialect), func(b *testing.B) {
			for _, size := range []int{100_000, 1_000_000} {
				b.Run(strconv.Itoa(size), func(b *testing.B) { benchmarkScale(b, dialect, size) })
			}
		})
	}
}

func benchmarkScale(b *testing.B, dialect db.Dialect, size int) {
	file := writeContacts(b, size)
	apptest.Binary(b)
	var location string
	load := func() *os.ProcessState {
		location = dbtest.New(b, dialect)
		cmd := apptest.NewHost(b, "BUREAU_DATABASE="+location).Command("contacts", "import", file)
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
		return cmd.ProcessState
	}
	b.Run("import", func(b *testing.B) {
		for b.Loop() {
			state := load()
			b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), "cpu-s")
			b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
		}
	})
	if location == "" {
		load()
	}

	c := apptest.StartWith(b, apptest.Config(b, location)).Owner()
	oldest := c.Do("contacts.list", `{"sort":"id","limit":51,"count":true}`)
	if *oldest.Total != int64(size) {
		b.Fatalf("%d of %d contacts were imported", *oldest.Total, size)
	}
	lastPage := c.Do("contacts.list", `{"filter":["id:lte:%s"],"limit":1}`, oldest.Get("50.id")).NextCursor
	rare := c.Do("contacts.list", `{"filter":["email:eq:%s"]}`, rareEmail).Get("0.id")
	for _, read := range []struct{ name, operation, input, path, want string }{
		{"get", "contacts.get", `{"id":"` + rare + `"}`, "id", rare},
		{"last_page", "contacts.list", `{"cursor":"` + lastPage + `"}`, "49.id", oldest.Get("0.id")},
		{"search", "records.search", `{"query":"Quixano"}`, "*.id", rare},
		{"search_full_name", "records.search", `{"query":"Zoë Quixano"}`, "*.id", rare},
	} {
		b.Run(read.name, func(b *testing.B) {
			c.Do(read.operation, read.input).Want(read.path, read.want)
			for b.Loop() {
				c.Do(read.operation, read.input)
			}
		})
	}
}

const rareEmail = "quixano@example.com"

// writeContacts writes an address book in no order. Each first name is shared
// by one contact in 400, and one contact has a last name of her own.
func writeContacts(b *testing.B, size int) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "contacts.csv"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	random := rand.New(rand.NewPCG(1, 2))
	word := func(syllables int) (s string) {
		for range syllables {
			s += string("bdklmnprst"[random.IntN(10)]) + string("ao"[random.IntN(2)])
		}
		return s
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "First Name,Last Name,Email,Phone,Company,Job Title,City,Zip")
	for i := range size {
		first, last := word(2), word(4)
		email := fmt.Sprintf("%s.%s%d@%s.example", first, last, i, word(2))
		if first == "baba" {
			first = "Zoë"
		}
		if i == size/2 {
			first, last, email = "Zoë", "Quixano", rareEmail
		}
		fmt.Fprintf(out, "%s,%s,%s,+1 202 %03d %04d,%s Ltd,Head of %s,%s,%05d\n",
			first, last, email, random.IntN(1000), random.IntN(10_000), word(3), word(1), word(3), random.IntN(100_000))
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}
