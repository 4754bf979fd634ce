package document

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/bureauhq/bureau/fault"
	word "github.com/bureauhq/bureau/internal/lib/docx"
	"github.com/bureauhq/bureau/internal/lib/tabular"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/tool"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

type fillTemplateInput struct {
	Input    []op.File                  `json:"input" is:"required,max=100" doc:"The templates: Word documents with placeholders such as {{ name }}."`
	Data     map[string]json.RawMessage `json:"data" doc:"The values by name. A list of objects repeats each table row that uses it, as in {{ items.price }}."`
	Record   op.Record                  `json:"record_id" doc:"A record of any kind whose fields are values too, with those of the records that it refers to: {{ company.name }}."`
	Table    *op.File                   `json:"table" doc:"A CSV, XLSX or JSON table. A document is made for each row, whose columns are values too."`
	FileName string                     `json:"file_name" is:"max=200" doc:"What to call each document, with placeholders: Offer for {{ name }}."`
	Format   format                     `json:"format" is:"enum=docx|pdf,default=docx" doc:"The output format. pdf needs LibreOffice."`
	Missing  string                     `json:"missing" is:"enum=error|blank|keep,default=error" doc:"What becomes of a placeholder that has no value. One whose value is empty is always blank."`
	tabular.Options
}

// Filled describes what was made from a template.
type Filled struct {
	Name         string   `json:"name"`
	Documents    int      `json:"documents"`
	Placeholders []string `json:"placeholders"`
}

func fillTemplateTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:      "document.fill_template",
		Summary: "Fill in a Word template from data, a record, or each row of a table.",
		Description: "Placeholders work in the body, tables, text boxes, headers and footers, and keep their style. " +
			"{{#name}} … {{/name}} repeats a part for a list, or leaves it out if the value is empty or false.",
		Example: `{"input": ["offer.docx"], "data": {"name": "Ana Ruiz", "items": [{"title": "Audit", "price": "900.00"}]}}`,
	}, func(ctx context.Context, r *tool.Run, in fillTemplateInput) (tool.Infos[Filled], error) {
		rows, err := in.rows(ctx, r)
		if err != nil {
			return tool.Infos[Filled]{}, err
		}
		cores, profiles := tool.NewCores(), new(sync.Pool)
		return tool.Each(ctx, r, in.Input, func(ctx context.Context, r *tool.Run, file op.File) (Filled, error) {
			return in.fill(ctx, r, document{File: file, format: docx, profiles: profiles}, rows, cores)
		})
	}).MayUse(engine.LibreOffice)
}

func (in fillTemplateInput) Validate() error {
	if in.Format == pdf {
		return engine.Require(engine.LibreOffice)
	}
	return nil
}

func (in fillTemplateInput) fill(ctx context.Context, r *tool.Run, d document, rows []word.Values, cores tool.Cores) (Filled, error) {
	source, err := os.Open(d.Path)
	if err != nil {
		return Filled{}, err
	}
	defer source.Close()
	stat, err := source.Stat()
	if err != nil {
		return Filled{}, err
	}
	template, err := word.Parse(source, stat.Size())
	if err != nil {
		return Filled{}, d.explainTemplate(err)
	}
	if len(template.Leftovers) > 0 {
		r.Warnf("'%s' is not a whole placeholder, and was left as it is.", strings.TrimSpace(template.Leftovers[0]))
	} else if len(template.Placeholders) == 0 {
		r.Warnf("It has no placeholders such as {{ name }}, so nothing was filled in.")
	}
	paths, missing := make([]string, len(rows)), make([][]string, len(rows))
	for i, values := range rows {
		name, err := in.name(d, values, i, len(rows))
		if err != nil {
			return Filled{}, err
		}
		paths[i] = r.Output(name + in.Format.ext())
	}
	err = cores.Do(ctx, r, len(rows), func(ctx context.Context, i int) (err error) {
		missing[i], err = in.write(ctx, r, d, template, rows[i], paths[i])
		return err
	})
	if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(missing...)))); all != nil {
		r.Warnf("These placeholders have no value, and were %s: %s.", map[string]string{"blank": "left blank", "keep": "left as they are"}[in.Missing], strings.Join(all, ", "))
	}
	return Filled{Name: d.Name, Documents: len(rows), Placeholders: template.Placeholders}, err
}

// name returns what the document of one row is called, without its extension.
func (in fillTemplateInput) name(d document, values word.Values, row, rows int) (string, error) {
	if in.FileName == "" && in.Table == nil {
		return tool.Stem(d.Name), nil
	}
	name, missing := values.Text(strings.TrimSuffix(in.FileName, in.Format.ext()))
	if missing != nil {
		return "", fault.InvalidParam("file_name", "has {{ %s }}, which has no value%s", missing[0], schema.DidYouMean(missing[0], values.Names()))
	}
	name = strings.Join(strings.Fields(strings.NewReplacer("/", "-", `\`, "-").Replace(name)), " ")
	return cmp.Or(name, tool.Stem(d.Name)+"-"+tool.Numbered(row+1, rows)), nil
}

// write makes one document, and returns the placeholders that had no value.
func (in fillTemplateInput) write(ctx context.Context, r *tool.Run, d document, template *word.Template, values word.Values, path string) ([]string, error) {
	out, err := os.Create(r.Temp(".docx"))
	if err != nil {
		return nil, err
	}
	missing, err := template.Fill(out, values, in.Missing == "keep")
	if err := errors.Join(err, out.Close()); err != nil {
		return nil, d.explainTemplate(err)
	}
	if missing != nil && in.Missing == "error" {
		for i, name := range missing {
			if missing[i] = "{{ " + name + " }}"; schema.Nearest(name, values.Names()) != "" {
				missing[i] += " (did you mean '" + schema.Nearest(name, values.Names()) + "'?)"
			}
		}
		return nil, fault.InvalidParam("data", "has no value for %s in '%s'", strings.Join(missing, ", "), d.Name).
			WithRemediation("Give each a value, or set missing to blank or keep.")
	}
	if d = d.as(docx, out.Name()); in.Format == pdf {
		if d, err = d.office(ctx, r, pdf); err != nil {
			return nil, err
		}
	}
	return missing, tool.Move(d.Path, path)
}

func (d document) explainTemplate(err error) error {
	_, mistaken := errors.AsType[word.Mistake](err)
	switch {
	case errors.Is(err, word.ErrNotDOCX):
		return tool.BadInput(d, "%v", err).WithRemediation("Send a .docx file. document.convert makes one from .doc, .odt or .rtf.")
	case errors.Is(err, word.ErrTooLarge):
		return fault.Newf(fault.LimitExceeded, "'%s' %v.", d.Name, err)
	case mistaken:
		return tool.BadInput(d, "%v", err)
	}
	return err
}
