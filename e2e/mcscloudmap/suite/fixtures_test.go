package suite_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// shop exists in both clusters. Specs share it, because an operator creates Cloud Map namespaces slowly.
const shop = "shop"

var serial int

// service names a service that no other spec uses.
type service client.ObjectKey

func uniqueName(prefix string) string {
	serial++
	return fmt.Sprintf("%s-%d", prefix, serial)
}

func newService() service { return serviceIn(shop) }

// serviceIn has the service unexported everywhere when the spec ends.
func serviceIn(namespace string) service {
	s := service{Namespace: namespace, Name: uniqueName("svc")}
	DeferCleanup(func() {
		for _, member := range both() {
			Expect(client.IgnoreNotFound(member.Cluster.Delete(ctx, &mcs.ServiceExport{ObjectMeta: s.meta()}))).To(Succeed())
		}
	})
	return s
}

func (s service) key() client.ObjectKey { return client.ObjectKey(s) }
func (s service) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}
}

func createNamespace(name string, members ...*lab.Operator) string {
	GinkgoHelper()
	for _, member := range members {
		Expect(member.Cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
	}
	return name
}

func port(name string, number, target int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: number, TargetPort: intstr.FromInt32(target)}
}

// create makes a Service without a selector, so that the spec decides its endpoints. It has the port http, 80 to 8080, unless given others.
func (s service) create(in *lab.Operator, spec corev1.ServiceSpec, addresses ...string) {
	GinkgoHelper()
	if spec.Ports == nil {
		spec.Ports = []corev1.ServicePort{port("http", 80, 8080)}
	}
	Expect(in.Cluster.Create(ctx, &corev1.Service{ObjectMeta: s.meta(), Spec: spec})).To(Succeed())
	s.serve(in, addresses...)
}

// offer creates and exports.
func (s service) offer(in *lab.Operator, spec corev1.ServiceSpec, addresses ...string) {
	GinkgoHelper()
	s.create(in, spec, addresses...)
	s.export(in, mcs.ServiceExportSpec{})
}

var plain corev1.ServiceSpec

func (s service) export(in *lab.Operator, spec mcs.ServiceExportSpec) {
	GinkgoHelper()
	Expect(in.Cluster.Create(ctx, &mcs.ServiceExport{ObjectMeta: s.meta(), Spec: spec})).To(Succeed())
}

func (s service) unexport(in *lab.Operator) {
	GinkgoHelper()
	Expect(in.Cluster.Delete(ctx, &mcs.ServiceExport{ObjectMeta: s.meta()})).To(Succeed())
	Eventually(func() error { _, err := s.exportIn(in)(); return err }).Should(beNotFound)
}

// serve sets the Service's endpoints. "10.0.0.1 unready" and "10.0.0.1 draining" give one those conditions.
func (s service) serve(in *lab.Operator, addresses ...string) {
	GinkgoHelper()
	source := Must(read[corev1.Service](in, s.key()))
	for _, family := range []discoveryv1.AddressType{discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6} {
		slice := &discoveryv1.EndpointSlice{AddressType: family, ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace, Name: s.Name + "-" + strings.ToLower(string(family)), Labels: map[string]string{discoveryv1.LabelServiceName: s.Name},
		}}
		for _, p := range source.Spec.Ports {
			slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &p.Name, Protocol: &p.Protocol, Port: &p.TargetPort.IntVal})
		}
		for _, described := range addresses {
			if address, state, _ := strings.Cut(described, " "); strings.Contains(address, ":") == (family == discoveryv1.AddressTypeIPv6) {
				slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{address}, NodeName: new(in.Cluster.Node()), Zone: new(in.Cluster.Zone()),
					Conditions: discoveryv1.EndpointConditions{Ready: new(state == ""), Serving: new(state != "unready"), Terminating: new(state == "draining")}})
			}
		}
		err := in.Cluster.Create(ctx, slice)
		if apierrors.IsAlreadyExists(err) {
			err = in.Cluster.Update(ctx, slice)
		}
		Expect(err).To(Succeed())
	}
}

func read[T any, P interface {
	*T
	client.Object
}](in *lab.Operator, key client.ObjectKey) (P, error) {
	object := P(new(T))
	if err := in.Cluster.Get(ctx, key, object); err != nil {
		return nil, err
	}
	return object, nil
}

