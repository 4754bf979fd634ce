package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"time"
)

const (
	pocketBase     = "PocketBase"
	leanPocketBase = "PocketBase, lean"
	recordsPath    = "/api/collections/contacts/records"

	// collection has the fields and indexes of Bureau's contacts, for any user
	// who has signed in.
	collection = `{"name": "contacts", "type": "base",
		"listRule": "@request.auth.id != ''", "viewRule": "@request.auth.id != ''", "createRule": "@request.auth.id != ''",
		"indexes": [
			"CREATE UNIQUE INDEX contacts_key ON contacts (email COLLATE NOCASE) WHERE email != ''",
			"CREATE INDEX contacts_company ON contacts (company_id) WHERE company_id != ''"],
		"fields": [
			{"name": "name", "type": "text", "required": true}, {"name": "email", "type": "email"},
			{"name": "phone", "type": "text"}, {"name": "title", "type": "text"}, {"name": "company_id", "type": "text"},
			{"name": "other_emails", "type": "json"}, {"name": "other_phones", "type": "json"},
			{"name": "address", "type": "text"}, {"name": "city", "type": "text"}, {"name": "region", "type": "text"},
			{"name": "postal_code", "type": "text"}, {"name": "country", "type": "text"}, {"name": "notes", "type": "text"},
			{"name": "tags", "type": "json"}, {"name": "custom_fields", "type": "json"},
			{"name": "created_at", "type": "autodate", "onCreate": true},
			{"name": "updated_at", "type": "autodate", "onCreate": true, "onUpdate": true}]}`

	// leanCollection is the least that holds the data, with no index, for a superuser.
	leanCollection = `{"name": "contacts", "type": "base", "fields": [
		{"name": "name", "type": "text", "required": true}, {"name": "email", "type": "email"},
		{"name": "phone", "type": "text"}, {"name": "title", "type": "text"}, {"name": "notes", "type": "text"}]}`
)

// startPocketBase starts PocketBase with its defaults and the same contacts.
func (b *bench) startPocketBase(ctx context.Context, name string) (*contender, error) {
	const email = "bench@example.com"
	dir, password := "--dir="+b.path(name), rand.Text()
	if _, err := output(ctx, nil, b.pocketbase, "superuser", "upsert", email, password, dir); err != nil {
		return nil, err
	}
	serve := func() (*server, error) {
		return start(ctx, b.path(name+".log"), "/api/health", func(address string) *exec.Cmd {
			return exec.Command(b.pocketbase, "serve", "--http="+address, "--automigrate=false", "--dev=false", dir)
		})
	}
	s, err := serve()
	if err != nil {
		return nil, err
	}
	token, err := b.seedPocketBase(ctx, s, email, password, name == leanPocketBase)
	// It starts afresh, so that its memory is that of serving and not of seeding.
	if s.stop(); err != nil {
		return nil, err
	}
	s, err = serve()
	return &contender{name: name, server: s, work: b.pocketBaseWork(token)}, err
}

// seedPocketBase returns the header of an ordinary user or, for the lean set-up, of the superuser.
func (b *bench) seedPocketBase(ctx context.Context, s *server, email, password string, lean bool) (string, error) {
	var admin, user struct{ Token string }
	definition, caller := collection, &user
	if lean {
		definition, caller = leanCollection, &admin
	}
	login := fmt.Sprintf(`{"identity":%q,"password":%q}`, email, password)
	for _, step := range []struct {
		path, body string
		answer     any
	}{
		{"/api/collections/_superusers/auth-with-password", login, &admin},
		{"/api/collections", definition, new(json.RawMessage)},
		{"/api/collections/users/records", fmt.Sprintf(`{"email":%q,"password":%q,"passwordConfirm":%[2]q}`, email, password), new(json.RawMessage)},
		{"/api/collections/users/auth-with-password", login, &user},
	} {
		if err := s.call(ctx, http.MethodPost, step.path, admin.Token, step.body, step.answer); err != nil {
			return "", err
		}
	}
	token := "Authorization: " + caller.Token + "\r\n"
	_, err := each(func(n int) exchange {
		return exchange{http.MethodPost, recordsPath, token, fmt.Sprintf(`{"id":"%015d",%s}`, n, nth(n).fields()), 200, surname(n), 1}
	}).drive(ctx, s.address, b.connections, time.Hour, b.contacts)
	return token, err
}

func (b *bench) pocketBaseWork(token string) map[string]*workload {
	// Newest first, as in Bureau, by the order that costs PocketBase nothing.
	const page = recordsPath + "?perPage=50&skipTotal=1&sort=-@rowid"
	return map[string]*workload{
		get: each(func(n int) exchange {
			n = scatter(n, b.contacts)
			return exchange{http.MethodGet, fmt.Sprintf("%s/%015d", recordsPath, n), token, "", 200, surname(n), 1}
		}),
		list: each(func(int) exchange { return exchange{http.MethodGet, page, token, "", 200, "@example.com", 50} }),
		search: each(func(n int) exchange {
			filter := url.QueryEscape(`name~"` + surname(scatter(n, b.contacts)) + `"`)
			return exchange{http.MethodGet, page + "&filter=" + filter, token, "", 200, "@example.com", 1}
		}),
		create: each(func(n int) exchange {
			n += b.contacts
			return exchange{http.MethodPost, recordsPath, token, "{" + nth(n).fields() + "}", 200, surname(n), 1}
		}),
	}
}
