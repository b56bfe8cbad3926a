package main

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
)

const azureCertificatePath = "/_sim/azure/ca.crt"

type azureOptions struct {
	listen, kubeconfig string
	settings           azure.Settings
}

func (o *azureOptions) bind(flags *flag.FlagSet) error {
	o.settings = azure.DefaultSettings()
	flags.StringVar(&o.listen, "azure-listen", "",
		"the `address` to serve Azure on, over HTTPS with a new certificate for its host; by default Azure is not served")
	flags.StringVar(&o.kubeconfig, "azure-kubeconfig", "", "the `path` of a disposable cluster's kubeconfig: every "+
		"AKS cluster hands out its credentials, and the VMs join it as tainted Nodes")
	return settingsFlag(flags, "azure", &o.settings)
}

// serve starts to serve Azure until ctx ends, and returns its URL, or "" if --azure-listen is not set.
// It also adds the control API and the certificate to the plain HTTP server.
func (o *azureOptions) serve(ctx context.Context, plain *http.ServeMux, failed chan<- error) (string, error) {
	if o.listen == "" {
		return "", nil
	}
	host, _, err := net.SplitHostPort(o.listen)
	if err != nil || host == "" {
		return "", fmt.Errorf("--azure-listen needs the host that clients will dial, and a port, not %q", o.listen)
	}
	simulator, err := newAzure(o.settings)
	if err != nil {
		return "", err
	}
	if o.kubeconfig != "" {
		if err := joinCluster(ctx, simulator, o.kubeconfig); err != nil {
			return "", fmt.Errorf("--azure-kubeconfig: %w", err)
		}
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	if err != nil {
		return "", err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return "", err
	}
	listener, err := tls.Listen("tcp", o.listen, &tls.Config{Certificates: []tls.Certificate{pair}})
	if err != nil {
		return "", err
	}
	plain.Handle("/_sim/azure/", simulator)
	plain.HandleFunc("GET "+azureCertificatePath,
		func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(certificate) })
	server := &http.Server{Handler: federate(simulator), ReadHeaderTimeout: readHeaderTimeout}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() {
		if err := server.Serve(listener); ctx.Err() == nil {
			failed <- err
		}
	}()
	return "https://" + listener.Addr().String(), nil
}

// newAzure turns the simulator's panic over a setting that is out of range into an error.
func newAzure(settings azure.Settings) (_ *azure.Simulator, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("--azure-settings: %v", problem)
		}
	}()
	return azure.New(settings), nil
}

func joinCluster(ctx context.Context, simulator *azure.Simulator, kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	if err := rest.LoadTLSFiles(config); err != nil {
		return err
	}
	workload, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	simulator.SetAPIServer(azure.APIServer{
		URL:               config.Host,
		CA:                config.CAData,
		ClientCertificate: config.CertData,
		ClientKey:         config.KeyData,
		Token:             config.BearerToken,
	})
	if config.BearerToken != "" {
		simulator.OnAKSToken(func(time.Duration) (string, error) { return config.BearerToken, nil })
	}
	joiner := nodes.New(simulator, workload)
	joiner.AmongRealNodes = true
	go joiner.Run(ctx)
	return nil
}

// federate lets a pod sign in with its projected token, which nobody knows beforehand.
// It replaces the token with its subject, so a principal's federatedToken can name the subject.
func federate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/oauth2/v2.0/token") {
			if subject := exchangeSubject(r.FormValue("client_assertion")); subject != "" {
				r.Form.Set("client_assertion", subject)
			}
		}
		next.ServeHTTP(w, r)
	})
}

// exchangeSubject returns the subject of a JWT that is meant for Entra, or else "". The signature is not checked.
func exchangeSubject(token string) string {
	_, signed, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(signed, ".")
	var claims struct {
		Subject  string   `json:"sub"`
		Audience []string `json:"aud"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(payload, &claims) != nil ||
		!slices.Contains(claims.Audience, "api://AzureADTokenExchange") {
		return ""
	}
	return claims.Subject
}
