package auth

import (
	"context"
	"crypto/hmac"
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
)

// A signature is a credential for one call, which travels in that call's URL:
//
//	WORKSPACE.CREDENTIAL_ID.EXPIRY.MAC
//
// It is short because models must copy it. It gives no more than the credential
// that it names still does when it is used.

const signaturePurpose = "urls"

// A SignedURL makes one call without a token.
type SignedURL struct {
	URL       string    `json:"url" is:"secret"`
	Method    string    `json:"method"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Lifetime is embedded in the input of an operation that makes a [SignedURL].
type Lifetime struct {
	ExpiresInSeconds int `json:"expires_in_seconds" is:"min=1,max=86400,default=900" doc:"How long the URL works."`
}

// SignURL returns a URL on an operation's own route that lets anyone call it as
// the request's caller, with exactly these arguments, until it expires.
func (s *Service) SignURL(r *handler.Request, method, operation string, args url.Values, life Lifetime) (SignedURL, error) {
	if err := r.Permit(operation); err != nil {
		return SignedURL{}, err
	}
	expires := r.Now.Add(time.Duration(life.ExpiresInSeconds) * time.Second)
	signature, err := s.sign(r.Caller.Workspace.Slug+"."+r.Caller.CredentialID+"."+strconv.FormatInt(expires.Unix(), 10), operation, args)
	o := r.Catalog.ByID(operation)
	_, path := o.Endpoint()
	for _, name := range o.PathFields() {
		path = strings.Replace(path, "{"+name+"}", url.PathEscape(args.Get(name)), 1)
		args.Del(name)
	}
	args.Set("signature", signature)
	return SignedURL{URL: r.BaseURL + path + "?" + args.Encode(), Method: method, ExpiresAt: expires}, err
}

func (s *Service) sign(claims, operation string, args url.Values) (string, error) {
	mac, err := s.Key.Sign(signaturePurpose, []byte(claims+" "+operation+" "+args.Encode()))
	return claims + "." + base64.RawURLEncoding.EncodeToString(mac[:18]), err
}

// Redeem returns the caller that signed a call.
func (s *Service) Redeem(ctx context.Context, call op.Call) (*op.Caller, error) {
	refuse := func(why string) (*op.Caller, error) {
		return nil, fault.Newf(fault.Unauthorized, "The signed URL %s.", why).WithRemediation("Ask for a new URL, and use it exactly as it is given.")
	}
	parts := strings.Split(call.Signature, ".")
	if len(parts) != 4 || len(call.Args) > 0 {
		return refuse("is damaged")
	}
	genuine, err := s.sign(strings.Join(parts[:3], "."), call.Operation, call.Text)
	if err != nil {
		return nil, err
	}
	if !hmac.Equal([]byte(genuine), []byte(call.Signature)) {
		return refuse("is damaged, or was made for another call")
	}
	if expires, _ := strconv.ParseInt(parts[2], 10, 64); time.Now().Unix() > expires {
		return refuse("has expired")
	}
	signer := &op.Caller{Workspace: op.Workspace{Slug: parts[0]}, CredentialID: parts[1]}
	if signer.CredentialID == "" {
		signer.Method = op.ByHost
	} else if strings.HasPrefix(signer.CredentialID, delegationPrefix+"_") {
		signer.Method = op.ByDelegation
	}
	return s.Refresh(ctx, signer, call.Origin)
}
