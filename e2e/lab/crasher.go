package lab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// Crasher kills an operator when one of its writes has been carried out, before it hears so, and starts it again.
// It acts from outside the binary: as a proxy before the API server, and around a simulator. The zero Crasher is ready for use.
type Crasher struct {
	mu    sync.Mutex
	sweep *sweep
}

type sweep struct {
	victim *Operator
	// crash kills the victim, and may start it again.
	crash func() error
	// fuse counts down the writes until the kill. At zero, nothing is killed.
	fuse  int
	kills []string
	err   error
}

// Sweep runs a scenario again and again. The scenario calls nextStep before each of its steps, and checks the outcome of each.
// Run n kills the operator after the nth write of every step, and the last run is the first in which no step writes that often.
// Sweep returns the writes that were followed by a kill. It starts the operator with args; the scenario must not touch its Process.
func (c *Crasher) Sweep(ctx context.Context, o *Operator, args []string, scenario func(nextStep func())) (kills []string, err error) {
	kubeconfig, err := c.proxyFor(o)
	if err != nil {
		return nil, err
	}
	return c.run(&sweep{victim: o, crash: func() error { return o.StartWith(ctx, []string{"KUBECONFIG=" + kubeconfig}, args...) }}, scenario)
}

// SweepCloud is Sweep for the writes to a simulator alone. Where controllers write side by side, Sweep's nth write differs from run to run, and it may miss one of those.
func (c *Crasher) SweepCloud(ctx context.Context, o *Operator, args []string, scenario func(nextStep func())) (kills []string, err error) {
	return c.run(&sweep{victim: o, crash: func() error { return o.Start(ctx, args...) }}, scenario)
}

func (c *Crasher) run(s *sweep, scenario func(nextStep func())) (kills []string, err error) {
	if err := s.crash(); err != nil {
		return nil, err
	}
	c.locked(func() { c.sweep = s })
	defer c.locked(func() { c.sweep = nil })
	for n := 1; ; n++ {
		before := len(kills)
		scenario(func() { c.locked(func() { s.fuse = n }) })
		c.locked(func() { s.fuse, kills, err = 0, s.kills, s.err })
		if err != nil || len(kills) == before {
			return kills, err
		}
	}
}

// Interrupt runs one of the operator's commands, and kills it after its nth write. It returns that write, or "" if the command ended first.
func (c *Crasher) Interrupt(o *Operator, n int, args ...string) (kill string, err error) {
	kubeconfig, err := c.proxyFor(o)
	if err != nil {
		return "", err
	}
	cmd := o.Command(args...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig)
	s := &sweep{victim: o, fuse: n}
	var process *Process
	c.locked(func() {
		if process, err = o.Cluster.lab.start(o.Cluster.Name+"-"+o.Name, cmd); err == nil {
			c.sweep, s.crash = s, process.Kill
		}
	})
	if err != nil {
		return "", err
	}
	<-process.exited
	c.locked(func() { c.sweep, kill, err = nil, strings.Join(s.kills, ""), s.err })
	if kill == "" && process.ExitCode() != 0 {
		err = fmt.Errorf("%s failed by itself:\n%s", cmd, process.Log())
	}
	return kill, err
}

func (c *Crasher) locked(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// Around returns a handler whose requests count as writes where isWriteBy says that they are the swept operator's.
func (c *Crasher) Around(next http.Handler, isWriteBy func(*Operator, *http.Request) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.crashesOn(next, r, isWriteBy) {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
}

func (c *Crasher) crashesOn(next http.Handler, r *http.Request, isWriteBy func(*Operator, *http.Request) bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.sweep
	if s == nil || s.fuse == 0 || !isWriteBy(s.victim, r) {
		return false
	}
	if s.fuse--; s.fuse > 0 {
		return false
	}
	next.ServeHTTP(httptest.NewRecorder(), r)
	s.kills, s.err = append(s.kills, r.Method+" "+r.URL.Path), errors.Join(s.err, s.crash())
	return true
}

// proxyFor returns the path of a kubeconfig like the operator's own, whose requests pass through the Crasher.
func (c *Crasher) proxyFor(o *Operator) (string, error) {
	target, err := url.Parse(o.Cluster.Config.Host)
	if err != nil {
		return "", err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	if proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(o.Cluster.Config)); err != nil {
		return "", err
	}
	proxy.FlushInterval, proxy.ErrorLog = -1, quiet
	// A client sends its token only over TLS.
	config := &rest.Config{BearerToken: o.token}
	config.Host, config.CAData = o.Cluster.lab.ServeTLS(c.Around(proxy, func(victim *Operator, r *http.Request) bool { return victim == o && changesState(r) }))
	path := o.kubeconfig() + "-proxied"
	return path, writeKubeconfig(path, o.Namespace, map[string]*rest.Config{o.Cluster.Name: config})
}

// changesState leaves out leases and events, which no pass reads.
func changesState(r *http.Request) bool {
	return r.Method != http.MethodGet && !strings.HasPrefix(r.URL.Path, "/apis/coordination.k8s.io/") && !strings.Contains(r.URL.Path+"/", "/events/")
}
