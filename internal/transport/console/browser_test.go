package console_test

import (
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// A browser is a tab of headless Chromium. Its test fails if a script throws, or
// if a page breaks its own Content-Security-Policy.
type browser struct {
	t   *testing.T
	ctx context.Context
	// base is the URL of the server, for open.
	base string
}

func openBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.WindowSize(1280, 900), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	ctx, cancel := context.WithCancel(t.Context())
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	ctx, _ = chromedp.NewContext(ctx)
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Source == "security" {
				t.Errorf("%s: %s", m.URL, m.Text)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		stop()
		<-heard
	})
	if err := chromedp.Do(ctx); err != nil { // the browser lives as long as the context of its first step
		t.Fatal(err)
	}
	return browser{t: t, ctx: ctx}
}

// stepTimeout ends the wait for what will never come.
const stepTimeout = time.Minute

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v, in: %s", err, b.see("main"))
	}
}

// leave does what leads to another page, and waits until that has loaded.
func (b browser) leave(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, step); err != nil {
		b.t.Fatalf("%v, in: %s", err, b.see("main"))
	}
}

// press follows the link or button with the text.
func (b browser) press(text string) {
	b.t.Helper()
	b.leave(chromedp.Click(fmt.Sprintf(`(//a[normalize-space()=%q or strong[normalize-space()=%[1]q]]|//button[normalize-space()=%[1]q])[1]`, text)))
}

// click presses the link or button with the text, where that stays on the page.
func (b browser) click(text string) {
	b.t.Helper()
	b.do(chromedp.Click(fmt.Sprintf(`(//main//a[normalize-space()=%q]|//button[normalize-space()=%[1]q]|//summary[normalize-space()=%[1]q])[1]`, text)))
}

// drop lets go of files, each a name and its content, over an element.
func drop(selector string, files ...string) chromedp.Action[chromedp.Void] {
	return chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`{
		const dataTransfer = new DataTransfer(), files = %s;
		for (let i = 0; i < files.length; i += 2) dataTransfer.items.add(new File([files[i + 1]], files[i]));
		document.querySelector(%q).dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
	}`, schema.Marshal(files), selector))
}

func field(name string) chromedp.CSS { return chromedp.CSS(fmt.Sprintf(`main [name=%q]`, name)) }

// fill types into pairs of a control's name and a text.
func (b browser) fill(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		b.do(chromedp.SendKeys(field(pairs[i]), pairs[i+1]))
	}
}

func (b browser) eval(script string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return value
}

// see checks that an element shows each of the texts, and returns all that it shows.
func (b browser) see(selector string, texts ...string) string {
	b.t.Helper()
	shown := b.eval(fmt.Sprintf(`(document.querySelector(%q) ?? {innerText: "nothing, in: " + document.body.innerText}).innerText`, selector))
	for _, text := range texts {
		if !strings.Contains(shown, text) || strings.HasPrefix(shown, "nothing, in: ") {
			b.t.Fatalf("%s does not show %q, but %s", selector, text, shown)
		}
	}
	return shown
}

func (b browser) signIn(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
	if b.fill("username", "ana", "password", apptest.Password); strings.Contains(address, "/setup") {
		b.fill("password#again", apptest.Password)
	}
	b.leave(chromedp.KeyEvent(kb.Enter))
}

