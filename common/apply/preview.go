package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Preview returns what Apply would store, by dry runs. live is nil if there is no such object.
func (m Manager) Preview(
	ctx context.Context, desired, live *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	if live != nil {
		// A dry run cannot hand fields over, so it applies their live values.
		desired = withLiveValues(desired, live, slices.Concat(m.Yields, m.unownedKeys(desired, live)))
	}
	result := desired.DeepCopy()
	err := m.sendApply(ctx, desired, result, client.DryRunAll)
	if err != nil || live == nil {
		return result, err
	}
	removeSecretCopies(result)
	if !slices.ContainsFunc(live.GetManagedFields(), m.takesOver) {
		return result, nil
	}
	// A dry run cannot take fields over, so remove the taken fields here. A second dry run restores their defaults.
	taken, rest := m.split(desired, result.GetManagedFields(), live.GetManagedFields())
	var others []fields
	for _, entry := range rest {
		others = append(others, fieldsOf(entry))
	}
	for _, entry := range taken {
		fieldsOf(entry).strip(result.Object, others)
	}
	result.SetManagedFields(live.GetManagedFields())
	result.SetResourceVersion(live.GetResourceVersion())
	err = m.Client.Patch(ctx, result, client.MergeFrom(live), client.DryRunAll, client.FieldOwner(m.Name))
	return result, err
}

// strip removes from a value the fields that the entry owns and none of the others do.
// It returns the rest, and reports whether the whole value is to be removed.
func (f fields) strip(value any, others []fields) (_ any, gone bool) {
	if _, self := f["."]; len(others) == 0 && (self || len(f) == 0) {
		return nil, true
	}
	descend := func(key string, child any) (any, bool) {
		var sharing []fields
		for _, other := range others {
			if owned, found := other[key]; found {
				sharing = append(sharing, owned)
			}
		}
		return f[key].strip(child, sharing)
	}
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			if _, owned := f["f:"+name]; owned {
				value[name], gone = descend("f:"+name, child)
				if gone {
					delete(value, name)
				}
			}
		}
	case []any:
		kept := []any{}
		keysOf := f.keyFinder()
		for _, item := range value {
			gone = false
			if keys := keysOf(item); len(keys) > 0 {
				item, gone = descend(keys[0], item)
			}
			if !gone {
				kept = append(kept, item)
			}
		}
		return kept, false
	}
	return value, false
}
