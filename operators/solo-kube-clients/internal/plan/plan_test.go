package plan

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

var set, _ = membership.Parse("app", "home")

func scope(kind schema.GroupVersionKind) (bool, error) { return kind.Kind != "Namespace", nil }

func TestAPlanPrunesOnlyMembersThatHaveLeftAndKeepsTheRestOnRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		flip := func(what string) bool { return rapid.Bool().Draw(t, what) }
		policy := Policy{
			Prune:      true,
			AllowEmpty: true,
			Namespaces: flip("namespaces"),
			Limit:      Limit{set: true, percent: true, number: 100},
		}
		observed := Observed{Objects: map[apply.Key]*unstructured.Unstructured{}, Record: set.NewRecord()}
		var input []manifest.Document
		var left []apply.Key
		for i := range rapid.IntRange(0, 8).Draw(t, "objects") {
			kind, namespace := rapid.SampledFrom([]string{"Namespace", "ConfigMap", "Pod"}).
				Draw(t, "kind"),
				rapid.SampledFrom([]string{`""`, "o0", "o1"}).
					Draw(t, "namespace")
			documents, err := manifest.Decode("f",
				fmt.Appendf(nil, "{apiVersion: v1, kind: %s, metadata: {name: o%d, namespace: %s}}", kind, i, namespace))
			g.Expect(err).NotTo(HaveOccurred())
			documents, err = Resolve(documents, "home", set, scope)
			g.Expect(err).NotTo(HaveOccurred())
			live := documents[0].Object.DeepCopy()
			wanted := flip("wanted")
			exists := flip("exists")
			labelled := flip("labelled")
			applied := flip("applied")
			if wanted {
				input = append(input, documents...)
			}
			if !labelled {
				live.SetLabels(nil)
			}
			if applied {
				live.SetManagedFields(
					[]metav1.ManagedFieldsEntry{{Manager: membership.Tool, Operation: metav1.ManagedFieldsOperationApply}})
			}
			if exists {
				observed.Objects[apply.KeyOf(live)] = live
				observed.Record.Add(apply.KeyOf(live))
			}
			if exists && labelled && applied && !wanted {
				left = append(left, apply.KeyOf(live))
			}
		}

		p, err := Make(Input{Desired: input}, observed, set, policy)
		g.Expect(p.Applies, err).To(HaveLen(len(input)))
		g.Expect(p.Prunes).To(HaveLen(len(left)))
		g.Expect(p.InitialRecord.Union(observed.Record).Union(p.FinalRecord)).To(Equal(p.InitialRecord))
		g.Expect(slices.IsSortedFunc(p.Applies, func(a, b Step) int { return int(a.Stage() - b.Stage()) })).To(BeTrue())
		g.Expect(slices.IsSortedFunc(p.Prunes, func(a, b Step) int { return int(b.Stage() - a.Stage()) })).To(BeTrue())
		needed := set.NewRecord()
		for _, step := range p.Applies {
			needed.Add(step.Key)
			g.Expect(step.Action).To(Equal(map[bool]Action{true: Create, false: Update}[observed.Objects[step.Key] == nil]))
		}
		for _, step := range p.Prunes {
			g.Expect(left).To(ContainElement(step.Key))
			inUse := slices.ContainsFunc(p.Applies, func(s Step) bool { return s.Key.Namespace == step.Key.Name })
			kept := step.Key.Kind == "Namespace" && (inUse || !policy.Namespaces)
			if g.Expect(step.Action).To(Equal(map[bool]Action{true: Keep, false: Prune}[kept])); kept {
				needed.Add(step.Key)
			}
		}
		g.Expect(p.FinalRecord).To(Equal(needed))
	})
}

func TestDescriptions(t *testing.T) {
	g := NewWithT(t)
	step := Step{Action: Create, Key: apply.Key{GroupKind: apply.Secret, Namespace: "n", Name: "s"}}
	g.Expect(step.Description()).To(Equal("Secret n/s created"))
	step.Action, step.Reason = Keep, "it has a mark"
	g.Expect(step.PlannedDescription()).To(Equal("Secret n/s would be kept: it has a mark"))
}

func TestLimits(t *testing.T) {
	g := NewWithT(t)
	g.Expect([]int{new(Limit).of(3), new(Limit).of(11), new(Limit).of(47)}).To(Equal([]int{5, 5, 23}))
	for text, want := range map[string]int{"0": 0, "7": 7, "10%": 4, "100%": 47} {
		var limit Limit
		g.Expect(limit.Set(text)).To(Succeed())
		g.Expect(limit.of(47)).To(Equal(want))
		g.Expect(limit.String()).To(Equal(text))
	}
	for _, text := range []string{"", "%", "-1", "101%", "0.5", "all"} {
		g.Expect(new(Limit).Set(text)).NotTo(Succeed(), text)
	}
}

func TestResolveKnowsTheKindsThatTheInputDefines(t *testing.T) {
	g := NewWithT(t)
	documents, err := manifest.Decode("f", []byte(`
{apiVersion: a.io/v1, kind: A, metadata: {name: a, namespace: dropped}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.a.io},
 spec: {group: a.io, scope: Cluster, names: {kind: A}, versions: [{name: v1, served: true}, {name: v0, served: false}]}}
---
{apiVersion: a.io/v0, kind: A, metadata: {name: b}}`))
	g.Expect(err).NotTo(HaveOccurred())
	served := func(kind schema.GroupVersionKind) (bool, error) {
		if kind.Group == "a.io" {
			return false, errors.New("not served")
		}
		return false, nil
	}
	g.Expect(Resolve(documents, "home", set, served)).Error().To(MatchError("f:7: A b: not served"))
	resolved, err := Resolve(documents[:2], "home", set, served)
	g.Expect(resolved[0].Object.GetNamespace(), err).To(BeEmpty())
	g.Expect(documents[0].Object.GetNamespace()).To(Equal("dropped"), "the input is not changed")
}