func patch(in *lab.Operator, object client.Object, format string, args ...any) {
	GinkgoHelper()
	Expect(in.Cluster.Patch(ctx, object, client.RawPatch(k8stypes.MergePatchType, fmt.Appendf(nil, format, args...)))).To(Succeed())
}

var beNotFound = MatchError(apierrors.IsNotFound, "is not found")

func (s service) exportIn(in *lab.Operator) func() (*mcs.ServiceExport, error) {
	return func() (*mcs.ServiceExport, error) { return read[mcs.ServiceExport](in, s.key()) }
}

func (s service) importIn(in *lab.Operator) func() (*mcs.ServiceImport, error) {
	return func() (*mcs.ServiceImport, error) { return read[mcs.ServiceImport](in, s.key()) }
}

func (s service) slicesIn(in *lab.Operator) func() ([]discoveryv1.EndpointSlice, error) {
	return func() ([]discoveryv1.EndpointSlice, error) { return mcscloudmap.Slices(ctx, in.Cluster, s.key()) }
}

func (s service) readyIn(in *lab.Operator) func() ([]string, error) {
	return func() ([]string, error) {
		found, err := s.slicesIn(in)()
		return mcscloudmap.ReadyAddresses(found...), err
	}
}

// routesIn returns "PORT-NAME ADDRESS:PORT CLUSTER" for each ready endpoint and port.
func (s service) routesIn(in *lab.Operator) func() ([]string, error) {
	return func() (routes []string, err error) {
		found, err := s.slicesIn(in)()
		for _, slice := range found {
			for _, address := range mcscloudmap.ReadyAddresses(slice) {
				for _, p := range slice.Ports {
					routes = append(routes, fmt.Sprintf("%s %s:%d %s", *p.Name, address, *p.Port, slice.Labels[mcs.LabelSourceCluster]))
				}
			}
		}
		return routes, err
	}
}

func (s service) derivedIn(in *lab.Operator) func() ([]corev1.Service, error) {
	return func() ([]corev1.Service, error) {
		var list corev1.ServiceList
		err := in.Cluster.List(ctx, &list, client.InNamespace(s.Namespace), client.MatchingLabels{mcs.LabelServiceName: s.Name})
		return list.Items, err
	}
}

func (s service) instances() map[string]map[string]string {
	return world.Instances(s.Namespace, s.Name)
}

// awaitImport returns the import once it is Ready and has exactly these ready addresses.
func (s service) awaitImport(in *lab.Operator, addresses ...string) *mcs.ServiceImport {
	GinkgoHelper()
	Eventually(s.readyIn(in)).Should(ConsistOf(addresses))
	Eventually(s.importIn(in)).Should(have("Ready=True/Ready"))
	return Must(s.importIn(in)())
}

func (s service) awaitGone(in *lab.Operator) {
	GinkgoHelper()
	Eventually(func() error { _, err := s.importIn(in)(); return err }).Should(beNotFound)
	Expect(s.slicesIn(in)()).To(BeEmpty())
	Expect(s.derivedIn(in)()).To(BeEmpty())
}

// have matches an export or import with the condition "TYPE=STATUS/REASON" at its present generation, whose message has each phrase.
func have(condition string, phrases ...string) types.GomegaMatcher {
	conditionType, _, _ := strings.Cut(condition, "=")
	matchers := []types.GomegaMatcher{HavePrefix(condition + ": ")}
	for _, phrase := range phrases {
		matchers = append(matchers, ContainSubstring(phrase))
	}
	return WithTransform(func(object client.Object) string {
		var conditions []metav1.Condition
		switch object := object.(type) {
		case *mcs.ServiceExport:
			conditions = object.Status.Conditions
		case *mcs.ServiceImport:
			conditions = object.Status.Conditions
		}
		if c := meta.FindStatusCondition(conditions, conditionType); c != nil && c.ObservedGeneration == object.GetGeneration() {
			return fmt.Sprintf("%s=%s/%s: %s", c.Type, c.Status, c.Reason, c.Message)
		}
		return "no current condition " + conditionType
	}, And(matchers...))
}
