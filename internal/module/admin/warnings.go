package admin

import (
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

// warnOfOtherWays tells whoever denies one way to some data that others stay open,
// and which patterns close them. Leaving them open can be meant: an agent may
// convert files that it may not download, or look up a contact but not browse.
func warnOfOtherWays(tx *handler.Tx, role op.Role, scopes []op.Scope, given op.Patterns, others ...op.Patterns) {
	if len(given.Deny) == 0 {
		return
	}
	holder := op.Caller{Role: role, Scopes: scopes, Patterns: append(others, given), Workspace: tx.Caller.Workspace}
	may := func(id string) bool {
		o := tx.Catalog.ByID(id)
		return o != nil && holder.Permit(o) == nil
	}
	denied := func(id string) bool { return !op.Patterns{Deny: given.Deny}.Allows(id) }

	var lists, guards, readers []string
	for _, o := range tx.Catalog.All() {
		group := o.Group()
		if o.ID == group+".list" && denied(o.ID) && may(o.Shows) && tx.Catalog.ByID(group+".export") != nil {
			lists, guards = append(lists, o.ID), append(guards, o.Shows)
		}
		if !o.Runs() || !slices.ContainsFunc(o.Input.Fields, (*schema.Field).IsFile) || !may(o.ID) {
			continue
		}
		pattern := group + ".*"
		if _, verb, _ := strings.Cut(o.ID, "."); o.Kind != op.KindTool {
			pattern = "*." + verb
		}
		if !slices.Contains(readers, pattern) {
			readers = append(readers, pattern)
		}
	}
	if lists != nil {
		tx.Warnf("Denying %s does not hide the records: export, search and other reads still show them. Deny %s to close every way.",
			strings.Join(lists, ", "), strings.Join(guards, ", "))
	}
	if readers != nil && denied("files.download") {
		shared := ""
		if may("files.get") {
			shared = " Deny files.get to keep it from every file but its own uploads."
		}
		tx.Warnf("Denying files.download does not hide what files hold: tools and imports still read them.%s Deny %s to stop all such reading.",
			shared, strings.Join(readers, ", "))
	}
}
