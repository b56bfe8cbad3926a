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
	verdictLifetime = time.Minute
	verdictsKept    = 256
	reviewTimeout   = 10 * time.Second
)

func (line *commandLine) metricsOptions(reviewer client.Writer) (metricsserver.Options, error) {
	options := metricsserver.Options{BindAddress: line.metricsAddress, SecureServing: line.metricsSecure, CertDir: line.metricsCertDir}
	if dir := line.metricsCertDir; dir != "" {
		// The server would fall back to a self-signed certificate in silence.
		if _, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")); err != nil {
			return options, fmt.Errorf("--metrics-cert-dir: %w", err)
		}
	}
	if line.metricsSecure {
		options.FilterProvider = func(*rest.Config, *http.Client) (metricsserver.Filter, error) {
			return scraperGate{reviewer, cache.NewLRUExpireCache(verdictsKept)}.filter, nil
		}
	}
	return options, nil
}

// scraperGate admits those whom the API server would let get /metrics.
// controller-runtime's own filter does the same, but links in most of an API server.
type scraperGate struct {
	reviewer client.Writer
	// verdicts holds an HTTP status by a token's hash.
	verdicts *cache.LRUExpireCache
}

func (g scraperGate) filter(log logr.Logger, next http.Handler) (http.Handler, error) {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code, err := g.verdict(r)
		if err != nil {
			log.Error(err, "Cannot check a scraper; the operator needs the right to create tokenreviews and subjectaccessreviews")
			code = http.StatusInternalServerError
		}
		if code != http.StatusOK {
			http.Error(w, http.StatusText(code), code)
			return
		}
		next.ServeHTTP(w, r)
	}), nil
}

func (g scraperGate) verdict(r *http.Request) (int, error) {
	credentials := strings.Fields(r.Header.Get("Authorization"))
	if len(credentials) != 2 || !strings.EqualFold(credentials[0], "Bearer") {
		return http.StatusUnauthorized, nil
	}
	key := sha256.Sum256([]byte(credentials[1]))
	if code, known := g.verdicts.Get(key); known {
		return code.(int), nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), reviewTimeout)
	defer cancel()
	code, err := g.review(ctx, credentials[1])
	if err == nil {
		g.verdicts.Add(key, code, verdictLifetime)
	}
	return code, err
}

func (g scraperGate) review(ctx context.Context, token string) (int, error) {
	who := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	if err := g.reviewer.Create(ctx, who); err != nil || !who.Status.Authenticated {
		return http.StatusUnauthorized, err
	}
	user := who.Status.User
	may := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Path: "/metrics", Verb: "get"},
	}}
	for key, values := range user.Extra {
		may.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := g.reviewer.Create(ctx, may); err != nil || !may.Status.Allowed {
		return http.StatusForbidden, err
	}
	return http.StatusOK, nil
}
