package apptest

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/internal/module/mail/mailtest"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

// EachOwner is [Each] for a test that needs only an owner's client.
func EachOwner(t *testing.T, test func(t *testing.T, c Client)) {
	t.Helper()
	Each(t, func(t *testing.T, s *Server) { test(t, s.Owner()) })
}

// All follows a list's cursors, and joins what [Reply.Get] finds at the path on
// each page. The members are those of the input, without its braces.
func (c Client) All(path, operation, members string) string {
	c.Server.t.Helper()
	page := c.Do(operation, `{%s}`, members)
	found := []string{page.Get(path)}
	for page.NextCursor != "" {
		page = c.Do(operation, `{%s,"cursor":%q}`, members, page.NextCursor)
		found = append(found, page.Get(path))
	}
	return strings.Join(found, "|")
}

// Attach uploads a file that holds its own name, and attaches it to the records.
func (c Client) Attach(name string, records ...string) {
	c.Server.t.Helper()
	id := c.Upload(name, strings.NewReader(name))
	for _, record := range records {
		c.Do("files.attach", `{"id":%q,"record_id":%q}`, id, record)
	}
}

// Import imports CSV text as records of a kind, and returns the finished job.
// Each option is a further member of the input: `"dry_run":true`.
func (c Client) Import(kind, csv string, options ...string) Reply {
	c.Server.t.Helper()
	id := c.Upload(kind+".csv", strings.NewReader(csv))
	return c.Do(kind+".import", `{"input":%q,%s}`, id, strings.Join(append(options, `"wait_seconds":300`), ","))
}

// Await makes a call until [Reply.Get] finds a value at a path, for what happens in the background.
func (c Client) Await(path, want, operation, format string, args ...any) Reply {
	c.Server.t.Helper()
	for limit := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if reply := c.Do(operation, format, args...); reply.Get(path) == want {
			return reply
		} else if time.Now().After(limit) {
			c.Server.t.Fatalf("%s: %s never became %q: %.2000s", operation, path, want, reply.Data)
		}
	}
}

// Read returns the content of a call's stream.
func (c Client) Read(operation, format string, args ...any) string {
	c.Server.t.Helper()
	stream := c.Do(operation, format, args...).Stream
	defer stream.Content.Close()
	content, err := io.ReadAll(stream.Content)
	if err != nil {
		c.Server.t.Fatal(err)
	}
	return string(content)
}

// EachWithMail is [EachOwner] on servers that send their mail to one of the test's own.
func EachWithMail(t *testing.T, test func(t *testing.T, c Client, smtp *mailtest.Server)) {
	t.Helper()
	dbtest.EachMigrated(t, func(t *testing.T, location string) {
		smtp, config := mailtest.Start(t), Config(t, location)
		config.SMTP = smtp.URL
		test(t, StartWith(t, config).Owner(), smtp)
	})
}
