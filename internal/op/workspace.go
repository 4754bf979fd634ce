package op

import (
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // so that zones are known on a machine that has no list of them
)

// A Workspace holds one tenant's data, and the policy over it.
type Workspace struct {
	ID         string    `json:"id"`
	Slug       string    `json:"slug"`
	Modules    []Module  `json:"modules" doc:"The modules that are on."`
	MCPAuth    string    `json:"mcp_auth" is:"enum=any|token_only|oauth_only" doc:"Which credentials MCP accepts."`
	RateLimit  *int      `json:"rate_limit" doc:"Requests a minute; 0 for no limit, null for the server's."`
	Quota      int64     `json:"quota" doc:"Bytes of files that may be stored; 0 for no limit."`
	TimeZone   string    `json:"time_zone" doc:"The zone of its days, weeks and months, such as Europe/Berlin."`
	Currency   string    `json:"currency" doc:"The currency of amounts that name none."`
	CreatedAt  time.Time `json:"created_at"`
	ArchivedAt time.Time `json:"archived_at,omitzero"`
	// SchemaVersion rises with each change to its kinds and fields.
	SchemaVersion int64 `json:"-"`
}

// Has reports whether a module is on.
func (w *Workspace) Has(m Module) bool { return m == Core || slices.Contains(w.Modules, m) }

// Zone returns the workspace's time zone.
func (w *Workspace) Zone() *time.Location {
	if zone, ok := LoadZone(w.TimeZone); ok {
		return zone
	}
	return time.UTC
}

var zones sync.Map // name → *time.Location

// LoadZone returns the zone with an IANA name, if there is one.
func LoadZone(name string) (*time.Location, bool) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), true
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, false
	}
	zones.Store(name, zone)
	return zone, true
}
