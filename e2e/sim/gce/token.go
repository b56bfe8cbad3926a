package gce

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
)

const (
	stsPath      = "/v1/token"
	jwtGrantPath = "/token"

	accessTokenType = "urn:ietf:params:oauth:token-type:access_token"
	tokenSeconds    = 3599
)

type tokenWire struct {
	AccessToken     string `json:"access_token"`
	IssuedTokenType string `json:"issued_token_type,omitempty"`
	TokenType       string `json:"token_type"`
	ExpiresIn       int    `json:"expires_in"`
}

type oauthErrorWire struct {
	Error       string `json:"error"`
	Description string `json:"error_description"`
}

func routeTokens(mux *http.ServeMux) {
	mux.HandleFunc("POST "+stsPath, grant("urn:ietf:params:oauth:grant-type:token-exchange", exchangeToken))
	mux.HandleFunc("POST "+jwtGrantPath, grant("urn:ietf:params:oauth:grant-type:jwt-bearer", redeemAssertion))
}

// grant serves one OAuth 2.0 grant type, whose request is a form.
func grant(grantType string, issue func(*http.Request) (tokenWire, *oauthErrorWire)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if given := r.PostFormValue("grant_type"); given != grantType {
			writeJSON(w, http.StatusBadRequest, oauthErrorWire{"unsupported_grant_type", "Invalid grant_type: " + given})
			return
		}
		token, failure := issue(r)
		if failure != nil {
			writeJSON(w, http.StatusBadRequest, failure)
			return
		}
		token.TokenType = "Bearer"
		token.ExpiresIn = tokenSeconds
		writeJSON(w, http.StatusOK, token)
	}
}

func exchangeToken(r *http.Request) (tokenWire, *oauthErrorWire) {
	for _, field := range []string{"audience", "subject_token", "subject_token_type"} {
		if strings.TrimSpace(r.PostFormValue(field)) == "" {
			return tokenWire{}, &oauthErrorWire{"invalid_request", "The " + field + " must be specified."}
		}
	}
	if r.PostFormValue("requested_token_type") != accessTokenType {
		return tokenWire{}, &oauthErrorWire{"invalid_request", "The requested_token_type must be " + accessTokenType + "."}
	}
	return tokenWire{
		AccessToken:     strings.TrimSpace(r.PostFormValue("subject_token")),
		IssuedTokenType: accessTokenType,
	}, nil
}

func redeemAssertion(r *http.Request) (tokenWire, *oauthErrorWire) {
	issuer := issuerOf(r.PostFormValue("assertion"))
	if issuer == "" {
		return tokenWire{}, &oauthErrorWire{"invalid_grant", "Invalid JWT: the assertion must have an iss claim."}
	}
	return tokenWire{AccessToken: issuer}, nil
}

// issuerOf returns a JWT's iss claim, or "" for any other token.
func issuerOf(token string) string {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return ""
	}
	var claims struct {
		Issuer string `json:"iss"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return ""
	}
	return claims.Issuer
}
