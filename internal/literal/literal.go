// Package literal checks values that are saved now and given to an operation later: the
// arguments of an automation's step, and a form's fixed values.
//
// An operation's schema does not know what only the record engine does, such as a deal's
// stages, a custom field's choices or the names in a where. This package asks the engine.
package literal

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/record"
	"github.com/bureauhq/bureau/internal/schema"
)

// Check returns what the record engine finds wrong with some of an operation's arguments.
// It changes nothing. It passes over what is missing, since that may be given later, and
// over what the operation's schema refuses, which is for the caller to report.
func Check(ctx context.Context, outer *handler.Tx, o *op.Operation, args schema.Args) ([]fault.FieldError, error) {
	k := record.Within(outer).Kind(o.Group())
	if k == nil {
		return nil, nil
	}
	// The request is a copy, so that the check adds no warning or permit to the caller's own.
	r := *outer.Request
	r.DB, r.Origin.Interface = outer.DB.Handle, op.Automation
	valid := schema.Args{}
	for _, f := range o.Input.Fields {
		if value, _ := f.Check(f.Name, args[f.Name], schema.Lenient); value != nil {
			valid[f.Name] = value
		}
	}
	var refusals []error
	switch o.ID {
	case k.Op("create"), k.Op("update"), k.Op("upsert"):
		refusals = append(refusals, tryCreate(ctx, &handler.Tx{Request: &r, DB: outer.DB, Model: outer.Model}, k, valid))
	case k.Op("get"):
		refusals = append(refusals, checkView(&r, k, valid))
	case k.Op("list"):
		refusals = append(refusals, checkSelection(ctx, &r, k, valid), checkView(&r, k, valid))
	case k.Op("export"):
		refusals = append(refusals, checkSelection(ctx, &r, k, valid))
	case k.Op("aggregate"):
		delete(valid, "sort") // which there names a group or a measure
		refusals = append(refusals, checkSelection(ctx, &r, k, valid))
	}
	return problemsWith(valid, refusals)
}

var errRollBack = errors.New("the record was only tried")

// tryCreate makes a record of the values, and rolls that back.
func tryCreate(ctx context.Context, tx *handler.Tx, k *record.Kind, values schema.Args) (refusal error) {
	err := tx.DB.Try(ctx, func() error {
		_, refusal = k.In(tx).Implicit().Create(ctx, values)
		return errRollBack
	})
	if !errors.Is(err, errRollBack) {
		return err
	}
	return refusal
}

func checkSelection(ctx context.Context, r *handler.Request, k *record.Kind, args schema.Args) error {
	var selection record.Selection
	if err := json.Unmarshal(args.JSON(), &selection); err != nil {
		return err
	}
	_, _, err := k.Where(ctx, r, selection)
	return err
}

func checkView(r *handler.Request, k *record.Kind, args schema.Args) error {
	var view record.View
	if err := json.Unmarshal(args.JSON(), &view); err != nil {
		return err
	}
	_, err := k.Shape(r, view)
	return err
}

// asJSONPath turns lines[0].quantity into lines.0.quantity.
var asJSONPath = strings.NewReplacer("[", ".", "]", "")

// problemsWith returns the field errors that are about a value in args. Any other refusal,
// such as a conflict, may no longer hold when the call is made.
func problemsWith(args schema.Args, refusals []error) (problems []fault.FieldError, _ error) {
	given := gjson.ParseBytes(args.JSON())
	for _, err := range refusals {
		if err == nil {
			continue
		}
		refusal := fault.From(err)
		if refusal.Retryable || refusal.Code == fault.Cancelled {
			return nil, err
		}
		for _, problem := range refusal.FieldErrors {
			if given.Get(asJSONPath.Replace(problem.Field)).Exists() {
				problems = append(problems, problem)
			}
		}
	}
	return problems, nil
}
