package oauth

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/lib/network"
)

const redirectRule = "must be an https URL, an http one on localhost, or one with an app's own scheme, with no fragment or user"

// plainHost keeps out the names that could pass for others on the consent page.
// One in another script is given in its xn-- form.
var plainHost = regexp.MustCompile(`^[A-Za-z0-9._:-]+$`)

// browserSchemes are no app's own: a browser runs them, or sends them over the
// network unprotected.
var browserSchemes = []string{
	"about", "blob", "chrome", "chrome-extension", "content", "data", "file", "filesystem", "ftp", "ftps", "gopher", "intent", "jar", "javascript",
	"mailto", "moz-extension", "resource", "sftp", "smb", "telnet", "vbscript", "view-source", "ws", "wss",
}

// redirectable reports whether a code may be sent to a URI (RFC 8252, section 7).
func redirectable(uri string) bool {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme == "" || u.Opaque != "" || u.User != nil || strings.ContainsAny(uri, `# \`) {
		return false
	}
	switch u.Scheme {
	case "https":
		return plainHost.MatchString(u.Hostname())
	case "http":
		return network.IsLocal(u.Hostname()) && plainHost.MatchString(u.Hostname())
	default:
		return !slices.Contains(browserSchemes, u.Scheme) && (plainHost.MatchString(u.Hostname()) || u.Host == "" && u.Path != "")
	}
}

// appScheme returns the scheme of a URI that opens an app, and "" for a web address.
func appScheme(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme != "http" && u.Scheme != "https" {
		return u.Scheme
	}
	return ""
}

// destination says who receives what is sent to a URI. The host after an app's
// scheme proves nothing, so it is never shown without the scheme.
func destination(uri string) string {
	u, err := url.Parse(uri)
	switch {
	case err != nil:
		return ""
	case appScheme(uri) != "":
		return u.Scheme + "://" + u.Hostname()
	}
	return u.Hostname()
}

// owns reports whether the client named exactly this URI. The one latitude is the
// port on this computer, which an app gets only as it starts listening (RFC 8252,
// section 7.3).
func (c client) owns(uri string) bool {
	portless := func(uri string) string {
		u, err := url.Parse(uri)
		if err != nil || u.Scheme != "http" || !network.IsLocal(u.Hostname()) {
			return uri
		}
		return strings.Replace(uri, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
	}
	return redirectable(uri) && slices.ContainsFunc(c.redirects, func(own string) bool { return portless(own) == portless(uri) })
}
