package catalogapi

import (
	"context"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

func listErrors() *op.Operation {
	return handler.Query(op.Spec{
		ID: "errors.list", Route: "GET /v1/errors", Access: op.Public, Only: []op.Interface{op.REST, op.MCP, op.Console},
		Summary: "List every error code, with its status, exit code and remedy.", Example: `{}`,
	}, func(context.Context, *handler.Request, struct{}) (op.Page[fault.Info], error) {
		return op.Page[fault.Info]{Items: fault.All()}, nil
	})
}
