package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

func (o Operator) start(ctx context.Context, line *commandLine, stdout, stderr io.Writer) error {
	logger := zap.New(zap.UseFlagOptions(&line.logs), zap.WriteTo(stderr))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	scheme, err := o.newScheme()
	if err != nil {
		return err
	}
	config, ownNamespace, err := line.connection.Load(o.Name)
	if err != nil {
		return err
	}
	if err := o.checkKinds(config, scheme); err != nil {
		return err
	}
	direct, err := client.New(config, client.Options{Scheme: scheme, FieldOwner: o.Name})
	if err != nil {
		return err
	}
	if line.command != nil {
		return line.command.Run(ctx, direct, line.arguments, stdout)
	}
	if o.Prepare != nil {
		if err := o.Prepare(ctx, direct); err != nil {
			return err
		}
	}

	metrics, err := line.metricsOptions(direct)
	if err != nil {
		return err
	}
	options := manager.Options{
		Scheme: scheme,
		Client: client.Options{FieldOwner: o.Name},
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject:         map[client.Object]cache.ByObject{},
		},
		Metrics:                 metrics,
		HealthProbeBindAddress:  line.probeAddress,
		LeaderElection:          line.leaderElect,
		LeaderElectionID:        o.Name,
		LeaderElectionNamespace: cmp.Or(line.leaseNamespace, ownNamespace),
		// Safe because the process exits as soon as the manager stops.
		LeaderElectionReleaseOnCancel: true,
	}
	if line.namespace != "" {
		options.Cache.DefaultNamespaces = map[string]cache.Config{line.namespace: {}}
	}
	o.Shards.narrow(&options, line.watchFilter)
	if o.Configure != nil {
		o.Configure(&options)
	}
	mgr, err := manager.New(config, options)
	if err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	if err := mgr.AddReadyzCheck("cache", cacheSynced(mgr.GetCache())); err != nil {
		return err
	}
	if err := o.Setup(ctx, mgr, Environment{Namespace: line.namespace, OwnNamespace: ownNamespace}); err != nil {
		return err
	}
	logger.Info("Starting", "operator", o.Name, "version", Version())
	return mgr.Start(ctx)
}

func (o Operator) newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	err := errors.Join(clientgoscheme.AddToScheme(scheme), o.Schemes.AddToScheme(scheme))
	return scheme, err
}

func cacheSynced(informers cache.Cache) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), 500*time.Millisecond)
		defer cancel()
		if !informers.WaitForCacheSync(ctx) {
			return errors.New("the cache is still filling")
		}
		return nil
	}
}
