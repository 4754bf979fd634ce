package console

func tasksArea() area { return area{home: (*visit).myTasks} }

// myTasks lets tasks be added, and each be marked done with one click.
func (v *visit) myTasks() []card {
	cards := v.myWork(v.groups.named("tasks"), "due_at", "title", "due_at", "record_id")
	if cards == nil {
		return nil
	}
	c := &cards[0]
	if v.may("tasks.create") {
		c.Links = append(c.Links, v.dialog("Add task", "tasks.create", "assignee_id", v.who.AccountID))
	}
	for i, r := range c.Table.Rows {
		if v.may("tasks.update") {
			done := v.button("Done", "tasks.update", "id", r.ID, onlyParam, "status")
			done.Values = values("status", "done")
			c.Table.Rows[i].Actions = []link{done}
		}
	}
	return cards
}
