package metrics_test

import (
	"strings"
	"testing"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/metrics"
	"github.com/bureauhq/bureau/internal/audit"
	"github.com/bureauhq/bureau/internal/op"
)

func TestBucketsAreCumulativeAndIncludeTheirBound(t *testing.T) {
	var m metrics.Requests
	m.Observe(&audit.Request{Operation: "a.b", Interface: op.REST, Duration: time.Millisecond})
	m.Observe(&audit.Request{Operation: "a.b", Interface: op.REST, Duration: 2 * time.Millisecond})
	m.Observe(&audit.Request{Operation: "a.b", Interface: op.MCP, Duration: time.Hour, Err: fault.New(fault.Timeout)})
	m.Observe(&audit.Request{Interface: op.REST, Err: fault.New(fault.NotFound)})
	var out strings.Builder
	m.Write(&out)
	for _, line := range []string{
		`bureau_requests_total{operation="a.b",interface="rest",code="ok"} 2`,
		`bureau_requests_total{operation="a.b",interface="mcp",code="timeout"} 1`,
		`bureau_requests_total{operation="unknown",interface="rest",code="not_found"} 1`,
		`bureau_request_duration_seconds_bucket{operation="a.b",le="0.001"} 1`,
		`bureau_request_duration_seconds_bucket{operation="a.b",le="60"} 2`,
		`bureau_request_duration_seconds_bucket{operation="a.b",le="+Inf"} 3`,
		`bureau_request_duration_seconds_sum{operation="a.b"} 3600.003`,
	} {
		if !strings.Contains(out.String(), "\n"+line+"\n") {
			t.Errorf("no line %s in:\n%s", line, &out)
		}
	}
}

func BenchmarkObserve(b *testing.B) {
	var m metrics.Requests
	r := &audit.Request{Operation: "contacts.get", Interface: op.REST, Duration: time.Millisecond}
	for b.Loop() {
		m.Observe(r)
	}
}
