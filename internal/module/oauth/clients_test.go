package oauth_test

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
)

func TestAnAppWithItsOwnScheme(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	const cursor, reversed = "cursor://anysphere.cursor-mcp/oauth/callback", "com.example.app:/back"
	r := register(t, s, fmt.Sprintf(`{"redirect_uris":[%q,%q,"https://www.cursor.example/back","http://localhost:8787/callback"]}`, cursor, reversed))
	ana, a := s.SetUp("ana"), app{t: t, s: s, id: r.want(201).get("client_id")}
	for uri, shown := range map[string]string{cursor: "cursor://anysphere.cursor-mcp", reversed: "com.example.app://"} {
		request := a.ask("redirect_uri", uri)
		ana.Do("oauth.describe", `{"request":%q}`, request).Want("redirect_host", shown, "local", "true")
		approved := ana.Do("oauth.approve", `{"request":%q,"scopes":["crm:read"]}`, request)
		if !strings.HasPrefix(approved.Get("redirect"), uri+"?") {
			t.Errorf("the code goes to %s", approved.Data)
		}
		a.use(a.redeem(query(t, approved).Get("code"), "redirect_uri", uri).want(200)).want(200)
	}
	a.authorize("redirect_uri", "cursor://anysphere.cursor-mcp:1/oauth/callback").refused("invalid_request")
}

// publisher serves metadata documents, and counts the requests for them.
func publisher(t *testing.T) (*httptest.Server, *atomic.Int32) {
	var fetched atomic.Int32
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetched.Add(1)
		id, more := "https://"+r.Host+r.URL.Path, ""
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/client.json", http.StatusFound)
			return
		case "/borrowed":
			id = "https://" + r.Host + "/client.json"
		case "/secret":
			more = `,"token_endpoint_auth_method":"client_secret_basic"`
		case "/large":
			more = `,"x":"` + strings.Repeat("x", 16<<10) + `"`
		case "/broken":
			more = `,`
		}
		fmt.Fprintf(w, `{"client_id":%q,"client_name":"Published","redirect_uris":[%q,"javascript://a/"]%s}`, id, callback, more)
	}))
	t.Cleanup(site.Close)
	return site, &fetched
}

func trusting(t *testing.T, site *httptest.Server, database, allow string) *apptest.Server {
	c := apptest.Config(t, database)
	c.WebhookAllow, c.RootCAs = allow, x509.NewCertPool()
	c.RootCAs.AddCert(site.Certificate())
	return apptest.StartWith(t, c)
}

func TestAClientWithAMetadataDocument(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		site, _ := publisher(t)
		s := trusting(t, site, location, "127.0.0.1")
		ana, a := s.SetUp("ana"), app{t: t, s: s, id: site.URL + "/client.json"}
		if got := send(t, "GET", s.URL+"/.well-known/oauth-authorization-server", "").get("client_id_metadata_document_supported"); got != "true" {
			t.Errorf("support is announced as %q", got)
		}
		for _, path := range []string{"", "/", "/a/../client.json", "/client.json#", "/moved", "/borrowed", "/secret", "/large", "/broken"} {
			a.authorize("client_id", site.URL+path).refused("invalid_client")
		}
		a.authorize("redirect_uri", "https://other.example/back").refused("invalid_request")
		a.authorize("redirect_uri", "javascript://a/").refused("invalid_request")
		ana.Do("oauth.describe", `{"request":%q}`, a.ask()).Want("client_name", "Published", "publisher", "127.0.0.1")
		if n := count(t, s, "oauth_clients"); n != 0 {
			t.Errorf("%d clients were stored before anyone consented", n)
		}
		a.connect(ana)
		a.use(a.refresh(a.connect(ana)).want(200)).want(200)
		ana.Do("grants.list", `{}`).Want("*.client_name", "Published|Published")
	})
}

func TestADocumentIsNotFetchedFromAPrivateAddress(t *testing.T) {
	t.Parallel()
	site, fetched := publisher(t)
	a := app{t: t, s: trusting(t, site, dbtest.New(t, db.SQLite), ""), id: site.URL + "/client.json"}
	if a.authorize().refused("invalid_client"); fetched.Load() != 0 {
		t.Error("the document was fetched")
	}
}
