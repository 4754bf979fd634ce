package transfer_test

import (
	"encoding/csv"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// TestMovingInFromHubSpot imports four linked files, and compares each record with its row.
func TestMovingInFromHubSpot(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, c apptest.Client) {
		for _, username := range []string{"maria.lopez", "tom.becker", "priya.nair"} {
			c.System().Do("accounts.create", `{"username":%q,"role":"member","password":%q}`, username, apptest.Password)
		}
		for _, file := range []struct {
			name, kind string
			paths      map[string]string
		}{
			{"companies", "companies", map[string]string{"Company owner": "assignee.username", "Create Date": "created_at"}},
			{"contacts", "contacts", map[string]string{"Contact owner": "assignee.username", "Create Date": "created_at", "Associated Company IDs": "company.external_id"}},
			{"deals", "deals", map[string]string{
				"Deal owner": "assignee.username", "Create Date": "created_at", "Associated Company IDs": "company.external_id", "Associated Contact IDs": "contact.external_id",
			}},
			{"notes", "activity", map[string]string{"Activity date": "occurred_at"}},
		} {
			text, err := os.ReadFile(testenv.Sample(t, "hubspot/"+file.name+".csv"))
			rows, _ := csv.NewReader(strings.NewReader(string(text))).ReadAll()
			if err != nil || len(rows) < 2 {
				t.Fatal(err)
			}
			c.Import(file.kind, string(text), `"add_choices":true`).Want("result.info.failed", "0")
			c.Import(file.kind, string(text), `"add_choices":true`).Want("result.info.created", "0", "result.info.updated", "0", "result.info.failed", "0")
			var expand []string
			for _, path := range file.paths {
				if reference, _, ok := strings.Cut(path, "."); ok {
					expand = append(expand, `"`+reference+`"`)
				}
			}
			for _, row := range rows[1:] {
				stored := gjson.GetBytes(c.Do(file.kind+".list", `{"filter":["external_id:eq:%s"],"expand":[%s]}`, row[0], strings.Join(expand, ",")).Data, "0")
				for i, heading := range rows[0] {
					want, _, _ := strings.Cut(strings.ToLower(row[i]), ";")
					got := strings.NewReplacer(".", " ", "T", " ").Replace(stored.Get(file.paths[heading]).Str)
					if file.paths[heading] != "" && (!strings.HasPrefix(got, want) || want == "" && got != "") {
						t.Errorf("%s %s: %s is %q, want %q", file.kind, row[0], heading, got, want)
					}
				}
			}
		}
		c.Do("deals.aggregate", `{"where":"closed_at != nil","group_by":["stage"]}`).Want("*.values.count", "6|3")
		c.Do("contacts.list", `{"where":"any(activity, .external_id == '70000' and .notes == 'Call with Ana about the relaunch')"}`).Want("*.name", "Ana Ruiz")
	})
}
