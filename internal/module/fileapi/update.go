package fileapi

import (
	"context"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/file"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type update struct {
	byID
	Name   *string  `json:"name" is:"max=255" doc:"The new name, with its extension."`
	Tags   []string `json:"tags" is:"max=100,itemmax=100" doc:"Labels, in place of those that it has."`
	Shared *bool    `json:"shared" doc:"Let everyone in the workspace who holds files:read find and read it."`
	Clear  []string `json:"clear" is:"option,max=1,enum=tags" doc:"The fields to empty."`
}

func (m module) update() *op.Operation {
	return handler.Mutation(op.Spec{
		ID: "files.update", Route: "PATCH /v1/files/{id}", Scope: op.Files.Write(), OrScope: op.ToolsRun,
		Summary:     "Rename a file of yours, tag it, or share it with the workspace.",
		Description: "Only the fields given change. The name and the tags are searched.",
		Example:     `{"id": "` + exampleID + `", "name": "Lease 2027.pdf", "tags": ["contract"]}`, Errors: []fault.Code{fault.NotFound}, Destructive: true,
	}, func(ctx context.Context, tx *handler.Tx, in update) (file.Info, error) {
		before, err := m.store.Own(ctx, tx, in.ID)
		if err != nil {
			return file.Info{}, err
		}
		after, err := in.apply(before)
		if err != nil {
			return file.Info{}, err
		}
		if was := tool.Ext(before.Name); was != "" && was != tool.Ext(after.Name) {
			tx.Warnf("The name no longer ends in %s. The content has not been converted, and programs may not know how to open it.", was)
		}
		if after.Shared && !before.Shared && !after.ExpiresAt.IsZero() {
			tx.Warnf("The file is still deleted at its expires_at, unless it is attached or given to files.keep.")
		}
		return after.Info, file.Update(ctx, tx, before, after)
	})
}

func (in update) apply(f file.File) (_ file.File, err error) {
	if in.Name != nil {
		// An upload drops the folders that a sender adds, but "3/2027.pdf" was meant as a name.
		if strings.ContainsAny(*in.Name, `/\`) {
			return f, fault.InvalidFields(fault.Field("name", "must have no slash; to group files, give them tags"))
		}
		if f.Name, err = (named{*in.Name}).base(); err != nil {
			return f, err
		}
	}
	if in.Tags != nil || len(in.Clear) > 0 {
		f.Tags = []string{}
	}
	for _, tag := range in.Tags {
		if tag = strings.TrimSpace(tag); tag != "" && !slices.Contains(f.Tags, tag) {
			f.Tags = append(f.Tags, tag)
		}
	}
	if in.Shared != nil {
		f.Shared = *in.Shared
	}
	return f, nil
}
