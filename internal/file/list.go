package file

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/bureauhq/bureau/internal/expression"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
)

// A Selection says which files to list, and in what order.
type Selection struct {
	Query    string   `json:"query" is:"max=500" doc:"Words to search for. Each must begin a word of the file's name, its tags, or the text that has been read in it."`
	Where    string   `json:"where" is:"format=expression,max=4000" doc:"A condition on name, mime, size, sha256, tags, shared, account_id, created_at or expires_at, such as: size > 1000000 and created_at > ago(\"7d\")."`
	RecordID string   `json:"record_id" is:"max=100" doc:"List the files attached to this record."`
	IDs      []string `json:"ids" is:"max=100,itemmax=100" doc:"Only these files, which may be any that you may read. Others are left out."`
	Type     string   `json:"type" is:"enum=image|pdf|document|table|audio|video|archive|email|text" doc:"Only files of this kind."`
	Tag      string   `json:"tag" is:"max=100" doc:"Only files with this tag."`
	Deleted  bool     `json:"deleted" doc:"List the deleted files that can still be restored, instead of the others."`
	Sort     string   `json:"sort" is:"enum=name|-name|size|-size|created_at|-created_at,default=-created_at" doc:"The order; a minus reverses it."`
	handler.Paging
}

// nameKey is what names are sorted by, so that both databases give one order.
func nameKey(name string) string { return strings.Join(search.Words(name), " ") }

// List returns the files attached to a record, or else the caller's own and the
// shared ones, which for an admin are all of the workspace's.
func (s *Store) List(ctx context.Context, r *handler.Request, in Selection) (op.Page[Info], error) {
	l := handler.Listing[File]{Select: selectFile + ` AND deleted_at IS NULL AND NOT borrowed`}
	if in.Deleted {
		l.Select = selectFile + ` AND restorable_until IS NOT NULL`
	}
	if in.RecordID != "" {
		if err := s.mayRead(ctx, r, r.DB, in.RecordID); err != nil {
			return op.Page[Info]{}, err
		}
		l.Where(`id IN (SELECT file_id FROM attachments WHERE workspace_id = :workspace AND record_id = ?)`, in.RecordID)
	}
	switch {
	case !ReadsShared(r) || in.Deleted && !r.Caller.ReadsEveryones():
		l.Where(`account_id = ?`, r.Caller.AccountID)
	case in.RecordID == "" && len(in.IDs) == 0 && !r.Caller.ReadsEveryones():
		l.Where(`(account_id = ? OR shared)`, r.Caller.AccountID)
	}
	if len(in.IDs) > 0 {
		readable, err := s.readableAmong(ctx, r, in.IDs)
		if err != nil {
			return op.Page[Info]{}, err
		}
		l.Where(`id IN (`+db.Placeholders(len(readable)+1)+`)`, append(db.Args(readable), "")...) // an empty list is not SQL
	}
	if patterns := mediaTypes[in.Type]; patterns != nil {
		l.Where(`(mime LIKE ?`+strings.Repeat(` OR mime LIKE ?`, len(patterns)-1)+`)`, db.Args(patterns)...)
	}
	if in.Tag != "" {
		l.Where(`? IN (SELECT value FROM `+expression.Elements(r.DB.Dialect(), "files.tags", "tag")+`)`, strings.TrimSpace(in.Tag))
	}
	if strings.TrimSpace(in.Query) != "" {
		matches, terms := search.TextIDs(r.DB.Dialect(), search.Parse(in.Query))
		l.Where(`id IN `+matches, terms)
	}
	if strings.TrimSpace(in.Where) != "" {
		x, err := r.Env(whereFields()).Where("where", in.Where)
		if err != nil {
			return op.Page[Info]{}, err
		}
		condition, args := x.SQL(r.DB.Dialect(), "files")
		l.Where(condition, args...)
	}
	return sorted(ctx, r.DB, l, in)
}

// whereFields returns what a [Selection.Where] may name.
func whereFields() (fields expression.Fields) {
	for _, name := range []string{"id", "name", "mime", "size", "sha256", "tags", "shared", "account_id", "created_at", "expires_at"} {
		field := expression.Describe(name, schema.For[Info]().Lookup(name))
		field.Column = func(row string) string {
			switch name {
			case "shared":
				return `CASE WHEN ` + row + `.shared THEN 1 ELSE 0 END`
			case "tags":
				return `NULLIF(` + row + `.tags, '[]')`
			}
			return row + "." + name
		}
		fields = append(fields, field)
	}
	return fields
}

// mediaTypes holds the patterns, for LIKE, of each [Selection.Type].
var mediaTypes = map[string][]string{
	"image": {"image/%"}, "pdf": {"application/pdf"}, "audio": {"audio/%"}, "video": {"video/%"}, "email": {"message/rfc822"}, "text": {"text/%"},
	"document": {"%wordprocessingml%", "%presentation%", "%opendocument.text%", "%msword", "%powerpoint", "text/rtf", "%epub+zip"},
	"table":    {"%spreadsheet%", "%ms-excel", "text/csv%", "text/tab-separated-values%"},
	"archive":  {"application/zip", "application/gzip", "application/zstd", "%x-tar", "%x-7z%", "%rar%", "%x-bzip2", "%x-xz"},
}

func (s *Store) readableAmong(ctx context.Context, r *handler.Request, ids []string) (readable []string, _ error) {
	files, err := db.All(ctx, r.DB, scan, selectFile+` AND id IN (`+db.Placeholders(len(ids))+`)`, db.Args(ids)...)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if ok, err := s.readable(ctx, r, r.DB, f); err != nil {
			return nil, err
		} else if ok {
			readable = append(readable, f.ID)
		}
	}
	return readable, nil
}

// sorted returns the page of a listing that a selection asks for.
func sorted(ctx context.Context, h db.Handle, l handler.Listing[File], in Selection) (page op.Page[Info], _ error) {
	field, descending := strings.CutPrefix(in.Sort, "-")
	direction, after := "", ">"
	if descending {
		direction, after = " DESC", "<"
	}
	// Ids are in the order of creation, so that order needs no key.
	column := map[string]string{"name": "name_key", "size": "size"}[field]
	at := op.Cursor{List: strings.Replace(in.Sort, "created_at", "id", 1)}
	if in.Cursor != "" {
		last, err := op.ParseCursor(in.Cursor, at.List)
		if err != nil {
			return page, err
		}
		var name string
		var size int64
		switch {
		case column == "":
			l.Where(`id `+after+` ?`, last.ID)
		case field == "name" && json.Unmarshal(last.Key, &name) == nil:
			l.Where(`(name_key, id) `+after+` (?, ?)`, name, last.ID)
		case field == "size" && json.Unmarshal(last.Key, &size) == nil:
			l.Where(`(size, id) `+after+` (?, ?)`, size, last.ID)
		default:
			return page, op.DamagedCursor()
		}
	}
	order := "id" + direction
	if column != "" {
		order = column + direction + ", " + order
	}
	files, err := db.All(ctx, h, scan, l.Select+` ORDER BY `+order+` LIMIT ?`, append(l.Args, in.Limit+1)...)
	if len(files) > in.Limit {
		files = files[:in.Limit]
		last := files[in.Limit-1]
		at.ID, at.Key = last.ID, map[string]json.RawMessage{"name": schema.Marshal(last.nameKey), "size": schema.Marshal(last.Size)}[field]
		page.NextCursor = at.String()
	}
	for _, f := range files {
		page.Items = append(page.Items, f.Info)
	}
	return page, err
}
