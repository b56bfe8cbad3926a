package mcscloudmap

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

var web = client.ObjectKey{Namespace: "demo", Name: "web"}

// Demo exports the example Service from one cluster to another.
type Demo struct {
	// Say prints one line.
	Say func(format string, args ...any)

	env      *Environment
	from, to *lab.Cluster
}

// Start sets up the environment and exports the Service.
func (d *Demo) Start(ctx context.Context, l *lab.Lab) (err error) {
	d.Say(
		"== Building mcs-cloudmap; starting cluster-1, cluster-2 and a Cloud Map simulator; installing the chart in both",
	)
	specs := []lab.ClusterSpec{{Name: "cluster-1"}, {Name: "cluster-2"}}
	d.env, err = NewEnvironment(ctx, l, cloudmap.DefaultSettings(), specs...)
	if err != nil {
		return err
	}
	for _, member := range d.env.Members {
		if err := member.Start(ctx); err != nil {
			return err
		}
	}
	d.from, d.to = d.env.Members[0].Cluster, d.env.Members[1].Cluster
	const title = "Applying examples/web.yaml in cluster-1, and creating its namespace in cluster-2"
	return d.step(ctx, title, 2, func() error {
		err := lab.ApplyFile(ctx, d.from, Example("web.yaml"))
		if err != nil {
			return err
		}
		return d.to.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: web.Namespace}})
	})
}

// Hints returns commands to try in the environment that Start left.
func (d *Demo) Hints() []string {
	return []string{
		"kubectl --context cluster-2 -n demo get serviceimports,services,endpointslices",
		"kubectl --context cluster-1 -n demo scale deployment web --replicas 5",
		"curl " + d.env.Endpoint + "/_sim/cloudmap/state",
	}
}

// Finish scales the Service, and then unexports it.
func (d *Demo) Finish(ctx context.Context) error {
	named := metav1.ObjectMeta{Namespace: web.Namespace, Name: web.Name}
	err := d.step(ctx, "Scaling web to 3 pods in cluster-1", 3, func() error {
		scale := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":3}}`))
		return d.from.Patch(ctx, &appsv1.Deployment{ObjectMeta: named}, scale)
	})
	if err != nil {
		return err
	}
	return d.step(ctx, "Deleting the ServiceExport in cluster-1", 0, func() error {
		return d.from.Delete(ctx, &mcs.ServiceExport{ObjectMeta: named})
	})
}

// step acts, waits until cluster-2 has so many endpoints (for 0, until everything has gone), and prints what it read.
func (d *Demo) step(ctx context.Context, title string, endpoints int, act func() error) error {
	d.Say("\n== %s", title)
	if err := act(); err != nil {
		return err
	}
	began := time.Now()
	var seen observation
	if err := lab.Await(ctx, 2*time.Minute, func() (err error) {
		if seen, err = d.observe(ctx); err == nil && !seen.shows(endpoints) {
			err = fmt.Errorf("waiting for %d endpoints, and seeing:\n%s", endpoints, seen)
		}
		return err
	}); err != nil {
		return fmt.Errorf("%w\n%s\n%s", err, d.env.Members[0].Log(), d.env.Members[1].Log())
	}
	d.Say("%s\n(read back after %.1f s)", seen, time.Since(began).Seconds())
	return nil
}

// observation is one reading of the export, Cloud Map and the import. An object that does not exist is nil.
type observation struct {
	export    *mcs.ServiceExport
	instances []string
	imported  *mcs.ServiceImport
	endpoints []string
}

func (d *Demo) observe(ctx context.Context) (observation, error) {
	seen := observation{
		export: &mcs.ServiceExport{}, imported: &mcs.ServiceImport{},
		instances: slices.Sorted(maps.Keys(d.env.Instances(web.Namespace, web.Name))),
	}
	exportErr, importErr := d.from.Get(ctx, web, seen.export), d.to.Get(ctx, web, seen.imported)
	if apierrors.IsNotFound(exportErr) {
		seen.export, exportErr = nil, nil
	}
	if apierrors.IsNotFound(importErr) {
		seen.imported, importErr = nil, nil
	}
	endpointSlices, err := Slices(ctx, d.to, web)
	for _, slice := range endpointSlices {
		for _, address := range ReadyAddresses(slice) {
			seen.endpoints = append(
				seen.endpoints, fmt.Sprintf("%s:%d from %s", address, *slice.Ports[0].Port, slice.Labels[mcs.LabelSourceCluster]),
			)
		}
	}
	return seen, errors.Join(exportErr, importErr, err)
}

func (s observation) shows(endpoints int) bool {
	if endpoints == 0 {
		return s.export == nil && s.imported == nil && len(s.instances)+len(s.endpoints) == 0
	}
	if len(s.endpoints) != endpoints || s.imported == nil || s.export == nil {
		return false
	}
	return meta.IsStatusConditionTrue(s.imported.Status.Conditions, "Ready") &&
		meta.IsStatusConditionTrue(s.export.Status.Conditions, "Ready") &&
		meta.IsStatusConditionFalse(s.export.Status.Conditions, "Conflict")
}

func (s observation) String() string {
	var export, imported []string
	if s.export != nil {
		export = conditions(s.export.Status.Conditions)
	}
	if s.imported != nil {
		imported = append([]string{string(s.imported.Spec.Type)}, s.imported.Spec.IPs...)
		for _, port := range s.imported.Spec.Ports {
			imported = append(imported, fmt.Sprintf("%d/%s", port.Port, port.Protocol))
		}
		imported = append(imported, conditions(s.imported.Status.Conditions)...)
	}
	row := func(where, what string, values []string, separator string) string {
		if len(values) == 0 {
			values = []string{"none"}
		}
		return fmt.Sprintf("%-11s%-15s%s", where, what, strings.Join(values, separator))
	}
	nextLine := "\n" + strings.Repeat(" ", 26)
	return strings.Join([]string{
		row("cluster-1", "ServiceExport", export, " "), row("Cloud Map", "instances", s.instances, nextLine),
		row("cluster-2", "ServiceImport", imported, " "), row("cluster-2", "endpoints", s.endpoints, nextLine),
	}, "\n")
}

func conditions(all []metav1.Condition) (shown []string) {
	for _, condition := range all {
		shown = append(shown, condition.Type+"="+string(condition.Status))
	}
	return shown
}
