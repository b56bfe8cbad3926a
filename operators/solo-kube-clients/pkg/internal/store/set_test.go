package store

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

func entry(key Key, content int) *Entry {
	return NewEntry(
		&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Generation: int64(content)},
		},
	)
}

func TestSetsBehaveAsMaps(t *testing.T) {
	namespaces := rapid.SampledFrom([]string{"a", "a-b", "b"})
	rapid.Check(t, func(t *rapid.T) {
		sets, models := []Set{{}}, []map[Key]*Entry{{}}
		for i := range 80 {
			key := Key{namespaces.Draw(t, "namespace"), fmt.Sprint(rapid.IntRange(0, 12).Draw(t, "name"))}
			set, model := sets[i].Without(key), maps.Clone(models[i])
			delete(model, key)
			if content := rapid.IntRange(0, 3).Draw(t, "content"); content > 0 {
				model[key] = entry(key, content)
				set = sets[i].With(model[key])
			}
			sets, models = append(sets, set), append(models, model)
		}
		i, j, namespace := rapid.IntRange(0, 80).
			Draw(t, "old"),
			rapid.IntRange(0, 80).
				Draw(t, "new"),
			namespaces.Draw(t, "in")
		both := maps.Clone(models[i])
		maps.Copy(both, models[j])
		var changes []Change
		var inside []*Entry
		var sum uint64
		for _, key := range slices.SortedFunc(maps.Keys(both), Key.Compare) {
			old, present := models[i][key], models[j][key]
			if old != present {
				changes = append(changes, Change{old, present})
			}
			if sets[j].Get(key) != present {
				t.Fatalf("Get(%v) differs", key)
			}
			if present != nil {
				if sum += present.Full; key.Namespace == namespace {
					inside = append(inside, present)
				}
			}
		}
		if !slices.Equal(slices.Collect(sets[j].Since(sets[i])), changes) ||
			!slices.Equal(slices.Collect(sets[j].In(namespace)), inside) {
			t.Fatal("Since or In differs")
		}
		for _, set := range []Set{sets[j], sets[i].Become(sets[j])} {
			if set.Len() != len(models[j]) || set.Hash() != sum {
				t.Fatal("Len or Hash differs")
			}
		}
	})
}
