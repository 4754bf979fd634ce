package authorize

import (
	"net/http"

	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/web"
)

// resourceMetadata is RFC 9728's. Clients ask for all the scopes that it lists.
type resourceMetadata struct {
	Resource      string     `json:"resource"`
	Name          string     `json:"resource_name"`
	Servers       []string   `json:"authorization_servers"`
	Scopes        []op.Scope `json:"scopes_supported"`
	BearerMethods []string   `json:"bearer_methods_supported"`
}

func describeResource(issuer string) resourceMetadata {
	return resourceMetadata{Resource: issuer + "/mcp", Name: "Bureau", Servers: []string{issuer}, Scopes: op.WorkScopes(), BearerMethods: []string{"header"}}
}

// serverMetadata is RFC 8414's.
type serverMetadata struct {
	Issuer        string `json:"issuer"`
	Authorization string `json:"authorization_endpoint"`
	Token         string `json:"token_endpoint"`
	Registration  string `json:"registration_endpoint"`
	Revocation    string `json:"revocation_endpoint"`

	Scopes           []op.Scope `json:"scopes_supported"`
	ResponseTypes    []string   `json:"response_types_supported"`
	ResponseModes    []string   `json:"response_modes_supported"`
	GrantTypes       []string   `json:"grant_types_supported"`
	ChallengeMethods []string   `json:"code_challenge_methods_supported"`
	TokenAuth        []string   `json:"token_endpoint_auth_methods_supported"`
	RevocationAuth   []string   `json:"revocation_endpoint_auth_methods_supported"`
	NamesIssuer      bool       `json:"authorization_response_iss_parameter_supported"`
	ClientDocuments  bool       `json:"client_id_metadata_document_supported"`
}

func describeServer(issuer string) serverMetadata {
	clientAuth := []string{"none", "client_secret_basic", "client_secret_post"}
	return serverMetadata{
		Issuer: issuer, Authorization: issuer + "/oauth/authorize", Token: issuer + "/oauth/token",
		Registration: issuer + "/oauth/register", Revocation: issuer + "/oauth/revoke",
		Scopes: op.Scopes(), ResponseTypes: []string{"code"}, ResponseModes: []string{"query"},
		GrantTypes: []string{"authorization_code", "refresh_token"}, ChallengeMethods: []string{"S256"},
		TokenAuth: clientAuth, RevocationAuth: clientAuth, NamesIssuer: true, ClientDocuments: true,
	}
}

// document describes the server under the name that the client called it by, since
// a client refuses metadata that has another.
func document[T any](site web.Site, describe func(issuer string) T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		web.JSON(w, http.StatusOK, schema.Marshal(describe(site.As(r).URL.String())))
	}
}
