package console

import "slices"

func mailArea() area {
	return area{
		entries: []entry{{menu: filesMenu, section: "mail"}},
		columns: map[string][]string{"mail.list": {"subject", "to", "status", "record_id", "created_at"}},
		offers:  map[string]offerHook{"mail.sender": never},
		items:   map[string]itemHook{"contacts.get": (*visit).offerMail, "leads.get": (*visit).offerMail},
		forms: map[string]formHook{"mail.send": func(_ *visit, d *draft) {
			d.remove("references")
			d.title, d.submit, d.folded = "Write a mail", "Send", []string{"cc", "bcc"}
		}},
		notices: map[string]string{"mail.send": "The mail is on its way.", "mail.set_sender": "Sender saved."},
	}
}

func (v *visit) offerMail(p *page, body *itemPage) {
	if body.item.has("email") && !body.item.has("deleted_at") && v.may("mail.send") {
		write := link{Text: "Write a mail", Href: doAddress("mail.send", "to", body.item.text("email"), "record_id", body.ID(), backParam, v.r.URL.Path)}
		p.Actions = slices.Insert(p.Actions, min(1, len(p.Actions)), write)
	}
}
