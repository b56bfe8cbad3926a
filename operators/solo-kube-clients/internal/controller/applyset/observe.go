package applyset

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/input"
)

// Source is where the manifests are. Its parts add up.
type Source struct {
	Paths     []string
	Recursive bool
	// IgnoreSubfolders allows pruning although subfolders with manifests are not read.
	IgnoreSubfolders bool
	// ConfigMaps must all exist.
	ConfigMaps []string
	// Selector is labels.Nothing() if there is none.
	Selector labels.Selector
}

func (s Source) includes(configMap metav1.Object) bool {
	return slices.Contains(s.ConfigMaps, configMap.GetName()) || s.Selector.Matches(labels.Set(configMap.GetLabels()))
}

// observation is one read of a Source.
type observation struct {
	documents []manifest.Document
	// skipped holds the folders and keys that were not read, and gaps describes those that may hold manifests.
	skipped, gaps []string
	// configMaps holds the name of each ConfigMap that was read.
	configMaps sets.Set[string]
	// selected holds those that have manifests, and that only the selector found.
	selected sets.Set[string]
}

// observe reads the input. The syncer reads the members itself, because it does so again once it holds the lock.
func (s Source) observe(ctx context.Context, reader client.Reader, namespace string) (observation, error) {
	listing, err := input.List(s.Paths, s.Recursive)
	if err != nil {
		return observation{}, err
	}
	documents, err := input.Read(listing.Files, nil)
	if err != nil {
		return observation{}, err
	}
	configMaps, err := s.readConfigMaps(ctx, reader, namespace)
	if err != nil {
		return observation{}, err
	}
	more, skipped, err := input.FromConfigMaps(configMaps)
	observed := observation{
		documents: append(documents, more...), skipped: slices.Concat(listing.Skipped, skipped),
		configMaps: sets.New[string](), selected: sets.New[string](),
	}
	if !s.IgnoreSubfolders {
		observed.gaps = listing.Gaps()
	}
	for _, configMap := range configMaps {
		observed.configMaps.Insert(configMap.Name)
	}
	for _, document := range more {
		observed.selected.Insert(input.ConfigMapOf(document))
	}
	observed.selected.Delete(s.ConfigMaps...)
	return observed, err
}

func (s Source) readConfigMaps(
	ctx context.Context, reader client.Reader, namespace string,
) ([]corev1.ConfigMap, error) {
	var list corev1.ConfigMapList
	if _, selects := s.Selector.Requirements(); selects {
		err := reader.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: s.Selector})
		if err != nil {
			return nil, err
		}
	}
	for _, name := range s.ConfigMaps {
		if slices.ContainsFunc(list.Items, func(c corev1.ConfigMap) bool { return c.Name == name }) {
			continue
		}
		var named corev1.ConfigMap
		if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &named); err != nil {
			return nil, err
		}
		list.Items = append(list.Items, named)
	}
	return list.Items, nil
}

// revisionOf leaves out the values of Secrets, which whoever may read the status could otherwise guess at.
func revisionOf(documents []manifest.Document) string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	for _, document := range documents {
		var content any = document.Object.Object
		if document.Object.GetKind() == "Secret" {
			// An annotation may hold another tool's copy of the values.
			content = []any{document.Object.GetNamespace(), document.Object.GetName(), document.Object.GetLabels()}
		}
		_ = encoder.Encode(content) // It came from JSON.
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}
