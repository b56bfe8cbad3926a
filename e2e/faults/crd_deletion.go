package faults

import (
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/lab"
)

// CRDDeletion deletes CRDs at Scaled, as an OLM v1 uninstall does. The deletion must finish.
type CRDDeletion struct {
	// CRDs are deleted in this order, with no wait between them.
	CRDs []string
	// Kept lists the kinds of resource that must stay as they were.
	Kept []string
	// Gone lists the kinds of resource that must go, with no help from the operator once the CRDs have gone.
	Gone []string
	// Restore runs once the CRDs and the operator are back, and before the scenario is deleted as usual.
	// It adopts or removes what was kept. If it is nil, Scaled is applied again, and must take over what was kept.
	Restore Action
}

func (t testCase) deleteCRDs() error {
	deletion := t.CRDDeletions[t.point]
	t.begin("", nil)
	before, err := t.observer.observe(t.ctx)
	if err != nil {
		return err
	}
	for _, kind := range slices.Concat(deletion.Kept, deletion.Gone) {
		if len(ofKinds(before.state, kind)) == 0 {
			return fmt.Errorf("the scenario has no resource of the kind %q to check", kind)
		}
	}
	t.observer.skipStatusCheck()
	crds, err := apiextensions.NewForConfig(t.Operator.Cluster.Config)
	if err != nil {
		return err
	}
	removed, err := t.removeCRDs(crds.CustomResourceDefinitions(), deletion.CRDs)
	if err != nil {
		return err
	}

	// The scenario can be observed only with its CRDs. The operator is stopped, so that it cannot clean up late.
	err = t.restart(func() error {
		if err := t.createCRDs(crds.CustomResourceDefinitions(), removed); err != nil {
			return err
		}
		return t.awaitRemainder(deletion, before.state)
	})
	if err != nil {
		return err
	}
	if deletion.Restore != nil {
		err = t.act(t.from, deletion.Restore)
	} else {
		err = t.takeOverKept(deletion, before.state)
	}
	if err != nil {
		return fmt.Errorf("with the CRDs back: %w", err)
	}
	t.begin("", nil)
	t.observer.skipStatusCheck()
	_, err = t.goTo(Absent)
	return err
}

// removeCRDs deletes the CRDs, waits until they have gone, and returns them as they were.
func (t testCase) removeCRDs(
	api apiextensions.CustomResourceDefinitionInterface, names []string,
) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var removed []*apiextensionsv1.CustomResourceDefinition
	for _, name := range names {
		crd, err := api.Get(t.ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		removed = append(removed, crd)
		if err := api.Delete(t.ctx, name, metav1.DeleteOptions{}); err != nil {
			return nil, err
		}
	}
	return removed, lab.Await(t.ctx, timeout, func() error {
		for _, name := range names {
			_, err := api.Get(t.ctx, name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				continue
			}
			// A kubelet would start the operator again.
			if t.currentProcess().ExitCode() >= 0 {
				restartErr := t.restart(nil)
				err = errors.Join(err, restartErr)
			}
			return errors.Join(err, fmt.Errorf("the deletion of the CRD %s does not finish", name))
		}
		return nil
	})
}

// createCRDs creates the CRDs again, and waits until they are served.
func (t testCase) createCRDs(
	api apiextensions.CustomResourceDefinitionInterface, crds []*apiextensionsv1.CustomResourceDefinition,
) error {
	for _, crd := range crds {
		crd.ObjectMeta = metav1.ObjectMeta{Name: crd.Name, Labels: crd.Labels, Annotations: crd.Annotations}
		if _, err := api.Create(t.ctx, crd, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return lab.Await(t.ctx, timeout, func() error {
		for _, crd := range crds {
			path := fmt.Sprintf("/apis/%s/%s/%s", crd.Spec.Group, crd.Status.StoredVersions[0], crd.Spec.Names.Plural)
			if _, err := t.Operator.Cluster.Kubectl(t.ctx, "", "get", "--raw", path); err != nil {
				return err
			}
		}
		return nil
	})
}

// awaitRemainder waits until only the kept resources remain.
func (t testCase) awaitRemainder(deletion CRDDeletion, before []Resource) error {
	var observed observation
	err := lab.Await(t.ctx, timeout, func() (err error) {
		if observed, err = t.observer.observe(t.ctx); err != nil {
			return err
		}
		remaining := summaries(ofKinds(observed.state, deletion.Gone...))
		return compareLines("resources still exist after their CRDs were deleted", nil, remaining)
	})
	if err != nil {
		return err
	}
	return deletion.checkKept(before, observed.state)
}

func (t testCase) takeOverKept(deletion CRDDeletion, before []Resource) error {
	if err := t.act(t.from, t.observer.applyAction(t.from)); err != nil {
		return err
	}
	observed, err := t.settle()
	if err != nil {
		return err
	}
	return deletion.checkKept(before, observed.state)
}

func (d CRDDeletion) checkKept(before, after []Resource) error {
	identities := func(state []Resource) (lines []string) {
		for _, resource := range ofKinds(state, d.Kept...) {
			lines = append(lines, resource.Kind+" "+resource.ID+" "+resource.Summary)
		}
		return lines
	}
	return compareLines("the deletion of the CRDs has changed what it must keep", identities(before), identities(after))
}

func ofKinds(state []Resource, kinds ...string) []Resource {
	return slices.DeleteFunc(slices.Clone(state), func(resource Resource) bool {
		return !slices.Contains(kinds, resource.Kind)
	})
}
