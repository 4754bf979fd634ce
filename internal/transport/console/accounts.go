package console

import (
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
)

func accountsArea() area {
	forPeople := func(_ *visit, account object) bool { return account.text("kind") == "person" }
	return area{
		columns: map[string][]string{
			"accounts.list": {"username", "display_name", "kind", "role", "allow", "deny", "created_at"},
			"tokens.list":   {"name", "account", "scopes", "allow", "deny", "expires_at", "revoked_at", "created_at"},
		},
		rows: map[string]rowHook{"tokens.list": (*visit).markExpired},
		forms: map[string]formHook{
			"accounts.create": (*visit).accountForm, "accounts.update": emptiedName,
			"auth.set_display_name": func(v *visit, d *draft) {
				d.title = "Your name"
				if name := v.Describe(v.who.AccountID).Text; name != v.who.Username {
					d.fill(object{"display_name": schema.Marshal(name)})
				}
			},
		},
		offers: map[string]offerHook{
			"accounts.update": (*visit).governs, "accounts.delete": (*visit).governs, "accounts.pause": (*visit).governs, "accounts.resume": (*visit).governs,
			"accounts.reset_password": forPeople, "accounts.set_operator": forPeople,
		},
		notices: map[string]string{"auth.set_display_name": "Name saved."},
	}
}

// governs reports whether the visitor ranks high enough to change an account.
func (v *visit) governs(account object) bool {
	return (v.who.Operator || !as[bool](account["operator"])) && (v.who.Role == op.Owner || account.text("role") != string(op.Owner))
}

func emptiedName(_ *visit, d *draft) { d.whenEmptied["display_name"] = schema.Marshal("") }

// accountForm offers to bring a person in whose name is taken only outside this workspace.
func (v *visit) accountForm(d *draft) {
	if !v.who.Operator {
		d.remove("operator")
	}
	d.remedies = func(e *fault.Error) []link {
		if e.Code != fault.Conflict || e.ExistingID == "" || !v.may("accounts.add") {
			return nil
		}
		if v.Describe(e.ExistingID); !v.names[e.ExistingID].missing {
			return nil
		}
		typed := only(d.form.Values, "username", "display_name", "role")
		return []link{{Text: "Bring " + typed.Get("username") + " back into this workspace", Href: address("do/accounts.add", typed)}}
	}
}

func (v *visit) markExpired(r *row, token object) {
	if expiry := as[time.Time](token["expires_at"]); !expiry.IsZero() && expiry.Before(time.Now()) {
		r.set("expires_at", &cell{Kind: "phrase", Items: []*cell{badge("expired"), v.absolute(expiry)}})
		r.Actions = nil
	}
}
