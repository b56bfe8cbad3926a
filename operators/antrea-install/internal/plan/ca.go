package plan

import (
	"cmp"
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// Antrea's controller writes its CA into the objects through which the API server calls it. Its oldest releases do so
// only when they start. An object that the operator creates after that, to repair it or because an earlier write
// failed, would refuse every call until the controller restarts. So the operator gives it the published CA.

const (
	caField       = "caBundle"
	servedByLabel = "served-by"
)

func writesCAOnlyAtStart(version release.Version) bool {
	return version.Before(release.Version{Major: 1, Minor: 14, Patch: 3}) ||
		version == release.Version{Major: 1, Minor: 15}
}

// LackingCA returns the objects that have no CA, and that the running controller will not give one.
func (c Cluster) LackingCA() []*unstructured.Unstructured {
	revision, isKnown := c.State.Revisions[c.State.Controller]
	if !isKnown || !writesCAOnlyAtStart(release.ParseVersion(revision.Spec.Release.Version)) {
		return nil
	}
	var lacking []*unstructured.Unstructured
	for _, live := range c.Labelled {
		isServed := live.GetLabels()[servedByLabel] == release.ControllerName && live.GetDeletionTimestamp() == nil
		if isServed && len(configsWithoutCA(live)) > 0 {
			lacking = append(lacking, live)
		}
	}
	slices.SortFunc(lacking, func(a, b *unstructured.Unstructured) int {
		return cmp.Compare(apply.KeyOf(a).String(), apply.KeyOf(b).String())
	})
	return lacking
}

// caWrites returns the actions that add the CA. It leaves out objects that other actions are about to change.
func caWrites(cluster Cluster, others []Apply) (writes []Apply) {
	if cluster.CA == "" {
		return nil
	}
	for _, live := range cluster.LackingCA() {
		if slices.ContainsFunc(others, func(a Apply) bool { return apply.KeyOf(a.Desired) == apply.KeyOf(live) }) {
			continue
		}
		desired := live.DeepCopy()
		for _, config := range configsWithoutCA(desired) {
			config[caField] = base64.StdEncoding.EncodeToString([]byte(cluster.CA))
		}
		writes = append(writes, Apply{Desired: desired, Live: live, AddsCA: true})
	}
	return writes
}

// configsWithoutCA returns the object's own maps that should have a CA and do not.
func configsWithoutCA(object *unstructured.Unstructured) (configs []map[string]any) {
	add := func(parent any, path ...string) {
		fields, _ := parent.(map[string]any)
		value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
		config, _ := value.(map[string]any)
		if config["service"] != nil && config[caField] == nil && config["insecureSkipTLSVerify"] != true {
			configs = append(configs, config)
		}
	}
	add(object.Object, "spec")
	add(object.Object, "spec", "conversion", "webhook", "clientConfig")
	webhooks, _ := object.Object["webhooks"].([]any)
	for _, webhook := range webhooks {
		add(webhook, "clientConfig")
	}
	return configs
}
