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
)

// exportURLOp is for agents, whose messages cannot carry a large export.
func exportURLOp(signer *auth.Service) *op.Operation {
	type input struct {
		Kind string `json:"kind" is:"required" doc:"The kind of record to export."`
		exportInput
		auth.Lifetime
	}
	return handler.Query(op.Spec{
		ID: "records.export_url", Route: "GET /v1/export-url",
		Summary:     "Get a short-lived URL that downloads an export of any size, without a token.",
		Description: "It needs the right to export that kind. The URL gives the records as they are when it is fetched.",
		Example:     `{"kind":"contacts","format":"xlsx"}`, Errors: []fault.Code{fault.LimitExceeded},
	}, func(ctx context.Context, r *handler.Request, in input) (auth.SignedURL, error) {
		k := record.Of(r).Kind(in.Kind)
		if err := r.Permit(k.Op("export")); err != nil {
			return auth.SignedURL{}, err
		}
		if _, err := newExporter(ctx, r, k, in.exportInput); err != nil {
			return auth.SignedURL{}, err
		}
		args := url.Values{"format": {string(in.Format)}, "filter": in.Filter, "expand": in.Expand, "fields": in.Fields, "deleted": {strconv.FormatBool(in.Deleted)}}
		for name, value := range map[string]string{"query": in.Query, "where": in.Where, "sort": in.Sort} {
			if value != "" {
				args.Set(name, value)
			}
		}
		return signer.SignURL(r, http.MethodGet, k.Op("export"), args, in.Lifetime)
	}).InputFor(record.KindNames("kind"))
}
