package console

func mergeArea() area {
	return area{rows: map[string]rowHook{"*.duplicates": (*visit).offerMerge}}
}

// offerMerge leads from a set of duplicates to the merge of its first two.
func (v *visit) offerMerge(r *row, set object) {
	alike := as[[]object](set["records"])
	if len(alike) < 2 {
		return
	}
	if g := v.groups.owning(alike[0].text("id")); g != nil && v.may(g.Name+".merge") {
		r.Actions = []link{{Text: "Merge", Href: doAddress(g.Name+".merge", "id", alike[0].text("id"), "duplicate_id", alike[1].text("id"))}}
	}
}
