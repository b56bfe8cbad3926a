// Command cloudsim serves the cloud simulators: AWS's and Google's over HTTP, and Azure's over HTTPS.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

const (
	readHeaderTimeout = 10 * time.Second
	shutdownTimeout   = 2 * time.Second

	announcement = "cloudsim: Cloud Map at http://%[1]s\ncloudsim: Compute Engine at http://%[1]s/compute/v1/\n"
)

type options struct {
	listen   string
	cloudMap cloudmap.Settings
	gce      gce.Settings
	azure    azureOptions
}

func main() {
	opts, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		os.Exit(2) // parseFlags has printed the error.
	}
	if err := serve(context.Background(), opts, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "cloudsim:", err)
		os.Exit(1)
	}
}

// parseFlags writes any error, and the usage, to stderr.
func parseFlags(args []string, stderr io.Writer) (options, error) {
	opts := options{cloudMap: cloudmap.DefaultSettings(), gce: gce.DefaultSettings()}
	flags := flag.NewFlagSet("cloudsim", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&opts.listen, "listen", "127.0.0.1:4566", "the `address` to serve on; port 0 picks a free one")
	cloudMapErr := settingsFlag(flags, "cloudmap", &opts.cloudMap)
	gceErr := settingsFlag(flags, "gce", &opts.gce)
	azureErr := opts.azure.bind(flags)
	if err := errors.Join(cloudMapErr, gceErr, azureErr); err != nil {
		return options{}, report(stderr, err)
	}
	if err := flags.Parse(args); err != nil {
		return options{}, err
	}
	if flags.NArg() > 0 {
		return options{}, report(stderr, fmt.Errorf("unexpected argument %q; see --help", flags.Arg(0)))
	}
	return opts, nil
}

// settingsFlag adds the flag that merges JSON over a simulator's settings.
func settingsFlag(flags *flag.FlagSet, simulator string, settings any) error {
	defaults, err := json.MarshalIndent(settings, "", "  ")
	if err != nil {
		return err
	}
	usage := fmt.Sprintf("`JSON` to merge, as PATCH /_sim/%s/settings does, over\n%s", simulator, defaults)
	flags.Func(simulator+"-settings", usage, func(patch string) error {
		return sim.DecodeStrictly([]byte(patch), settings)
	})
	return nil
}

func report(stderr io.Writer, problem error) error {
	_, err := fmt.Fprintln(stderr, "cloudsim:", problem)
	return errors.Join(problem, err)
}

// serve runs until ctx ends, or SIGINT or SIGTERM arrives.
func serve(ctx context.Context, opts options, stdout io.Writer) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusOK) })
	mux.Handle("/", cloudmap.New(opts.cloudMap))
	compute := gce.New(opts.gce)
	for _, pattern := range gce.Patterns() {
		mux.Handle(pattern, compute)
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: readHeaderTimeout}

	failed := make(chan error, 2)
	azureURL, err := opts.azure.serve(ctx, mux, failed)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", opts.listen)
	if err != nil {
		return err
	}
	lines := fmt.Sprintf(announcement, listener.Addr())
	if azureURL != "" {
		lines += fmt.Sprintf("cloudsim: Azure Resource Manager and Entra at %s; trust http://%s%s\n", azureURL,
			listener.Addr(), azureCertificatePath)
	}
	if _, err := io.WriteString(stdout, lines); err != nil {
		closeErr := listener.Close()
		return errors.Join(err, closeErr)
	}
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	// A client that holds a connection open without using it is no reason to fail.
	return server.Close()
}
