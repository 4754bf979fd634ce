package transfer

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/auth"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// exportURLOp is for agents, whose messages cannot carry a large export.
func exportURLOp(e *record.Engine, signer *auth.Service) *op.Operation {
	type input struct {
		Kind string `json:"kind" is:"required" doc:"The kind of record to export."`
		exportInput
		auth.Lifetime
	}
	fields := schema.For[input]().Clone()
	kind := fields.Lookup("kind").Clone()
	for _, k := range e.Kinds() {
		kind.Enum = append(kind.Enum, k.Name)
	}
	fields.Fields[0] = kind
	return handler.Query(op.Spec{
		ID: "records.export_url", Route: "GET /v1/export-url",
		Summary:     "Get a short-lived URL that downloads an export of any size, without a token.",
		Description: "It needs the right to export that kind. The URL gives the records as they are when it is fetched.",
		Example:     `{"kind":"contacts","format":"xlsx"}`, Errors: []fault.Code{fault.LimitExceeded},
	}, func(ctx context.Context, r *handler.Request, in input) (auth.SignedURL, error) {
		k := e.Kind(in.Kind)
		if err := r.Permit(k.Op("export")); err != nil {
			return auth.SignedURL{}, err
		}
		if _, err := newExporter(ctx, r, k, in.exportInput); err != nil {
			return auth.SignedURL{}, err
		}
		args := url.Values{"format": {string(in.Format)}, "filter": in.Filter, "deleted": {strconv.FormatBool(in.Deleted)}}
		for name, value := range map[string]string{"query": in.Query, "sort": in.Sort} {
			if value != "" {
				args.Set(name, value)
			}
		}
		return signer.SignURL(r, http.MethodGet, k.Op("export"), args, in.Lifetime)
	}).Reshape(fields, nil)
}
