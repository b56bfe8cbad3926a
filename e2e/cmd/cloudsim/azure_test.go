package main

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAzureTakesAProjectedTokenOverHTTPS(t *testing.T) {
	g := NewWithT(t)
	opts, err := parseFlags([]string{"--listen=127.0.0.1:0", "--azure-listen=127.0.0.1:0"}, t.Output())
	g.Expect(err).NotTo(HaveOccurred())
	output, stdout := io.Pipe()
	go func() { _ = stdout.CloseWithError(serve(t.Context(), opts, stdout)) }()
	var urls []string
	for lines := bufio.NewScanner(output); urls == nil && lines.Scan(); {
		urls = regexp.MustCompile(`Entra at (\S+); trust (\S+)`).FindStringSubmatch(lines.Text())
	}
	g.Expect(urls).To(HaveLen(3))

	trusted := x509.NewCertPool()
	g.Expect(trusted.AppendCertsFromPEM([]byte(get(t, urls[2])))).To(BeTrue())
	secure := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	post := func(path, body string) int {
		response, err := secure.Post(urls[1]+path, "application/x-www-form-urlencoded", strings.NewReader(body))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(response.Body.Close()).To(Succeed())
		return response.StatusCode
	}
	g.Expect(post("/_sim/azure/principals", `{"tenantID":"tenant","clientID":"client","federatedToken":"operator"}`)).
		To(Equal(http.StatusOK))
	for claims, status := range map[string]int{
		`{"sub":"operator","aud":["api://AzureADTokenExchange"]}`: http.StatusOK,
		`{"sub":"another","aud":["api://AzureADTokenExchange"]}`:  http.StatusUnauthorized,
		`{"sub":"operator","aud":["kubernetes"]}`:                 http.StatusUnauthorized,
	} {
		g.Expect(post("/tenant/oauth2/v2.0/token", url.Values{
			"grant_type":       {"client_credentials"},
			"client_id":        {"client"},
			"scope":            {"https://management.core.windows.net//.default"},
			"client_assertion": {"header." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"},
		}.Encode())).To(Equal(status), claims)
	}
}

func TestAzureFlagsExplainThemselves(t *testing.T) {
	g := NewWithT(t)
	for arg, mention := range map[string]string{
		"--azure-listen=:0":               "needs the host",
		`--azure-settings={"pageSize":0}`: "pageSize",
		"--azure-kubeconfig=missing":      "--azure-kubeconfig",
	} {
		opts, err := parseFlags([]string{"--listen=127.0.0.1:0", "--azure-listen=127.0.0.1:0", arg}, t.Output())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(serve(t.Context(), opts, io.Discard)).To(MatchError(ContainSubstring(mention)))
	}
}
