package derived

import (
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/slicing"
)

func TestAnyOneProofMakesAChildOurs(t *testing.T) {
	imported := webImport()
	serviceName := ServiceName(imported.Namespace, imported.Name)
	groups := []slicing.Group{{Cluster: "east", Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"10.0.0.1"}}}}}
	nameOfSlice := slicing.Plan(metav1.ObjectMeta{Name: serviceName}, groups, nil).Create[0].Name
	labels := map[string]string{ImportLabel: imported.Name, discoveryv1.LabelManagedBy: SliceManager}
	managedBy := func(manager string) []metav1.ManagedFieldsEntry {
		return []metav1.ManagedFieldsEntry{{Manager: manager}}
	}

	for name, test := range map[string]struct {
		meta metav1.ObjectMeta
		want bool
	}{
		"labels":          {metav1.ObjectMeta{Labels: labels}, true},
		"owner":           {metav1.ObjectMeta{OwnerReferences: OwnedBy(imported)}, true},
		"field manager":   {metav1.ObjectMeta{ManagedFields: managedBy(FieldManager)}, true},
		"another manager": {metav1.ObjectMeta{ManagedFields: managedBy("kubectl")}, false},
	} {
		t.Run(name, func(t *testing.T) {
			service, slice := &corev1.Service{ObjectMeta: test.meta}, &discoveryv1.EndpointSlice{ObjectMeta: test.meta}
			service.Name, slice.Name = serviceName, nameOfSlice
			for _, object := range []metav1.Object{service, slice} {
				_, err := KeepOwnFieldManager(object)
				checkEqual(t, nil, err)
			}
			checkEqual(t, test.want, IsServiceOf(service, imported))
			checkEqual(t, test.want, len(slicesByImport.Values(slice)) > 0)
			checkEqual(t, !test.want, len(foreignSlicesByService.Values(slice)) > 0)
		})
	}
}

func TestAnImportedSliceIsNotExportedWhenItLosesItsSourceCluster(t *testing.T) {
	slice := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{
		Name: "imported-lia6jf8qe0-0123456789ab-0", OwnerReferences: OwnedBy(webImport()),
		Labels: map[string]string{discoveryv1.LabelServiceName: "imported-lia6jf8qe0"},
	}}
	checkEqual(t, nil, slicesByService.Values(slice))
}

func TestASliceIsFoundByItsManagedByLabelAlone(t *testing.T) {
	slice := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{
		Namespace: "demo", Name: "imported-lia6jf8qe0-0123456789ab-0",
		Labels: map[string]string{discoveryv1.LabelManagedBy: SliceManager},
	}}
	checkEqual(t, []string{serviceNameKey("demo", "imported-lia6jf8qe0")}, slicesByImport.Values(slice))
}

func TestAServiceThatAnotherControllerGivesTheImportIsNotOurs(t *testing.T) {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "imported-gateway", OwnerReferences: OwnedBy(webImport())},
	}
	checkEqual(t, false, IsServiceOf(service, webImport()))
}

func TestDerivedNameMatchesTheAWSControllers(t *testing.T) {
	checkEqual(t, "imported-lia6jf8qe0", ServiceName("demo", "nginx-hello"))
	checkEqual(t, "imported-g1r97k02fh", ServiceName("example", "my-service"))
	// From v0.3 on it appends the exporting cluster's id.
	checkEqual(t, "imported-9cfu7k5mkr", ServiceName("demo", "nginx-hello"+"cls1"))
	checkEqual(t, "imported-9vfvt3hag2", ServiceName("example", "my-service"+"sample-mcs-clusterid"))
}

func webImport() *mcs.ServiceImport {
	return &mcs.ServiceImport{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "nginx-hello", UID: "uid"}}
}

func checkEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
