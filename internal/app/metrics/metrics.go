// Package metrics counts requests, and writes the counts in Prometheus's text
// format. It does without Prometheus's client library, whose packages would be
// initialised at the start of every command and of every sandbox.
package metrics

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/op"
)

// ContentType is that of what this package writes.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// bounds are the upper ends of a histogram's buckets, in seconds.
var bounds = [...]float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60}

// Requests counts the requests that have ended. Every label comes from the
// catalogue and none from a caller, so the series are few. The zero value is
// ready, and is safe for concurrent use.
type Requests struct {
	mu     sync.Mutex
	series map[series]*histogram
}

type series struct {
	operation string
	on        op.Interface
	code      fault.Code
}

type histogram struct {
	// buckets ends with the one for what is past every bound.
	buckets [len(bounds) + 1]int64
	count   int64
	sum     time.Duration
}

// Observe counts a request.
func (m *Requests) Observe(r *audit.Request) {
	s := series{operation: r.Operation, on: r.Interface}
	if r.Err != nil {
		s.code = r.Err.Code
	}
	bucket, _ := slices.BinarySearch(bounds[:], r.Duration.Seconds())
	m.mu.Lock()
	defer m.mu.Unlock()
	h := m.series[s]
	if h == nil {
		if h = new(histogram); m.series == nil {
			m.series = map[series]*histogram{}
		}
		m.series[s] = h
	}
	h.buckets[bucket]++
	h.count++
	h.sum += r.Duration
}

// Write writes the counts by operation, interface and code, and the durations
// by operation.
func (m *Requests) Write(w io.Writer) {
	counts, durations := m.snapshot()
	head(w, "bureau_requests_total", "counter", "Requests that have ended. The code is ok or an error code.")
	for _, s := range slices.SortedFunc(maps.Keys(counts), func(a, b series) int {
		return cmp.Or(cmp.Compare(a.operation, b.operation), cmp.Compare(a.on, b.on), cmp.Compare(a.code, b.code))
	}) {
		fmt.Fprintf(w, "bureau_requests_total{operation=%q,interface=%q,code=%q} %d\n", s.operation, s.on, cmp.Or(string(s.code), "ok"), counts[s])
	}
	const name = "bureau_request_duration_seconds"
	head(w, name, "histogram", "How long requests took, with any wait for a job.")
	for _, operation := range slices.Sorted(maps.Keys(durations)) {
		h, within := durations[operation], int64(0)
		for i, bound := range bounds {
			within += h.buckets[i]
			fmt.Fprintf(w, "%s_bucket{operation=%q,le=\"%g\"} %d\n", name, operation, bound, within)
		}
		fmt.Fprintf(w, "%s_bucket{operation=%q,le=\"+Inf\"} %d\n", name, operation, h.count)
		fmt.Fprintf(w, "%s_sum{operation=%q} %g\n", name, operation, h.sum.Seconds())
		fmt.Fprintf(w, "%s_count{operation=%q} %d\n", name, operation, h.count)
	}
}

func (m *Requests) snapshot() (counts map[series]int64, durations map[string]histogram) {
	counts, durations = map[series]int64{}, map[string]histogram{}
	m.mu.Lock()
	defer m.mu.Unlock()
	for s, h := range m.series {
		s.operation = cmp.Or(s.operation, "unknown")
		total := durations[s.operation]
		for i, n := range h.buckets {
			total.buckets[i] += n
		}
		total.count += h.count
		total.sum += h.sum
		counts[s], durations[s.operation] = h.count, total
	}
	return counts, durations
}

// Gauge writes a gauge that has no labels.
func Gauge(w io.Writer, name, help string, value int64) {
	head(w, name, "gauge", help)
	fmt.Fprintln(w, name, value)
}

// GaugeBy writes a gauge for each value of one label.
func GaugeBy[K ~string](w io.Writer, name, help, label string, values map[K]int) {
	head(w, name, "gauge", help)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(w, "%s{%s=%s} %d\n", name, label, strconv.Quote(string(key)), values[key])
	}
}

func head(w io.Writer, name, kind, help string) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}
