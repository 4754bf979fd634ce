package op

import "github.com/bureauhq/bureau/internal/schema"

// A Handler is an operation's function with its types erased. Only the pipeline
// and the job queue call one, and they know the type that each [Kind] has.
type Handler interface {
	Kind() Kind
}

// Declare makes the operation that takes In and answers with Out, and whose
// function newHandler returns. It serves [Tool] and the constructors of package
// handler, which are what a module calls.
func Declare[In, Out any, H Handler](spec Spec, newHandler func(*Operation) H) *Operation {
	if spec.Module == "" {
		spec.Module = spec.Scope.Module()
	}
	o := &Operation{Spec: spec}
	o.Handler = newHandler(o)
	o.Kind = o.Handler.Kind()
	var out Out
	switch out := any(out).(type) {
	case *Stream:
	case page:
		o.Output, o.Paged = &schema.Field{Type: schema.Array, Items: out.item()}, true
	default:
		o.Output = schema.For[Out]()
	}
	return o.Reshape(schema.For[In](), nil)
}

// Reshape replaces the schemas that came from the function's types, and
// returns o. It serves the record engine, whose functions take [schema.Args]
// and return [json.RawMessage] for every kind. A nil schema is left as it is.
func (o *Operation) Reshape(input, output *schema.Field) *Operation {
	if input != nil {
		o.Input, o.Args = input, input.With(optionsFor(o)...)
	}
	if output != nil {
		o.Output = output
	}
	return o
}
