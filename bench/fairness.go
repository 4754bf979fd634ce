package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// What a server must keep to while one workspace abuses it: another's 99th
// percentile stays within slowdown times its quiet median, or within leeway.
const (
	slowdown  = 20
	leeway    = 100 * time.Millisecond
	maxMemory = 250 // MiB
)

// pause is the time between the requests of a caller who behaves.
const pause = 10 * time.Millisecond

// A scene is a server with two workspaces. One is large and has the abuser and a
// person in its console. The other has a bystander.
type scene struct {
	*server
	store store
	// abuser, bystander and person are headers with their credentials.
	abuser, bystander, person string
	// duplicate is a company with many deals, and survivor one with none.
	survivor, duplicate string
	// contact is one of the bystander's.
	contact string
}

func (b *bench) measureFairness(ctx context.Context) error {
	if err := b.abuseOn(ctx, "SQLite", ""); err != nil || b.postgres == "" {
		return err
	}
	return b.abuseOn(ctx, "PostgreSQL", b.postgres)
}

func (b *bench) abuseOn(ctx context.Context, name, database string) error {
	s := &scene{store: store{b.bureau, []string{"BUREAU_DATA_DIR=" + b.path("abused-"+name), "BUREAU_DATABASE=" + database}}}
	if err := b.fill(ctx, s); err != nil {
		return err
	}
	var err error
	s.server, err = start(ctx, b.path("abused.log"), "/readyz", func(address string) *exec.Cmd {
		command := exec.Command(b.bureau, "serve", "--listen", address, "--rate-limit", "0")
		command.Env = append(os.Environ(), s.store.variables...)
		return command
	})
	if err != nil {
		return err
	}
	defer s.stop()
	if err := s.signIn(ctx); err != nil {
		return err
	}
	log.Printf("Bureau is serving %d contacts and %d deals on %s", b.contacts, b.deals, name)

	length := time.Duration(b.rounds) * b.duration
	quiet, err := s.endure(ctx, abuse{run: func(context.Context) error { return nil }}, length)
	if err != nil {
		return err
	}
	heading("On "+name, "Get: median", "p99", "Create: median", "p99", "Console: p99", "Peak memory", "Within bounds")
	s.report("Quiet", quiet, quiet)
	abuses := s.abuses()
	for _, a := range append(abuses, together(abuses)) {
		if !b.wants(a.name) {
			continue
		}
		felt, err := s.endure(ctx, a, length)
		if err != nil {
			return fmt.Errorf("%s: %w", a.name, err)
		}
		s.report(a.name, felt, quiet)
	}
	return nil
}

// fill stores what the abuses need, and makes the callers.
func (b *bench) fill(ctx context.Context, s *scene) (err error) {
	if _, err := s.store.seed(ctx, b.path("contacts.jsonl"), b.contacts); err != nil {
		return err
	}
	do := func(args ...string) string {
		var made struct{ ID string }
		if err == nil {
			err = s.store.do(ctx, &made, args...)
		}
		return made.ID
	}
	s.survivor, s.duplicate = do("companies", "create", "--name", "Acme"), do("companies", "create", "--name", "Acme Inc")
	deals := strings.Repeat(`{"name":"Deal","company_id":"`+s.duplicate+`"}`+"\n", b.deals)
	if err := os.WriteFile(b.path("deals.jsonl"), []byte(deals), 0o600); err != nil {
		return err
	}
	do("deals", "import", b.path("deals.jsonl"))
	do("workspaces", "create", "other")
	s.contact = do("contacts", "create", "--name", "Ana", "--workspace", "other")
	do("accounts", "create", "--username", "ana", "--password", password, "--role", "owner")
	if err == nil {
		s.abuser, err = s.store.header(ctx)
	}
	if err == nil {
		s.bystander, err = s.store.header(ctx, "--workspace", "other")
	}
	return err
}

const password = "a long phrase for a benchmark"

func (s *scene) signIn(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+s.address+"/v1/auth/login",
		strings.NewReader(`{"username":"ana","password":"`+password+`"}`))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	cookies := response.Cookies()
	if len(cookies) == 0 {
		return fmt.Errorf("sign in: %s", response.Status)
	}
	s.person = "Cookie: " + cookies[0].Name + "=" + cookies[0].Value + "\r\n"
	return nil
}

// latencies are those of the callers who behave.
type latencies struct{ get, create, console []time.Duration }

// endure has the others make their requests during an abuse. Each must succeed.
func (s *scene) endure(ctx context.Context, a abuse, length time.Duration) (felt latencies, err error) {
	if err := s.store.do(ctx, nil, "workspaces", "update", "default", "--rate-limit", strconv.Itoa(a.rateLimit)); err != nil {
		return felt, err
	}
	time.Sleep(2 * settle) // for the server to learn of that
	ctx, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.run(ctx) })
	watch := func(into *[]time.Duration, pause time.Duration, x exchange) {
		group.Go(func() (err error) {
			*into, err = s.behave(ctx, pause, x)
			return err
		})
	}
	watch(&felt.get, pause, exchange{http.MethodGet, contactPath + "/" + s.contact, s.bystander, "", 200, "Ana", 1})
	watch(&felt.create, pause, exchange{http.MethodPost, contactPath, s.bystander, `{"name":"Ben"}`, 201, "Ben", 1})
	watch(&felt.console, 10*pause, exchange{http.MethodGet, "/v1/admin/tokens", s.person, "", 200, `"request_id"`, 1})
	watch(new([]time.Duration), 10*pause, exchange{http.MethodGet, "/readyz", "", "", 200, "ok", 1})
	return felt, group.Wait()
}

// behave makes an exchange after each pause until ctx ends. The last is waited
// for, so that a request which hangs is counted.
func (s *scene) behave(ctx context.Context, pause time.Duration, x exchange) (took []time.Duration, _ error) {
	open, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	c, err := dial(open, s.address)
	for ; err == nil && (took == nil || ctx.Err() == nil); time.Sleep(pause) {
		sent := time.Now()
		err = c.do(x)
		took = append(took, time.Since(sent))
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", x.method, x.path, err)
	}
	return took, nil
}

func (s *scene) report(name string, felt, quiet latencies) {
	holds := func(felt, quiet []time.Duration) bool {
		return quantile(felt, 0.99) <= max(leeway, slowdown*quantile(quiet, 0.5))
	}
	at := func(latencies []time.Duration, share float64) string { return milliseconds(quantile(latencies, share)) }
	peak, verdict := s.memory("VmHWM"), "no"
	if mib, err := strconv.Atoi(strings.TrimSuffix(peak, " MiB")); err == nil && mib < maxMemory && holds(felt.get, quiet.get) && holds(felt.create, quiet.create) {
		verdict = "yes"
	}
	row(name, at(felt.get, 0.5), at(felt.get, 0.99), at(felt.create, 0.5), at(felt.create, 0.99), at(felt.console, 0.99), peak, verdict)
}
