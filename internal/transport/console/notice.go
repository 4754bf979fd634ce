package console

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bureauhq/bureau/internal/op"
)

// A notice says, on the next page, that a change was made.
type notice struct {
	Text  string
	Links []link
}

const noticeCookie = "bureau_done"

// leaveNotice notes only a key, a request and how many things that changed, so that
// no cookie can put words of its own on a page. The key is an operation's id, or
// any other under which an area has a notice.
func (v *visit) leaveNotice(key, request string, n int) {
	v.setCookie(noticeCookie, fmt.Sprintf("%s:%s:%d", key, request, n), 60)
}

func (v *visit) takeNotice() *notice {
	cookie, err := v.r.Cookie(noticeCookie)
	if err != nil {
		return nil
	}
	v.setCookie(noticeCookie, "", -1)
	parts := append(strings.Split(cookie.Value, ":"), "", "")
	key, request := parts[0], parts[1]
	var n *notice
	if o := v.Catalog.ByID(key); o != nil && o.Offered(op.Console) {
		g := v.groups.named(o.Group())
		several, _ := strconv.Atoi(parts[2])
		n = &notice{Text: outcome(g, verb(o), several)}
		if to := v.pageOf(request); to != "" && g.isKind() {
			n.Links = []link{{Text: "See the change", Href: to}}
		}
	}
	for _, a := range v.areas {
		if text, ok := a.notices[key]; ok && n == nil {
			n = &notice{Text: text}
		} else if ok {
			n.Text = text
		}
	}
	return n
}

// outcome words what a verb did to some of a group's items: 3 contacts deleted.
func outcome(g *group, verb string, n int) string {
	past, ok := pastTenses[verb]
	switch {
	case !ok:
		return "Done."
	case n > 1:
		return fmt.Sprintf("%d %s %s.", n, strings.ToLower(g.title()), past)
	default:
		return label(g.noun()) + " " + past + "."
	}
}

var pastTenses = map[string]string{
	"create": "created", "update": "saved", "delete": "deleted", "restore": "restored", "purge": "purged", "revoke": "revoked",
	"merge": "merged", "convert": "converted", "undo": "undone", "upload": "uploaded", "attach": "attached", "detach": "detached",
	"publish": "published", "unpublish": "unpublished", "revert": "reverted",
	"cancel": "cancelled", "keep": "kept", "add": "added", "approve": "approved", "reject": "rejected", "pause": "paused", "resume": "resumed",
}