func photo(t *testing.T) string {
	f, err := os.Create(filepath.Join(t.TempDir(), "harbour.jpg"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if err := jpeg.Encode(f, image.NewGray(image.Rect(0, 0, 640, 480)), nil); err != nil {
		t.Fatal(err)
	}
	return f.Name()
}

func TestAFirstVisitInChromium(t *testing.T) {
	t.Parallel()
	s, b := apptest.Start(t), openBrowser(t)

	b.signIn(s.URL + "/console/setup?token=" + s.SetupToken())
	b.see("h1", "Home")
	b.press("Sign out")
	b.signIn(s.URL)
	b.do(chromedp.KeyEvent(kb.Tab))
	b.see(":focus", "Skip to content")

	b.press("Connect an agent")
	b.fill("name", "clerk")
	b.do(chromedp.Click(chromedp.CSS(`[value="crm:write"]`)))
	b.press("Create token")
	clerk := s.Stranger()
	clerk.Origin.Token = regexp.MustCompile(`bur_\w+`).FindString(b.see("main", "mcpServers", s.URL+"/mcp"))

	b.press("Contacts")
	b.press("New contact")
	b.fill("name", markup, "email", "bo.example.com")
	b.press("Create contact")
	b.see("[role=alert]", "validation_failed", "Fix the listed fields")
	b.see(".field:has(:focus[name=email][aria-invalid]) .problem", "email address")
	failed := b.see("[role=alert] a code", "req_")
	b.do(chromedp.SetValue(field("email"), "bo@example.com"))
	b.press("Create contact")
	b.see("h1", markup)
	clerk.Do("contacts.list", `{}`).Want("*.name", markup, "*.email", "bo@example.com")

	b.press("Tools")
	b.press("Resize")
	b.do(chromedp.SetUploadFiles(field("input"), []string{photo(t)}))
	b.fill("width", "160")
	b.press("Run")
	b.do(chromedp.WaitVisible(chromedp.CSS(".preview img")))
	if got := b.eval(`(async (i) => (await i.decode(), i.naturalWidth + "x" + i.naturalHeight))(document.querySelector(".preview img"))`); got != "160x120" {
		t.Errorf("the preview is %s", got)
	}

	b.press("Requests")
	b.fill("id", failed)
	b.press("Trace")
	b.see("main", "contacts.create", "422", "validation_failed", "email: ")

	id := clerk.Do("contacts.list", `{}`).Get("0.id")
	b.do(chromedp.SendKeys(chromedp.CSS("#find"), clerk.Do("contacts.update", `{"id":%q,"email":"wrong@example.com"}`, id).RequestID))
	b.leave(chromedp.KeyEvent(kb.Enter))
	b.see(".before", "bo@example.com")
	b.see(".after", "wrong@example.com")
	b.click("Undo")
	b.leave(chromedp.Click(chromedp.CSS("dialog .row > button")))
	b.do(chromedp.WaitNotPresent(chromedp.CSS("[data-events]")))
	clerk.Do("contacts.get", `{"id":%q}`, id).Want("email", "bo@example.com")
}

func TestScriptsAndConsentInChromium(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := apptest.StartWith(t, apptest.Config(t, ""), handler.Job(
		op.Spec{ID: "slow.work", Route: "POST /v1/slow", Summary: "Work until cancelled.", Example: `{}`},
		func(ctx context.Context, work handler.Work, _ struct{}) (struct{}, error) {
			select {
			case <-release:
				work.Progress(0.4)
			case <-ctx.Done():
			}
			<-ctx.Done()
			return struct{}{}, ctx.Err()
		}))
	ana, b := s.SetUp("ana"), openBrowser(t)

	// The client is on another origin, which the policy must let the answer reach.
	client := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "has code: ", r.URL.Query().Has("code")) }))
	defer client.Close()
	b.signIn(s.URL + authorization(t, s, client.URL+"/back"))
	b.see("main", markup, "127.0.0.1")
	b.press("Allow")
	b.see("body", "has code: true")

	b.do(chromedp.Navigate(s.URL + "/console/jobs/" + ana.Do("slow.work", `{"wait_seconds":0}`).ID()))
	close(release)
	b.do(chromedp.WaitReady(chromedp.CSS(`progress[value="40"]`)))
	b.press("Cancel job")
	b.do(chromedp.WaitVisible(chromedp.CSS("[role=alert]")))
	b.see("[role=alert]", "cancelled")

	b.press("Files")
	b.leave(drop(".drop", "dropped.txt", "hello"))
	b.see("table", "dropped.txt")

	deal := ana.Do("deals.create", `{"name":"Renewal"}`).ID()
	b.do(chromedp.Navigate(s.URL + "/console/deals/board"))
	b.leave(chromedp.DragAndDrop(chromedp.CSS("[data-move]"), chromedp.CSS("[data-stage=won]")))
	ana.Do("deals.get", `{"id":%q}`, deal).Want("stage", "won")
}

// authorization registers an OAuth client, and returns the path that it sends people to.
func authorization(t *testing.T, s *apptest.Server, redirect string) string {
	t.Helper()
	id := s.Stranger().Over(op.OAuth).Do("oauth.register", `{"client_name":%q,"redirect_uris":[%q]}`, markup, redirect).Get("client_id")
	return "/oauth/authorize?" + url.Values{
		"response_type": {"code"}, "client_id": {id}, "redirect_uri": {redirect}, "scope": {"crm:read tasks:read"}, "state": {"s1"},
		"code_challenge": {strings.Repeat("A", 43)}, "code_challenge_method": {"S256"}, "resource": {s.URL + "/mcp"},
	}.Encode()
}
