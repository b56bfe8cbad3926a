package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// A CRD is stranded when it stores a version that the release lacks, and converts to it with a webhook that the
// release does not serve. A revert from 2.x to 1.x leaves ippools so, and no IPPool can then be written.
// Once the revert is complete, and the newer controller has gone, the CRD is repaired in up to two steps:
//
//  1. It gets the release's versions, and stores one of those. The newer version stays, unserved, with its webhook.
//     An object that is stored at the newer version then fails to be read. Without the webhook it would lose fields.
//  2. If it has no objects, it becomes the release's own CRD.
//
// No override leads to step 2, because StoredVersions may be left over from the upgrade.

// ReasonConversionUnavailable is the reason for objects that are stored at a version which the release cannot convert.
const ReasonConversionUnavailable = "ConversionUnavailable"

// unservedAnnotation marks a CRD that has taken step 1. It lists the versions that are kept.
const unservedAnnotation = "microoperators.io/unserved-versions"

// Listing is the result of listing a stranded CRD's objects after step 1.
type Listing struct {
	Count int
	Err   error
}

func isStranded(desired, live *unstructured.Unstructured) bool {
	if live == nil || hasConversionWebhook(desired) || !hasConversionWebhook(live) {
		return false
	}
	stale, inUse := rollout.StaleVersions(desired, live)
	return inUse || len(stale) > 0 && hasUnservedVersions(live)
}

func hasUnservedVersions(crd *unstructured.Unstructured) bool {
	return crd.GetAnnotations()[unservedAnnotation] != ""
}

// StrandedKinds returns the kinds whose objects must be listed, by the names of their CRDs.
func (p Planner) StrandedKinds(cluster Cluster) (map[string]schema.GroupVersionKind, error) {
	if !cluster.State.IsComplete() {
		return nil, nil
	}
	target, err := p.render(cluster.State.Revisions[cluster.State.Target])
	if err != nil {
		return nil, err
	}
	kinds := map[string]schema.GroupVersionKind{}
	for _, desired := range target.CRDs() {
		if live := cluster.Labelled[apply.KeyOf(desired)]; isStranded(desired, live) && hasUnservedVersions(live) {
			kinds[desired.GetName()] = storedKind(desired)
		}
	}
	return kinds, nil
}

func storedKind(crd *unstructured.Unstructured) (kind schema.GroupVersionKind) {
	kind.Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
	kind.Kind, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "kind")
	for _, version := range crdVersions(crd) {
		if version["storage"] == true {
			kind.Version, _ = version["name"].(string)
		}
	}
	return kind
}

// crdVersions returns a copy of a CRD's versions.
func crdVersions(crd *unstructured.Unstructured) (versions []map[string]any) {
	items, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	for _, item := range items {
		if version, isMap := item.(map[string]any); isMap {
			versions = append(versions, version)
		}
	}
	return versions
}

// isKnownEmpty reports whether a stranded CRD may take step 2.
func (c Cluster) isKnownEmpty(crd string) bool {
	listing, isListed := c.Stranded[crd]
	return isListed && listing == Listing{}
}

// withUnservedVersions returns the manifest for step 1.
func withUnservedVersions(desired, live *unstructured.Unstructured, stale []string) *unstructured.Unstructured {
	crd := desired.DeepCopy()
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	for _, version := range crdVersions(live) {
		if name, _ := version["name"].(string); slices.Contains(stale, name) {
			version["served"], version["storage"] = false, false
			versions = append(versions, version)
		}
	}
	conversion, _, _ := unstructured.NestedMap(live.Object, "spec", "conversion")
	unstructured.RemoveNestedField(conversion, "webhook", "clientConfig", caField)
	// These fail only for a manifest of the wrong shape, which the API server then rejects.
	_ = unstructured.SetNestedSlice(crd.Object, versions, "spec", "versions")
	_ = unstructured.SetNestedMap(crd.Object, conversion, "spec", "conversion")
	crd.SetAnnotations(labels.Merge(crd.GetAnnotations(), labels.Set{unservedAnnotation: strings.Join(stale, ",")}))
	_ = apply.Prepare(crd)
	return crd
}

// checkStrandedCRDs returns an error while the objects of one of the target's CRDs cannot be used.
// A step that is still to come is reported only if there is no other error, whose class it would otherwise hide.
func checkStrandedCRDs(cluster Cluster, target *render.Install, hasOtherError bool) error {
	for _, desired := range target.CRDs() {
		name, live := desired.GetName(), cluster.Labelled[apply.KeyOf(desired)]
		if !isStranded(desired, live) {
			continue
		}
		listing, isListed := cluster.Stranded[name]
		if listing.Err != nil {
			return reconcile.NeedsUser(ReasonConversionUnavailable,
				"%[1]s cannot be listed (%[2]w): Antrea %[3]s cannot convert objects that a newer release has stored "+
					"at %[4]s; upgrade again, or save those objects with the newer release, delete them, and go back",
				name, listing.Err, target.Version, live.GetAnnotations()[unservedAnnotation])
		}
		if (!isListed || listing.Count == 0) && !hasOtherError {
			return reconcile.Wait(0, status.ReasonDeploying, "restoring the CRD %s of Antrea %s", name, target.Version)
		}
	}
	return nil
}
