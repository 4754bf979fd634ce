package search_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/internal/search"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

const workspace = "ws_default"

func put(tb testing.TB, d *db.DB, id, text string) {
	tb.Helper()
	if err := d.Write(tb.Context(), workspace, func(tx *db.Tx) error { return search.PutText(tb.Context(), tx, id, text) }); err != nil {
		tb.Fatal(err)
	}
}

func find(tb testing.TB, h db.Handle, query string) string {
	tb.Helper()
	subquery, arg := search.TextIDs(h.Dialect(), search.Parse(query))
	ids, err := db.All(tb.Context(), h, db.Column[string], `SELECT id FROM `+subquery+` found ORDER BY id`, arg)
	if err != nil {
		tb.Fatalf("search for %q: %v", query, err)
	}
	return strings.Join(ids, " ")
}

func TestMatches(t *testing.T) {
	texts := map[string]string{
		"accent": "Hábito de Åse Søren Straße Łukasz İpek",
		"cjk":    "山田太郎 ｶﾀｶﾅ 김철수 iPhone手机",
		"cyril":  "Пётр Ильич ΟΔΥΣΣΕΥΣ",
		"email":  "Write to <A@B.co>, or ana.ruiz+crm@example.com.",
		"near":   "a b co",
		"syntax": "O'Brien AND NOT near:me 50% x-ray",
		"long":   strings.Repeat("é", 5000),
		"phone":  "+34 612-345 678",
		"empty":  "…",
	}
	queries := map[string]string{
		"habito": "accent", "HÁB": "accent", "ha\u0301bito": "accent", "abito": "", "ase soren": "accent", "strasse": "accent",
		"lukasz ipek": "accent", "habito nobody": "",
		"山田": "cjk", "田太": "cjk", "郎": "cjk", "山田太郎": "cjk", "山郎": "", "カタカナ": "cjk", "철수": "cjk", "iph 手机": "cjk",
		"612345678": "phone", "+34612": "phone", "612 345": "phone", "345678": "",
		"петр": "cyril", "οδυσσευς": "cyril",
		"a@b.co": "email", "A@B": "email", "ana.ruiz+crm@example.com": "email", "@example.com": "email", "ruiz": "email", "a@b.com": "",
		"o'brien": "syntax", "NOT": "syntax", "near:me": "syntax", `"x-ray`: "syntax", "50%": "syntax", "-ray*": "syntax", "ray OR habito": "",
		`"`: "", "*": "", "'": "", `\`: "", "@": "", "": "", "&|!():": "",
		strings.Repeat("e", 400): "long",
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location)
		for id, text := range texts {
			put(t, d, id, text)
		}
		for query, want := range queries {
			if got := find(t, d.Read(workspace), query); got != want {
				t.Errorf("search for %.30q found %q, want %q", query, got, want)
			}
		}
		if got := find(t, d.Read("ws_other"), "habito"); got != "" {
			t.Errorf("another workspace found %q", got)
		}
	})
}

func TestReplaceAndDrop(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location)
		put(t, d, "x", "first")
		put(t, d, "x", "second")
		if old, now := find(t, d.Read(workspace), "first"), find(t, d.Read(workspace), "second"); old != "" || now != "x" {
			t.Errorf("the old text found %q and the new one %q", old, now)
		}
		for range 2 {
			if err := d.Write(t.Context(), workspace, func(tx *db.Tx) error { return search.DropText(t.Context(), tx, "x") }); err != nil {
				t.Fatal(err)
			}
		}
		put(t, d, "y", "third") // takes the dropped row's place on SQLite
		if got := find(t, d.Read(workspace), "second"); got != "" {
			t.Errorf("a dropped text found %q", got)
		}
	})
}

func TestHugeTextIsIndexedFromItsStart(t *testing.T) {
	var text strings.Builder
	for i := range 150_000 {
		text.WriteString(" word" + strconv.Itoa(i) + "x")
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		d := dbtest.Open(t, location)
		put(t, d, "x", text.String())
		if early, late := find(t, d.Read(workspace), "word50000x"), find(t, d.Read(workspace), "word149999x"); early != "x" || late != "" {
			t.Errorf("an early word found %q and the last one %q", early, late)
		}
	})
}

// FuzzQuery checks that any text is a query, and finds itself if it has a word.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{`"`, "a@b.co", "山田 太郎", "x' OR '1", "NEAR(a b)", "a\x00b", "\xff", "ǅ@ﬁ", "@@.", "\u0903"} {
		f.Add(seed)
	}
	d := dbtest.Open(f, dbtest.New(f, db.SQLite))
	f.Fuzz(func(t *testing.T, text string) {
		put(t, d, "x", text)
		hasWord := len(search.Words(text)) > 0
		if found := find(t, d.Read(workspace), text) == "x"; found != hasWord {
			t.Errorf("%q found itself: %v, want %v", text, found, hasWord)
		}
	})
}

// A phone number is looked for in hundreds of spellings, which must not turn PostgreSQL from its index.
func TestAPhoneNumberIsFoundThroughTheIndex(t *testing.T) {
	d, ctx := dbtest.Open(t, dbtest.Migrated(t, db.PostgreSQL)), t.Context()
	err := d.Write(ctx, workspace, func(tx *db.Tx) error {
		return errors.Join(tx.Exec(ctx, `INSERT INTO texts_search (workspace_id, id, terms)
			SELECT :workspace, n::text, array_to_tsvector(ARRAY[(2025550000 + n)::text]) FROM generate_series(1, 20000) AS n`),
			tx.Global().Exec(ctx, `ANALYZE texts_search`))
	})
	from, arg := search.Texts.Matching(db.PostgreSQL, search.Parse("202 555 0199"))
	steps, failure := db.All(ctx, d.Read(workspace), db.Column[string], `EXPLAIN SELECT id FROM `+from, arg)
	if plan := strings.Join(steps, "\n"); err != nil || failure != nil || !strings.Contains(plan, "texts_terms") {
		t.Errorf("%v, %v: %.2000s", err, failure, plan)
	}
}
