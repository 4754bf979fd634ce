package op

import (
	"encoding/base64"
	"encoding/json"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/schema"
)

// A Cursor is a place in a list. Callers get it as opaque text.
type Cursor struct {
	// List names the list and its order, so that a cursor fits no other.
	List string          `json:"l"`
	Key  json.RawMessage `json:"k,omitempty"`
	ID   string          `json:"i"`
}

func (c Cursor) String() string { return base64.RawURLEncoding.EncodeToString(schema.Marshal(c)) }

// ParseCursor reads a cursor of the given list. Its error is [fault.BadRequest].
func ParseCursor(encoded, list string) (Cursor, error) {
	var c Cursor
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(data, &c) != nil || c.String() != encoded {
		return c, DamagedCursor()
	}
	var key string
	_ = json.Unmarshal(c.Key, &key) // a key of another type holds no text
	if !schema.IsText(c.ID) || !schema.IsText(key) {
		return c, DamagedCursor()
	}
	if c.List != list {
		return c, fault.Newf(fault.BadRequest, "The cursor belongs to another list or sort.").
			WithRemediation("Send a cursor with the same arguments as the call that returned it, or start again without one.")
	}
	return c, nil
}

// DamagedCursor is the error for a cursor that cannot be read.
func DamagedCursor() error { return fault.Newf(fault.BadRequest, "The cursor is damaged.") }
