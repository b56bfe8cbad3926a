package operator

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// reviews knows every token but "forged", as a member of the group of that name, and allows the group "scrapers".
type reviews struct {
	client.Writer
	asked int
	err   error
}

func (r *reviews) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	r.asked++
	switch review := object.(type) {
	case *authenticationv1.TokenReview:
		review.Status.Authenticated, review.Status.User.Groups = review.Spec.Token != "forged", []string{review.Spec.Token}
	case *authorizationv1.SubjectAccessReview:
		review.Status.Allowed = slices.Contains(review.Spec.Groups, "scrapers") &&
			review.Spec.NonResourceAttributes.Path == "/metrics"
	}
	return r.err
}

func TestSecureMetricsAdmitOnlyScrapers(t *testing.T) {
	g, server := NewWithT(t), &reviews{err: errors.New("down")}
	options, err := (&commandLine{metricsSecure: true}).metricsOptions(server)
	g.Expect(err).NotTo(HaveOccurred())
	filter, err := options.FilterProvider(nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	handler, err := filter(
		logr.Discard(),
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }),
	)
	g.Expect(err).NotTo(HaveOccurred())
	scrape := func(authorization string) int {
		request, reply := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", authorization)
		handler.ServeHTTP(reply, request)
		return reply.Code
	}

	g.Expect(scrape("Bearer scrapers")).To(Equal(http.StatusInternalServerError))
	server.err = nil
	verdicts := map[string]int{
		"":                http.StatusUnauthorized,
		"Basic scrapers":  http.StatusUnauthorized,
		"Bearer forged":   http.StatusUnauthorized,
		"Bearer others":   http.StatusForbidden,
		"Bearer scrapers": http.StatusNoContent,
		"bearer scrapers": http.StatusNoContent,
	}
	for range 2 {
		for authorization, want := range verdicts {
			g.Expect(scrape(authorization)).To(Equal(want), authorization)
		}
	}
	g.Expect(server.asked).To(Equal(1+1+2+2), "a decision is remembered, and a failure is not")
}

func TestAMissingCertificateIsNamed(t *testing.T) {
	_, err := (&commandLine{metricsSecure: true, metricsCertDir: t.TempDir()}).metricsOptions(nil)
	NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("--metrics-cert-dir: "), ContainSubstring("tls.crt"))))
}
