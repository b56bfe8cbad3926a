package operator

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const (
	decisionTTL   = time.Minute
	maxDecisions  = 256
	reviewTimeout = 10 * time.Second
)

func (line *commandLine) metricsOptions(reviewer client.Writer) (metricsserver.Options, error) {
	options := metricsserver.Options{
		BindAddress:   line.metricsAddress,
		SecureServing: line.metricsSecure,
		CertDir:       line.metricsCertDir,
	}
	if dir := line.metricsCertDir; dir != "" {
		// The server would fall back to a self-signed certificate silently.
		if _, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")); err != nil {
			return options, fmt.Errorf("--metrics-cert-dir: %w", err)
		}
	}
	if line.metricsSecure {
		options.FilterProvider = func(*rest.Config, *http.Client) (metricsserver.Filter, error) {
			return scrapeAuthorizer{reviewer, cache.NewLRUExpireCache(maxDecisions)}.filter, nil
		}
	}
	return options, nil
}

// scrapeAuthorizer admits the users who have permission to get /metrics.
// controller-runtime's own filter does the same, but links in most of an API server.
type scrapeAuthorizer struct {
	reviewer client.Writer
	// decisions holds an HTTP status by a token's hash.
	decisions *cache.LRUExpireCache
}

func (a scrapeAuthorizer) filter(log logr.Logger, next http.Handler) (http.Handler, error) {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code, err := a.authorize(r)
		if err != nil {
			log.Error(
				err,
				"Cannot check a scraper; the operator needs permission to create tokenreviews and subjectaccessreviews",
			)
			code = http.StatusInternalServerError
		}
		if code != http.StatusOK {
			http.Error(w, http.StatusText(code), code)
			return
		}
		next.ServeHTTP(w, r)
	}), nil
}

func (a scrapeAuthorizer) authorize(r *http.Request) (int, error) {
	credentials := strings.Fields(r.Header.Get("Authorization"))
	if len(credentials) != 2 || !strings.EqualFold(credentials[0], "Bearer") {
		return http.StatusUnauthorized, nil
	}
	key := sha256.Sum256([]byte(credentials[1]))
	if code, known := a.decisions.Get(key); known {
		return code.(int), nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), reviewTimeout)
	defer cancel()
	code, err := a.review(ctx, credentials[1])
	if err == nil {
		a.decisions.Add(key, code, decisionTTL)
	}
	return code, err
}

func (a scrapeAuthorizer) review(ctx context.Context, token string) (int, error) {
	tokenReview := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	err := a.reviewer.Create(ctx, tokenReview)
	if err != nil || !tokenReview.Status.Authenticated {
		return http.StatusUnauthorized, err
	}
	user := tokenReview.Status.User
	accessReview := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Path: "/metrics", Verb: "get"},
	}}
	for key, values := range user.Extra {
		accessReview.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	err = a.reviewer.Create(ctx, accessReview)
	if err != nil || !accessReview.Status.Allowed {
		return http.StatusForbidden, err
	}
	return http.StatusOK, nil
}
