package record_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// TestUndoingAnAccountLeavesTheOthersWork mixes the writes of two accounts, each to its own field.
func TestUndoingAnAccountLeavesTheOthersWork(t *testing.T) {
	apptest.EachOwner(t, func(t *testing.T, system apptest.Client) {
		testenv.Property(t, func(t *rapid.T) {
			owner := system.Elsewhere()
			owner.Do("kinds.create", `{"name":"sites","fields":[{"name":"name","type":"text"},{"name":"city","type":"text"},{"name":"notes","type":"text"}]}`)
			kind, agent := rapid.SampledFrom([]string{"contacts", "sites"}).Draw(t, "kind"), owner.Member(op.Agent)
			stored := func() map[string]string {
				all := map[string]string{}
				for _, r := range gjson.ParseBytes(owner.Do(kind+".list", `{}`).Data).Array() {
					all[r.Get("id").Str] = r.Get("city").Str + "/" + r.Get("notes").Str
				}
				return all
			}
			first := owner.Do(kind+".create", `{"name":"A","city":"Oslo"}`).ID()
			ids, want := []string{first}, map[string]string{first: "Oslo/"}
			agent.Do(kind+".update", `{"id":%q,"city":"Lima"}`, first)
			for n := range rapid.IntRange(0, 12).Draw(t, "writes") {
				switch id := ids[rapid.IntRange(0, len(ids)-1).Draw(t, "record")]; rapid.IntRange(0, 5).Draw(t, "write") {
				case 0:
					ids = append(ids, owner.Do(kind+".create", `{"name":"B","city":"Oslo"}`).ID())
					want[ids[len(ids)-1]] = "Oslo/"
				case 1:
					if owner.Try(kind+".update", `{"id":%q,"notes":"%d"}`, id, n).Err == nil {
						want[id] = fmt.Sprint("Oslo/", n)
					}
				case 2:
					agent.Do(kind+".create", `{"name":"C"}`)
				case 3:
					agent.Try(kind+".update", `{"id":%q,"city":"%d"}`, id, n)
				case 4:
					agent.Try(kind+".delete", `{"id":%q}`, id)
				case 5:
					agent.Try(kind+".restore", `{"id":%q}`, id)
				}
			}
			mixed := stored()
			undone := owner.Do("changes.undo", `{"account":%q,"since":"1h"}`, agent.Account)
			if got := stored(); !maps.Equal(got, want) {
				t.Fatalf("the undo leaves %v, want %v", got, want)
			}
			if undo(owner, undone); !maps.Equal(stored(), mixed) {
				t.Fatalf("undoing the undo leaves %v, want %v", stored(), mixed)
			}
		})
	})
}
