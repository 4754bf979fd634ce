// Package table holds the tools that convert, describe and query tables. They read
// files exactly as the importer does.
package table

import "github.com/bureauhq/bureau/internal/op"

// Tools returns the table tools.
func Tools() []*op.Operation { return []*op.Operation{convertTool(), infoTool(), queryTool()} }
