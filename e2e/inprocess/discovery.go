package inprocess

import (
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

func apiGroups(kinds []kind) *metav1.APIGroupList {
	list := &metav1.APIGroupList{}
	for _, k := range kinds {
		if k.Group == "" {
			continue
		}
		served := metav1.GroupVersionForDiscovery{GroupVersion: k.GroupVersion().String(), Version: k.Version}
		i := slices.IndexFunc(list.Groups, func(group metav1.APIGroup) bool { return group.Name == k.Group })
		if i < 0 {
			i = len(list.Groups)
			list.Groups = append(list.Groups, metav1.APIGroup{Name: k.Group})
		}
		group := &list.Groups[i]
		if slices.Contains(group.Versions, served) {
			continue
		}
		group.Versions = append(group.Versions, served)
		slices.SortFunc(group.Versions, func(a, b metav1.GroupVersionForDiscovery) int {
			return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
		})
		group.PreferredVersion = group.Versions[0]
	}
	return list
}

func apiResources(kinds []kind, groupVersion schema.GroupVersion) (*metav1.APIResourceList, error) {
	list := &metav1.APIResourceList{GroupVersion: groupVersion.String()}
	for _, k := range kinds {
		if k.GroupVersion() != groupVersion {
			continue
		}
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name:         k.resource,
			SingularName: strings.ToLower(k.Kind),
			ShortNames:   k.shortNames,
			Kind:         k.Kind,
			Namespaced:   k.namespaced,
			Verbs:        []string{"get", "list", "watch", "create", "update", "patch", "delete"},
		})
	}
	if len(list.APIResources) == 0 {
		return nil, errNotServed("get", schema.GroupResource{})
	}
	return list, nil
}

// errNotServed is what a client makes of the API server's reply to a path that it does not know.
func errNotServed(verb string, resource schema.GroupResource) error {
	return apierrors.NewGenericServerResponse(404, verb, resource, "", "404 page not found", 0, true)
}
