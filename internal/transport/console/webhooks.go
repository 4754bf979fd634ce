package console

import (
	"cmp"
	"fmt"
	"time"

	"github.com/bureauhq/bureau/internal/op"
)

func webhooksArea() area {
	enabled := func(_ *visit, webhook object) bool { return as[bool](webhook["enabled"]) }
	return area{
		columns: map[string][]string{
			"webhooks.list":       {"url", "description", "events", "enabled", "disabled_reason", "made_by", "created_at"},
			"webhooks.deliveries": {"type", "subject_id", "status", "attempts", "created_at"},
		},
		rows:   map[string]rowHook{"webhooks.deliveries": (*visit).describeDelivery},
		offers: map[string]offerHook{"webhooks.test": enabled, "webhooks.redeliver": enabled},
		forms: map[string]formHook{"webhooks.redeliver": func(_ *visit, d *draft) {
			d.settle("delivery_id")
			d.notice = func(result op.Result) string {
				if as[object](result.Data).text("queued") == "0" {
					return nothingToRedeliver
				}
				return d.o.ID
			}
		}},
		notices: map[string]string{
			"webhooks.redeliver": "Queued to be sent again.", "webhooks.test": "A test event is queued.",
			nothingToRedeliver: "Every event has got through, so none was sent again.",
		},
	}
}

const nothingToRedeliver = "nothing-to-redeliver"

// describeDelivery tells in a sentence how the latest attempt went, and offers another.
func (v *visit) describeDelivery(r *row, delivery object) {
	if attempts := as[[]object](delivery["attempts"]); len(attempts) > 0 {
		last := attempts[len(attempts)-1]
		text := cmp.Or(v.reword(last.text("error")), "Delivered.")
		if last.has("http_status") {
			text = "HTTP " + last.text("http_status") + ". " + text
		}
		if len(attempts) > 1 {
			text += fmt.Sprintf(" Tried %d times.", len(attempts))
		}
		if delivery.has("next_attempt_at") {
			text += " Next try: " + v.absolute(as[time.Time](delivery["next_attempt_at"])).Text + "."
		}
		r.set("attempts", &cell{Kind: "long", Text: text})
	}
	var webhook object
	if id := delivery.text("webhook_id"); v.try("webhooks.get", values("id", id), &webhook) && v.offered(v.Catalog.ByID("webhooks.redeliver"), webhook) {
		r.Actions = []link{v.button("Redeliver", "webhooks.redeliver", "id", id, "delivery_id", r.ID)}
	}
}
