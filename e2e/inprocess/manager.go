package inprocess

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// ManagerOptions holds the parts of an operator.Operator that a test needs.
type ManagerOptions struct {
	// Name is the user of the manager's requests, and its field manager.
	Name string
	// Namespace limits the cache, as --namespace does.
	Namespace string
	// Configure, if set, adjusts the manager's options.
	Configure func(*manager.Options)
	// Setup adds the controllers. Its context ends when the manager stops.
	Setup func(context.Context, manager.Manager) error
}

// Manager is a running controller-runtime manager.
type Manager struct {
	// Metrics has the metrics that Setup registered, and the global ones that all managers share.
	Metrics prometheus.Gatherer

	cancel context.CancelFunc
	done   chan struct{}
	err    error

	mu  sync.Mutex
	log strings.Builder
}

// registryLock guards the swap of controller-runtime's global registry.
var registryLock sync.Mutex

// StartManager starts a manager that stops with the test. A test that fails prints the end of its log.
// To restart an operator, stop its manager and start another.
func (c *Cluster) StartManager(options ManagerOptions) *Manager {
	c.t.Helper()
	m := &Manager{done: make(chan struct{})}
	logger := funcr.New(m.appendLog, funcr.Options{})
	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), logger))
	m.cancel = cancel
	c.t.Cleanup(cancel)

	mgr, err := manager.New(c.Config(options.Name), c.managerOptions(options, logger))
	check(c.t, err)
	check(c.t, m.setup(ctx, mgr, options.Setup))
	go func() {
		defer close(m.done)
		defer cancel()
		m.err = mgr.Start(ctx)
	}()
	c.t.Cleanup(func() {
		m.Stop()
		log := m.Log()
		if strings.Contains(log, "Observed a panic") {
			c.t.Errorf("a controller of %s panicked", options.Name)
		}
		if c.t.Failed() {
			c.t.Logf("end of the log of %s, which ended with %v:\n%s", options.Name, m.err, log[max(len(log)-6000, 0):])
		}
	})
	return m
}

func (c *Cluster) managerOptions(given ManagerOptions, logger logr.Logger) manager.Options {
	options := manager.Options{
		Scheme: c.Scheme,
		Logger: logger,
		Client: client.Options{FieldOwner: given.Name},
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject:         map[client.Object]cache.ByObject{},
		},
		Metrics:     metricsserver.Options{BindAddress: "0"},
		Controller:  config.Controller{SkipNameValidation: new(true)},
		BaseContext: func() context.Context { return logr.NewContext(context.Background(), logger) },
	}
	if given.Namespace != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{given.Namespace: {}}
	}
	if given.Configure != nil {
		given.Configure(&options)
	}
	return options
}

// setup gives the controllers a registry of their own, since each manager registers the same metrics.
func (m *Manager) setup(
	ctx context.Context,
	mgr manager.Manager,
	setup func(context.Context, manager.Manager) error,
) error {
	registryLock.Lock()
	defer registryLock.Unlock()
	global, own := metrics.Registry, prometheus.NewRegistry()
	metrics.Registry = own
	defer func() { metrics.Registry = global }()
	m.Metrics = prometheus.Gatherers{own, global}
	return setup(ctx, mgr)
}

// Stop stops the manager, and waits until it has. Call it from the test's own goroutine.
func (m *Manager) Stop() {
	// A metadata-only watch leaks a goroutine if it is stopped with an event in flight.
	synctest.Wait()
	m.cancel()
	<-m.done
}

// Err returns the error with which the manager has stopped. It returns nil while the manager runs.
func (m *Manager) Err() error {
	select {
	case <-m.done:
		return m.err
	default:
		return nil
	}
}

// Log returns what the manager has logged at the default level.
func (m *Manager) Log() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log.String()
}

func (m *Manager) appendLog(_, line string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	fmt.Fprintln(&m.log, time.Now().UTC().Format("15:04:05.000"), line)
}
