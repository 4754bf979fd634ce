package reference_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/transport/reference"
)

func TestCommittedPagesAreCurrent(t *testing.T) {
	source := reference.Source{Catalog: apptest.Start(t).Catalog}
	for _, name := range []string{"errors.md", "operations.md", "tools.md"} {
		testenv.Generated(t, "../../../docs/reference/"+name, source.Text(name))
	}
}

// get fetches a page without a credential.
func get(t *testing.T, url, contentType string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), contentType) {
		t.Fatalf("GET %s: %s, %s, %v", url, response.Status, response.Header.Get("Content-Type"), err)
	}
	return string(body)
}

func TestEveryDocsURLLeadsToItsCode(t *testing.T) {
	s := apptest.Start(t)
	address, anchor, _ := strings.Cut(s.Owner().Fail(fault.ValidationFailed, "contacts.create", `{}`).DocsURL, "#")
	page := get(t, address, "text/html")
	anchors := []string{anchor}
	for _, row := range fault.All() {
		anchors = append(anchors, string(row.Code))
	}
	for _, anchor := range anchors {
		if strings.Count(page, ` id="`+anchor+`"`) != 1 {
			t.Errorf("the page has no one anchor %s", anchor)
		}
	}
	if strings.Contains(page, "<script") {
		t.Error("the page has a script")
	}
}

func TestGuideNamesOnlyWhatExists(t *testing.T) {
	s := apptest.Start(t)
	guide := get(t, s.URL+"/llms.txt", "text/plain")
	links := regexp.MustCompile(`\]\((http.*?)\)`).FindAllStringSubmatch(guide, -1)
	routes := regexp.MustCompile("`(GET|POST) (/v1[^`?]*)").FindAllStringSubmatch(guide, -1)
	if len(links) == 0 || len(routes) == 0 || len(guide) > 8000 {
		t.Fatalf("the guide has %d links, %d routes and %d bytes", len(links), len(routes), len(guide))
	}
	for _, link := range links {
		get(t, link[1], "")
	}
	document := get(t, s.URL+"/v1/openapi.json", "application/json")
	for _, route := range routes {
		path := regexp.MustCompile(`[A-Z_]{2,}`).ReplaceAllString(route[2], `\{\w+\}`)
		if !regexp.MustCompile(`"` + path + `":\{`).MatchString(document) {
			t.Errorf("there is no route %s", route[2])
		}
	}
}
