package op

import (
	"slices"
	"strings"
)

// A Module is a part of Bureau that a workspace can turn off.
type Module string

// The modules. Core is always on.
const (
	Core     Module = "core"
	CRM      Module = "crm"
	Tasks    Module = "tasks"
	Activity Module = "activity"
	Support  Module = "support"
	Files    Module = "files"
	Tools    Module = "tools"
	Webhooks Module = "webhooks"
	// Custom holds the kinds of record that a workspace defines for itself.
	Custom      Module = "custom"
	Automations Module = "automations"
	Mail        Module = "mail"
	Billing     Module = "billing"
	// Content is publishing and public forms.
	Content Module = "content"
)

// Modules lists the modules that can be turned off.
func Modules() []Module {
	return []Module{CRM, Tasks, Activity, Support, Files, Tools, Webhooks, Custom, Automations, Mail, Billing, Content}
}

// Read returns the scope for reading the module's data.
func (m Module) Read() Scope { return Scope(m) + ":read" }

// Write returns the scope for changing the module's data.
func (m Module) Write() Scope { return Scope(m) + ":write" }

// A Scope is a right that a credential holds.
type Scope string

// The scopes that are not a module's read or write.
const (
	ToolsRun      Scope = "tools:run"
	AuditRead     Scope = "audit:read"
	SchemaWrite   Scope = "schema:write"
	SettingsAdmin Scope = "settings:admin"
)

var scopes = func() []Scope {
	var all []Scope
	for _, m := range Modules() {
		if m != Tools {
			all = append(all, m.Read(), m.Write())
		}
	}
	return append(all, ToolsRun, AuditRead, SchemaWrite, SettingsAdmin)
}()

// Scopes lists every scope.
func Scopes() []Scope { return slices.Clone(scopes) }

// Module returns the module that the scope belongs to.
func (s Scope) Module() Module {
	if s == "" || s == AuditRead || s == SchemaWrite || s == SettingsAdmin {
		return Core
	}
	name, _, _ := strings.Cut(string(s), ":")
	return Module(name)
}

// Covers reports whether holding s gives the right to other. Writing implies
// reading, and administering implies defining kinds and fields.
func (s Scope) Covers(other Scope) bool {
	module, isWrite := strings.CutSuffix(string(s), ":write")
	return s == other || s == SettingsAdmin && other == SchemaWrite || isWrite && strings.TrimSuffix(string(other), ":read") == module
}

// A Role is an account's standing in one workspace.
type Role string

// The roles.
const (
	Owner    Role = "owner"
	Admin    Role = "admin"
	Member   Role = "member"
	Agent    Role = "agent"
	ReadOnly Role = "readonly"
)

// IsAdmin reports whether the role administers its workspace.
func (r Role) IsAdmin() bool { return r == Owner || r == Admin }

// Allows reports whether an account with the role can hold the scope.
func (r Role) Allows(s Scope) bool {
	switch r {
	case Owner, Admin:
		return true
	case Member, Agent:
		return s != SettingsAdmin
	default:
		return s == "" || s.Module() != Core && s == s.Module().Read()
	}
}

// WorkScopes lists the scopes that a credential gets by asking for everything:
// all but [SettingsAdmin] and [SchemaWrite], which must be asked for by name.
func WorkScopes() []Scope {
	return slices.DeleteFunc(Scopes(), func(s Scope) bool { return s == SettingsAdmin || s == SchemaWrite })
}
