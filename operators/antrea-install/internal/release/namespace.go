package release

import "fmt"

// In returns the release as it is in a namespace.
func (r *Release) In(namespace string) (*Release, error) {
	if namespace != r.Namespace {
		return nil, fmt.Errorf("the manifest is for the namespace %s, and spec.namespace is %s", r.Namespace, namespace)
	}
	return r, nil
}
