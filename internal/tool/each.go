package tool

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Each calls fn for every input, on all cores, and gives each call a [Run] of
// its own. What they make joins r in the order of the inputs, and what they
// return becomes the info {"files": […]}.
//
// An input whose call fails or panics loses its own outputs and is listed in
// the result's failures; the rest go on. The job then ends with the first of
// those errors, so the tool need only return what Each returns.
func Each[F Input, I any](ctx context.Context, r *Run, inputs []F, fn func(context.Context, *Run, F) (I, error)) (Infos[I], error) {
	return each(ctx, r, inputs, runtime.GOMAXPROCS(0), fn)
}

// EachInTurn is [Each] one input at a time, for work that uses all cores by itself.
func EachInTurn[F Input, I any](ctx context.Context, r *Run, inputs []F, fn func(context.Context, *Run, F) (I, error)) (Infos[I], error) {
	return each(ctx, r, inputs, 1, fn)
}

func each[F Input, I any](ctx context.Context, r *Run, inputs []F, workers int, fn func(context.Context, *Run, F) (I, error)) (Infos[I], error) {
	reports, infos := make([]Report, len(inputs)), make([]*I, len(inputs))
	meter := meter{parts: make([]float64, len(inputs)), report: r.Progress}
	var group errgroup.Group
	group.SetLimit(workers)
	for i, in := range inputs {
		group.Go(func() error {
			ref, name := in.Label()
			part := &Run{host: r.host, serial: r.serial, ref: ref, subject: name, progress: func(done float64) { meter.set(i, done) }}
			var info I
			failure := Attempt(func() (err error) {
				info, err = fn(ctx, part, in)
				return err
			})
			if failure != nil {
				failure.Input = ref
				reports[i].Failures = []Failure{*failure}
			} else {
				reports[i], infos[i] = part.Report(), &info
			}
			part.Progress(1)
			return ctx.Err()
		})
	}
	err := group.Wait()

	var all Infos[I]
	for i, report := range reports {
		if infos[i] != nil {
			all.Files = append(all.Files, *infos[i])
		}
		r.add(report)
	}
	return all, err
}

// Infos is the info of a tool that works file by file: one entry for each input
// that succeeded.
type Infos[T any] struct {
	Files []T `json:"files" doc:"One entry for each input that succeeded, in the order given."`
}

// A meter averages the progress of several parts.
type meter struct {
	mu     sync.Mutex
	parts  []float64
	sum    float64
	report func(float64)
}

func (m *meter) set(part int, done float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if done > m.parts[part] {
		m.sum += done - m.parts[part]
		m.parts[part] = done
		m.report(m.sum / float64(len(m.parts)))
	}
}
