package console

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// A visit is one request for a page.
type visit struct {
	*console
	w      http.ResponseWriter
	r      *http.Request
	origin op.Origin

	// who is nil until the visitor is known, and usable is what they may call.
	who    *identity
	usable map[string]bool
	// These are the workspace's own, once that is known.
	Catalog  *op.Catalog
	groups   groups
	zone     *time.Location
	currency string
	// fields holds those of each kind that the page has met.
	fields map[*group][]*schema.Field
	kinds  map[*group]kindModel

	// failures are those of the page's lesser parts, which the rest outlives.
	failures []*fault.Error
	// answers holds what try has read, so that the parts of a page share their calls.
	answers map[string]op.Result
	// unnamed holds the cells that wait for a name, and names those found, by id.
	unnamed map[string][]*cell
	names   map[string]name
	// unsaved names, by id, what a held call would create.
	unsaved map[string]name
}

func (v *visit) may(id string) bool { return v.usable[id] }

func (v *visit) invoke(call op.Call) op.Result {
	call.Origin, call.Name = v.origin, v.r.Method+" "+v.r.URL.Path
	return v.Invoker.Invoke(v.r.Context(), call)
}

// read makes a call and decodes its data into the value pointed at.
func (v *visit) read(id string, text url.Values, into any) op.Result {
	result := v.invoke(op.Call{Operation: id, Text: text})
	if result.Err == nil {
		result.Err = v.decode(result.Data, into)
	}
	return result
}

func (v *visit) decode(data json.RawMessage, into any) *fault.Error {
	if err := json.Unmarshal(data, into); err != nil {
		return v.refuse(fault.New(fault.Internal).WithCause(err))
	}
	return nil
}

// try is read for a part that the page can do without. It reports false if the
// visitor may not make the call, or if the call fails, which the page then says.
func (v *visit) try(id string, text url.Values, into any) bool {
	if !v.may(id) {
		return false
	}
	key := id + "?" + text.Encode()
	result, known := v.answers[key]
	if !known {
		if v.answers == nil {
			v.answers = map[string]op.Result{}
		}
		result = v.invoke(op.Call{Operation: id, Text: text})
		v.answers[key] = result
	}
	if result.Err == nil {
		result.Err = v.decode(result.Data, into)
	}
	if result.Err != nil {
		v.failures = append(v.failures, result.Err)
	}
	return result.Err == nil
}

// refuse sends a fault of the console's own finding through the pipeline, so
// that it has a request ID and can be traced like any other.
func (v *visit) refuse(err error) *fault.Error { return v.invoke(op.Call{Refusal: err}).Err }

// denial returns the pipeline's reason why the visitor may not call an operation.
func (v *visit) denial(o *op.Operation) *fault.Error {
	v.origin.CSRF = v.who.CSRF // whose lack would be the reason; the refusal stops the call in any case
	return v.invoke(op.Call{Operation: o.ID, Refusal: fault.New(fault.Forbidden)}).Err
}

func (v *visit) notFound() *fault.Error {
	return v.refuse(fault.NoSuch("page", v.r.URL.Path).WithRemediation("Check the address, or start again from the home page."))
}

// redirect sends the visitor to another page. A script that sent a dialog's form is
// told where, since it could follow the redirect only by using up the page's notice.
func (v *visit) redirect(to string) *fault.Error {
	if v.r.Header.Get("Bureau-Dialog") != "" {
		v.w.Header().Set("Bureau-Location", to)
		v.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// stream passes on the bytes of an operation that takes an id, and any pairs of further arguments.
func stream(id string, pairs ...string) pageFunc {
	return func(v *visit) *fault.Error {
		result := v.invoke(op.Call{Operation: id, Text: changed(values(pairs...), "id", v.r.PathValue("id"))})
		if result.Err != nil {
			return result.Err
		}
		return v.send(result.Stream)
	}
}

func (v *visit) send(s *op.Stream) *fault.Error {
	page := v.w.Header().Clone()
	if err := web.Send(v.w, v.r, s); err != nil {
		v.w.Header().Set("Content-Security-Policy", page.Get("Content-Security-Policy"))
		return v.refuse(err)
	}
	return nil
}

// values makes arguments from pairs of a name and a value, leaving out the blank.
func values(pairs ...string) url.Values {
	text := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			text.Add(pairs[i], pairs[i+1])
		}
	}
	return text
}

// address returns the address of a page under [Root].
func address(path string, query url.Values) string {
	return (&url.URL{Path: Root + path, RawQuery: query.Encode()}).String()
}

// doAddress returns the address of an operation's form.
func doAddress(id string, pairs ...string) string { return address("do/"+id, values(pairs...)) }

// here returns the page's own address, with pairs set in its query or, where the
// value is blank, removed.
func (v *visit) here(pairs ...string) string { return v.withQuery(changed(v.r.URL.Query(), pairs...)) }

// withQuery returns the page's own address with another query.
func (v *visit) withQuery(query url.Values) string {
	return (&url.URL{Path: v.r.URL.Path, RawQuery: query.Encode()}).String()
}

// changed returns a copy of a query with pairs set or, where the value is blank, removed.
func changed(query url.Values, pairs ...string) url.Values {
	other := url.Values{}
	for name, given := range query {
		other[name] = slices.Clone(given)
	}
	for i := 0; i < len(pairs); i += 2 {
		if other.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			other.Del(pairs[i])
		}
	}
	return other
}

// only returns those parameters of a query that are named and not blank.
func only(query url.Values, names ...string) url.Values {
	some := url.Values{}
	for _, name := range names {
		for _, value := range query[name] {
			if value != "" {
				some.Add(name, value)
			}
		}
	}
	return some
}

// within returns an address if it is one of the console's, and otherwise "".
func within(address string) string {
	path, _, _ := strings.Cut(address, "?")
	if !strings.HasPrefix(path, Root) || strings.Contains(path, "..") || strings.Contains(path, `\`) {
		return ""
	}
	return address
}

func (v *visit) setCookie(name, value string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, Path: Root, MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.Site.URL.Scheme == "https",
	})
}
