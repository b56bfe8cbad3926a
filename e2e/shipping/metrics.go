package shipping

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/gomega"
)

// checkMetrics scrapes the leader: as the scraper that the values name, as somebody else, and as nobody.
func (s Subject) checkMetrics(c Cluster) {
	leader, _, _ := strings.Cut(c.Kubectl(s.inNamespace("get leases -o jsonpath={.items[0].spec.holderIdentity}")), "_")
	// A pod on its node's network has that node's name.
	if !strings.HasPrefix(leader, s.Name) {
		leader = "deployment/" + s.Name
	}
	forward := c.Command("-n", s.Namespace, "port-forward", "--address=127.0.0.1", leader, ":metrics")
	announcements, err := forward.StdoutPipe()
	c.Expect(err).NotTo(HaveOccurred())
	c.Expect(forward.Start()).To(Succeed())
	defer func() {
		_ = forward.Process.Kill()
		_ = forward.Wait()
	}()
	var address string
	c.Expect(fmt.Fscanf(announcements, "Forwarding from %s", &address)).To(Equal(1))

	// The certificate is self-signed.
	scraper := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	scrape := func(token string) (*http.Response, error) {
		request, err := http.NewRequestWithContext(c.T.Context(), http.MethodGet, "https://"+address+"/metrics", nil)
		c.Expect(err).NotTo(HaveOccurred())
		request.Header.Set("Authorization", "Bearer "+token)
		return scraper.Do(request)
	}
	for token, want := range map[string]OmegaMatcher{
		"forged": HaveHTTPStatus(http.StatusUnauthorized),
		c.Kubectl(s.inNamespace("create token " + s.Name)): HaveHTTPStatus(http.StatusForbidden),
		c.Kubectl(s.inNamespace("create token default")): HaveHTTPBody(And(ContainSubstring("microoperators_build_info"),
			MatchRegexp(`leader_election_master_status\S+ 1`),
			MatchRegexp(`microoperators_condition\S+status="True",type="Ready"`))),
	} {
		reply, err := scrape(token)
		c.Expect(reply, err).To(want)
		c.Expect(reply.Body.Close()).To(Succeed())
	}
}
