package azure

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	armAudience = "https://management.core.windows.net"
	aksAudience = "6dae42f8-4368-4678-94ff-3960e28e3630"
)

// Principal is an application or a managed identity.
type Principal struct {
	TenantID string `json:"tenantID"`
	ClientID string `json:"clientID"`
	// Secret and FederatedToken are what it may sign in with. Managed lets it use the managed identity's endpoint.
	Secret         string `json:"secret"`
	FederatedToken string `json:"federatedToken"`
	Managed        bool   `json:"managed"`
	// Subscriptions are those in which it may do anything.
	Subscriptions []string `json:"subscriptions"`
}

type token struct {
	clientID, audience string
	expiry             time.Time
}

// AddPrincipal adds one, or replaces the one with its client ID.
func (s *Simulator) AddPrincipal(principal Principal) {
	defer s.lock()()
	s.principals[principal.ClientID] = principal
}

// OnAKSToken has mint make the tokens for AKS's API servers, so that a real one takes them.
func (s *Simulator) OnAKSToken(mint func(lifetime time.Duration) (string, error)) {
	defer s.lock()()
	s.aksToken = mint
}

func (s *Simulator) routeEntra(mux *http.ServeMux) {
	mux.HandleFunc("GET /{tenant}/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		base := "https://" + r.Host + "/" + r.PathValue("tenant")
		ok(
			map[string]string{
				"issuer":                 base + "/v2.0",
				"token_endpoint":         base + "/oauth2/v2.0/token",
				"authorization_endpoint": base + "/oauth2/v2.0/authorize",
			},
		).write(w)
	})
	mux.HandleFunc(
		"POST /{tenant}/oauth2/v2.0/token", func(w http.ResponseWriter, r *http.Request) { s.grant(r).write(w) },
	)
	mux.HandleFunc("GET "+controlPrefix+"msi", func(w http.ResponseWriter, r *http.Request) {
		principal := s.principal(r.FormValue("client_id"))
		if !principal.Managed || r.Header.Get("X-Identity-Header") == "" {
			denied(http.StatusBadRequest, "invalid_request", "Identity not found").write(w)
			return
		}
		s.issue(principal.ClientID, r.FormValue("resource")).write(w)
	})
}

func (s *Simulator) principal(clientID string) Principal {
	defer s.lock()()
	return s.principals[clientID]
}

func denied(status int, code, description string) reply {
	return reply{status: status, body: map[string]string{
		"error": code,
		"error_description": description + " Trace ID: " + strconv.FormatInt(
			time.Now().UnixNano(), 16,
		) + " Timestamp: " + time.Now().
			UTC().
			Format(time.DateTime),
	}}
}

func (s *Simulator) grant(r *http.Request) reply {
	principal, secret, assertion := s.principal(
		r.FormValue("client_id"),
	), r.FormValue(
		"client_secret",
	), r.FormValue(
		"client_assertion",
	)
	scopes := strings.Fields(r.FormValue("scope"))
	scope := slices.IndexFunc(scopes, func(scope string) bool { return strings.HasSuffix(scope, "/.default") })
	switch {
	case r.FormValue("grant_type") != "client_credentials":
		return denied(
			http.StatusBadRequest, "unsupported_grant_type", "AADSTS70003: The app requested an unsupported grant type.",
		)
	case principal.TenantID != r.PathValue("tenant"):
		return denied(
			http.StatusBadRequest,
			"unauthorized_client",
			"AADSTS700016: Application with identifier '"+r.FormValue("client_id")+"' was not found in the directory.",
		)
	case assertion != "" && strings.TrimSpace(assertion) != principal.FederatedToken:
		return denied(
			http.StatusUnauthorized,
			"invalid_client",
			"AADSTS700213: No matching federated identity record found for presented assertion subject.",
		)
	case assertion == "" && (secret == "" || secret != principal.Secret):
		return denied(http.StatusUnauthorized, "invalid_client", "AADSTS7000215: Invalid client secret provided.")
	case scope < 0:
		return denied(
			http.StatusBadRequest,
			"invalid_scope",
			"AADSTS1002012: Client credential flows must have a scope value with /.default suffixed.",
		)
	default:
		return s.issue(principal.ClientID, strings.TrimSuffix(scopes[scope], "/.default"))
	}
}

func (s *Simulator) issue(clientID, audience string) reply {
	unlock := s.lock()
	lifetime, mint := time.Duration(s.settings.TokenLifetime), s.aksToken
	// The client ID is in it so that a proxy can tell whose a call is.
	text := fmt.Sprintf("%s.%d", clientID, s.next())
	s.tokens[text] = token{clientID: clientID, audience: strings.TrimRight(audience, "/"), expiry: s.now.Add(lifetime)}
	unlock()
	if audience == aksAudience && mint != nil {
		var err error
		if text, err = mint(lifetime); err != nil {
			return denied(http.StatusInternalServerError, "server_error", err.Error())
		}
	}
	return ok(map[string]any{
		"token_type":   "Bearer",
		"access_token": text,
		"expires_in":   int(lifetime.Seconds()),
		"expires_on":   strconv.FormatInt(time.Now().Add(lifetime).Unix(), 10),
	})
}

func (s *Simulator) authorize(c *call) *armError {
	bearer, known := s.tokens[strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ")]
	switch c.principal = bearer.clientID; {
	case !known:
		return newError(http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is invalid.")
	case bearer.audience != armAudience:
		return newError(
			http.StatusUnauthorized,
			"InvalidAuthenticationTokenAudience",
			"The access token has been obtained for wrong audience or resource '%s'.",
			bearer.audience,
		)
	case !s.now.Before(bearer.expiry):
		return newError(http.StatusUnauthorized, "ExpiredAuthenticationToken", "The access token has expired.")
	case !slices.Contains(s.principals[bearer.clientID].Subscriptions, lower(c.subscription)):
		return newError(
			http.StatusForbidden,
			"AuthorizationFailed",
			"The client '%s' does not have authorization to perform action '%s' over scope '%s'.",
			bearer.clientID,
			c.route.name,
			c.URL.Path,
		)
	default:
		return nil
	}
}
