package changeapi

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Change is one new version of one record.
type Change struct {
	Kind       string    `json:"kind"`
	ID         string    `json:"id" doc:"The record's id."`
	Action     string    `json:"action" is:"enum=created|updated|deleted|restored|purged|merged"`
	Version    int64     `json:"version" doc:"The record's version after the change."`
	Fields     []string  `json:"fields" doc:"The fields that were set or changed. Empty once the record is purged."`
	MergedInto string    `json:"merged_into,omitempty" doc:"The record that has taken its place."`
	AccountID  string    `json:"account_id" doc:"Who made the change."`
	RequestID  string    `json:"request_id"`
	At         time.Time `json:"at"`
}

// actions are the events that give a record a new version. A merge is the
// deletion of its duplicate, so that each version is in the feed once.
var actions = []string{"created", "updated", "deleted", "restored", "purged"}

func describe(ctx context.Context, h db.Handle, k *record.Kind, e audit.Entry) (c Change, err error) {
	_, action, _ := strings.Cut(e.Type, ".")
	c = Change{
		Kind: k.Name, ID: e.SubjectID, Action: action, Version: e.Version, Fields: changedFields(e),
		AccountID: e.AccountID, RequestID: audit.RequestOf(e.EventID), At: e.At,
	}
	switch action {
	case "deleted":
		if c.MergedInto, err = survivor(ctx, h, k, e); c.MergedInto != "" {
			c.Action = "merged"
		}
	case "purged":
		// Each version has had one event.
		types := db.Args(actions)
		for i, action := range actions {
			types[i] = k.Noun + "." + action
		}
		err = h.Row(ctx, `SELECT count(*) FROM audit_events WHERE type || '' IN (`+db.Placeholders(len(types))+`) AND `+audit.OfSubject,
			append(types, e.SubjectID)...).Scan(&c.Version)
	}
	return c, err
}

// survivor returns the record that a deleted one was merged into, or "".
func survivor(ctx context.Context, h db.Handle, k *record.Kind, deletion audit.Entry) (id string, err error) {
	_, last := audit.EventsOf(audit.RequestOf(deletion.EventID))
	err = h.Each(ctx, func(row db.Scanner) error {
		var note string
		err := row.Scan(db.Null(&note))
		if gjson.Get(note, "duplicate_id").Str == deletion.SubjectID {
			id = gjson.Get(note, "id").Str
		}
		return err
	}, `SELECT after_state FROM audit_events WHERE workspace_id = :workspace AND type = ? AND id > ? AND id < ? ORDER BY id LIMIT 1`,
		k.Noun+".merged", deletion.EventID, last)
	return id, err
}

// changedFields names what differs between an entry's states.
func changedFields(e audit.Entry) []string {
	before, after := fieldsOf(e.Before), fieldsOf(e.After)
	changed := []string{}
	for name := range maps.Keys(before) {
		if _, ok := after[name]; !ok {
			changed = append(changed, name)
		}
	}
	for name, value := range after {
		if before[name] != value {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}

// fieldsOf returns the JSON of each field that a record's writers set, and that is not empty.
func fieldsOf(state []byte) map[string]string {
	fields := map[string]string{}
	var add func(prefix string, object gjson.Result)
	add = func(prefix string, object gjson.Result) {
		for name, value := range object.ForEach {
			switch path := prefix + name.Str; {
			case path == "custom_fields":
				add(path+".", value)
			case value.Type != gjson.Null && value.Raw != "[]" && !slices.Contains(bookkeeping, path):
				fields[path] = value.Raw
			}
		}
	}
	add("", gjson.ParseBytes(state))
	return fields
}

var bookkeeping = []string{"id", "version", "created_at", "updated_at", "deleted_at"}
