// Package tasks holds things to do.
package tasks

import (
	"time"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
)

// A Task is something to do.
type Task struct {
	Title      string     `json:"title" is:"required,max=500" record:"indexed,search" doc:"What to do."`
	Status     string     `json:"status" is:"enum=open|in_progress|done|cancelled,default=open" record:"indexed" doc:"How far it has come."`
	DueAt      *time.Time `json:"due_at" record:"indexed" doc:"When it is due."`
	AssigneeID string     `json:"assignee_id" is:"max=100" record:"ref=accounts" doc:"The account in charge."`
	RecordID   string     `json:"record_id" is:"max=100" record:"ref=*" doc:"The record that it is about, of any kind."`
	Notes      string     `json:"notes" is:"format=text,max=50000" record:"search" doc:"Free text."`
	Tags       []string   `json:"tags" is:"max=100,itemmax=100" record:"search" doc:"Labels."`
}

// Tasks declares the kind.
func Tasks() *record.Kind {
	return record.Declare(record.Spec{
		Name: "tasks", Noun: "task", Prefix: "task", Module: op.Tasks, About: "something to do",
		Example:  `{"title":"Send the proposal","due_at":"2025-05-01T09:00:00Z"}`,
		Everyday: []string{"create", "list", "update"},
	}, record.Rules[Task]{})
}
