package sandbox

import (
	"context"
	"time"
)

const (
	spareCount = 2
	// spareLife is how long a spare waits for a run, so that an idle server has none.
	spareLife = time.Minute
)

// Spares are children that have been started ahead, which is most of what a short run
// costs. Each still serves one run only. The nil Spares has none.
type Spares struct {
	wanted chan struct{}
	ready  chan *process
}

// NewSpares returns spares, of which there are none until [Spares.Keep] is called.
func NewSpares() *Spares {
	return &Spares{wanted: make(chan struct{}, spareCount), ready: make(chan *process, spareCount)}
}

// Keep starts spares while there are runs, until the context ends.
func (s *Spares) Keep(ctx context.Context) {
	defer s.dismiss()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(spareLife):
			s.dismiss()
		case <-s.wanted:
			for len(s.ready) < spareCount {
				p, err := startProcess()
				if err != nil {
					break // the next run reports it
				}
				s.ready <- p
			}
		}
	}
}

func (s *Spares) dismiss() {
	for p := s.next(); p != nil; p = s.next() {
		_ = p.end() // it was killed
	}
}

func (s *Spares) next() *process {
	select {
	case p := <-s.ready:
		return p
	default:
		return nil
	}
}

// take returns a spare that is still alive, or else a new child.
func (s *Spares) take() (*process, error) {
	if s == nil {
		return startProcess()
	}
	p := s.next()
	select {
	case s.wanted <- struct{}{}:
	default:
	}
	if p != nil {
		if _, err := p.stdin.Write([]byte(" ")); err == nil {
			return p, nil
		}
		_ = p.end() // something else has killed it
	}
	return startProcess()
}
