package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"
	"time"
)

// A contender is a running server, and the work that it can be given.
type contender struct {
	*server
	name string
	work map[string]*workload
	// prepare, if not nil, is called before each turn.
	prepare func(ctx context.Context, work string) error
}

// A score is a contender's turns at one kind of work.
type score struct {
	rates     []float64
	latencies []time.Duration
}

func (s *score) rate() float64 { return quantile(s.rates, 0.5) }

// settle is the pause after a turn, in which a server does what it had put off.
const settle = 500 * time.Millisecond

func (b *bench) measureServers(ctx context.Context) error {
	contenders, err := b.startAll(ctx)
	for _, c := range contenders {
		defer c.stop()
	}
	if err != nil {
		return err
	}
	time.Sleep(3 * time.Second)
	idle := map[*contender]string{}
	for _, c := range contenders {
		idle[c] = c.memory("VmRSS")
	}
	scores := map[string]map[*contender]*score{}
	// Creating comes last, so that all else is measured on the same contacts.
	works := []string{get, list, search, getOverMCP, refused401, refused422, refused429, trivialJob, create}
	for _, group := range [][]string{works[:len(works)-1], {create}} {
		for round := range b.rounds {
			log.Printf("round %d of %d", round+1, b.rounds)
			for _, work := range group {
				if err := b.takeTurns(ctx, contenders, work, scores); err != nil {
					return err
				}
			}
		}
	}
	report(works, contenders, scores)
	heading("Memory", "Idle", "Peak")
	for _, c := range contenders {
		row(c.name, idle[c], c.memory("VmHWM"))
	}
	return nil
}

// startAll returns the contenders that it started, even if one then failed.
func (b *bench) startAll(ctx context.Context) (started []*contender, err error) {
	for _, candidate := range []struct {
		wanted bool
		start  func() (*contender, error)
	}{
		{true, func() (*contender, error) { return b.startBureau(ctx, "Bureau", "") }},
		{b.postgres != "", func() (*contender, error) { return b.startBureau(ctx, "Bureau on PostgreSQL", b.postgres) }},
		{b.pocketbase != "", func() (*contender, error) { return b.startPocketBase(ctx, pocketBase) }},
		{b.pocketbase != "", func() (*contender, error) { return b.startPocketBase(ctx, leanPocketBase) }},
	} {
		if !candidate.wanted {
			continue
		}
		c, err := candidate.start()
		if err != nil {
			return started, err
		}
		log.Printf("%s is serving %d contacts", c.name, b.contacts)
		started = append(started, c)
	}
	return started, nil
}

func (b *bench) takeTurns(ctx context.Context, contenders []*contender, work string, scores map[string]map[*contender]*score) error {
	if !b.wants(work) {
		return nil
	}
	if scores[work] == nil {
		scores[work] = map[*contender]*score{}
	}
	connections := b.connections
	if work == trivialJob {
		connections = 1
	}
	for _, c := range contenders {
		if _, can := c.work[work]; !can {
			continue
		}
		if c.prepare != nil {
			if err := c.prepare(ctx, work); err != nil {
				return err
			}
		}
		t, err := c.work[work].drive(ctx, c.address, connections, b.duration, math.MaxInt)
		if err != nil {
			return fmt.Errorf("%s: %s: %w", c.name, work, err)
		}
		if scores[work][c] == nil {
			scores[work][c] = new(score)
		}
		s := scores[work][c]
		s.rates, s.latencies = append(s.rates, t.perSecond), append(s.latencies, t.latencies...)
		time.Sleep(settle)
	}
	return nil
}

// report prints each of Bureau's scores with its ratio: to each PocketBase's at the same
// work, or where they have none, to its own at getting one.
func report(works []string, contenders []*contender, scores map[string]map[*contender]*score) {
	isPeer := func(c *contender) bool { return strings.HasPrefix(c.name, pocketBase) }
	heading("Work", "Server", "A second", "Median", "p99", "Ratio")
	for _, work := range works {
		for _, c := range contenders {
			s := scores[work][c]
			if s == nil {
				continue
			}
			var ratios []string
			for _, peer := range contenders {
				if theirs := scores[work][peer]; isPeer(peer) && !isPeer(c) && theirs != nil {
					ratios = append(ratios, fmt.Sprintf("%.2f× %s", s.rate()/theirs.rate(), peer.name))
				}
			}
			if own := scores[get][c]; ratios == nil && !isPeer(c) && own != nil && work != get && work != trivialJob {
				ratios = append(ratios, fmt.Sprintf("%.2f× its get", s.rate()/own.rate()))
			}
			row(work, c.name, fmt.Sprintf("%.0f", s.rate()), milliseconds(quantile(s.latencies, 0.5)), milliseconds(quantile(s.latencies, 0.99)), strings.Join(ratios, "; "))
		}
	}
}
