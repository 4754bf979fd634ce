package console

import (
	"cmp"
	"slices"
)

// A menu is one part of the navigation.
type menu struct {
	Title string
	Links []link
}

// The menus, in order. The kinds of record have the second to themselves.
const (
	topMenu       = ""
	recordsMenu   = "Records"
	filesMenu     = "Processing"
	apiMenu       = "API"
	workspaceMenu = "Workspace"
)

// An entry is a place in the navigation. A group that has a list and no entry is a
// tab of the settings.
type entry struct {
	menu string
	// section names the entry for [page.Section], and its icon. If it is a group's
	// name, the other members may be left to that group.
	section string
	// text is what it says, and path where it leads under [Root].
	text, path string
	// shown, if set, reports whether the visitor has a use for it.
	shown func(*visit) bool
	// count, if set, returns a number to show beside it.
	count func(*visit) int64
}

func (v *visit) entries() (all []entry) {
	for _, g := range v.groups.kinds() {
		all = append(all, entry{menu: recordsMenu, section: g.Name})
	}
	for _, a := range v.areas {
		for _, e := range a.entries {
			if e.text != "" || !v.groups.named(e.section).isKind() {
				all = append(all, e)
			}
		}
	}
	return all
}

func (v *visit) menus(section string) []menu {
	menus := []menu{{Title: topMenu}, {Title: recordsMenu}, {Title: filesMenu}, {Title: apiMenu}, {Title: workspaceMenu}}
	for _, e := range v.entries() {
		if l, ok := v.linkTo(e, section); ok {
			i := slices.IndexFunc(menus, func(m menu) bool { return m.Title == e.menu })
			menus[i].Links = append(menus[i].Links, l)
		}
	}
	return slices.DeleteFunc(menus, func(m menu) bool { return len(m.Links) == 0 })
}

// linkTo leads to an entry, if the visitor has a use for it.
func (v *visit) linkTo(e entry, section string) (link, bool) {
	l := link{Text: e.text, Href: Root + e.path, Icon: e.section, Current: e.section == section}
	if e.text == "" {
		g := v.groups.named(e.section)
		if g == nil || g.list == nil || !v.may(g.list.ID) {
			return l, false
		}
		l.Text, l.Href = g.title(), g.address()
	}
	if e.shown != nil && !e.shown(v) {
		return l, false
	}
	if e.count != nil {
		l.Count = e.count(v)
	}
	return l, true
}

// firstTabs are the tabs of the settings that come before the others, backwards.
var firstTabs = []string{"workspaces", "webhooks", "grants", "tokens", "accounts", "custom_fields", "kinds"}

// settingsTabs returns the pages of the settings if section is one, or else nil.
func (v *visit) settingsTabs(section string) []link {
	entries := v.entries()
	var names []string
	for _, g := range v.groups {
		if g.list != nil && !slices.Contains(unlisted, g.Name) && !slices.ContainsFunc(entries, func(e entry) bool { return e.section == g.Name }) {
			names = append(names, g.Name)
		}
	}
	if section != "settings" && !slices.Contains(names, section) {
		return nil
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(slices.Index(firstTabs, b), slices.Index(firstTabs, a)) })
	tabs := []link{{Text: "General", Href: Root + "settings", Current: section == "settings"}}
	for _, name := range names {
		if l, ok := v.linkTo(entry{section: name}, section); ok {
			tabs = append(tabs, l)
		}
	}
	return tabs
}

// unlisted are the groups whose lists only serve programs or other pages.
var unlisted = []string{"changes", "members", "views"}
