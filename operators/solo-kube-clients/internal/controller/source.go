package controller

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/input"
)

// Source is where the manifests are. Its parts add up.
type Source struct {
	Paths     []string
	Recursive bool
	// ConfigMaps must all exist.
	ConfigMaps []string
	// Selector is labels.Nothing() if there is none.
	Selector labels.Selector
}

func (s Source) includes(configMap metav1.Object) bool {
	return slices.Contains(s.ConfigMaps, configMap.GetName()) || s.Selector.Matches(labels.Set(configMap.GetLabels()))
}

// read also returns the folders and keys that it has passed over.
func (s Source) read(ctx context.Context, reader client.Reader, namespace string) (documents []manifest.Document, skipped []string, err error) {
	listing, err := input.List(s.Paths, s.Recursive)
	if err != nil {
		return nil, nil, err
	}
	if documents, err = input.Read(listing.Files, nil); err != nil {
		return nil, nil, err
	}
	var list corev1.ConfigMapList
	if _, selects := s.Selector.Requirements(); selects {
		if err := reader.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: s.Selector}); err != nil {
			return nil, nil, err
		}
	}
	for _, name := range s.ConfigMaps {
		if slices.ContainsFunc(list.Items, func(c corev1.ConfigMap) bool { return c.Name == name }) {
			continue
		}
		var named corev1.ConfigMap
		if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &named); err != nil {
			return nil, nil, err
		}
		list.Items = append(list.Items, named)
	}
	more, skipped, err := input.FromConfigMaps(list.Items)
	return append(documents, more...), append(listing.Skipped, skipped...), err
}

// revisionOf leaves out the values of Secrets, which whoever may read the status could otherwise guess at.
func revisionOf(documents []manifest.Document) string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	for _, document := range documents {
		var content any = document.Object.Object
		if document.Object.GetKind() == "Secret" {
			content = document.Object.Object["metadata"]
		}
		_ = encoder.Encode(content) // It came from JSON.
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}
