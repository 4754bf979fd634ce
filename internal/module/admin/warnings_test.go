package admin_test

import (
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

func TestADenialThatLeavesAWayOpenNamesThePatternsThatCloseIt(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	owner := s.Owner()
	contact := owner.Do("contacts.create", `{"name":"Ana Ruiz"}`).ID()
	file := owner.Upload("people.csv", strings.NewReader("name\nBo\n"))
	owner.Do("files.attach", `{"id":%q,"record_id":%q}`, file, contact)
	denying := func(patterns ...string) (apptest.Client, string) {
		made := owner.Do("tokens.create", `{"name":"clerk","scopes":["all"],"deny":%s}`, schema.Marshal(patterns))
		return apptest.Client{Server: s, Origin: op.Origin{Interface: op.REST, Token: made.Get("token")}}, strings.Join(made.Warnings, " ")
	}

	if _, warning := denying("contacts.list"); !strings.Contains(warning, "Deny contacts.get to close") {
		t.Errorf("denying a list warns %q", warning)
	}
	closed, warning := denying("contacts.list", "contacts.get", "*.delete")
	if warning != "" {
		t.Errorf("a closed door warns %q", warning)
	}
	closed.Fail(fault.PermissionDenied, "contacts.export", `{}`)
	if found := closed.Do("records.search", `{"query":"Ruiz"}`); strings.Contains(string(found.Data), contact) {
		t.Errorf("a search finds %s", found.Data)
	}

	_, warning = denying("files.download")
	_, advice, _ := strings.Cut(warning, "Deny files.get to keep it from every file but its own uploads. Deny ")
	if !strings.Contains(advice, "document.*") || !strings.Contains(advice, "*.import") {
		t.Fatalf("denying downloads warns %q", warning)
	}
	closed, _ = denying("files.download", "files.get")
	closed.Fail(fault.InvalidInput, "table.info", `{"input":[%q]}`, file)
	closed, warning = denying(append(strings.Split(strings.TrimSuffix(advice, " to stop all such reading."), ", "), "files.download")...)
	if closed.Fail(fault.PermissionDenied, "document.extract_text", `{"input":[%q]}`, file); warning != "" {
		t.Errorf("following the advice still warns %q", warning)
	}
	if made := owner.Do("accounts.update", `{"id":"clerk","deny":["deals.list"]}`); len(made.Warnings) != 1 {
		t.Errorf("an account's patterns warn %q", made.Warnings)
	}
}
