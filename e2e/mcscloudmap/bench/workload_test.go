//go:build bench

package bench_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

const namespaces = 10

// workload is Services of three endpoints in the first cluster, spread over ten namespaces that both clusters have.
type workload struct {
	*WithT
	*mcscloudmap.Environment
	ctx      context.Context
	services int
	// imported follows the second cluster by watch, so that looking costs its API server nothing.
	imported cache.Cache
}

func newWorkload(b *testing.B, settings cloudmap.Settings, services int) *workload {
	w := &workload{WithT: NewWithT(b), ctx: b.Context(), services: services}
	var err error
	w.Environment, err = mcscloudmap.NewEnvironment(
		w.ctx, lab.ForTest(b), settings, lab.ClusterSpec{Name: "exporter"}, lab.ClusterSpec{Name: "importer"},
	)
	w.Expect(err).NotTo(HaveOccurred())
	for _, member := range w.Members {
		for i := range namespaces {
			w.Expect(member.Cluster.Create(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name(i).Namespace}})).
				To(Succeed())
		}
	}
	for i := range services {
		service := &corev1.Service{
			ObjectMeta: name(i), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Port: 80}}},
		}
		w.Expect(w.Members[0].Cluster.Create(w.ctx, service)).To(Succeed())
		w.Expect(w.Members[0].Cluster.Create(w.ctx, slice(i, addresses(i)))).To(Succeed())
	}

	w.imported, err = cache.New(
		w.Members[1].Cluster.Config, cache.Options{Scheme: mcscloudmap.Scheme(), DefaultUnsafeDisableDeepCopy: new(true)},
	)
	w.Expect(err).NotTo(HaveOccurred())
	var watching sync.WaitGroup
	watching.Go(func() { _ = w.imported.Start(w.ctx) })
	b.Cleanup(watching.Wait)
	w.start()
	for _, member := range w.Members {
		w.Eventually(member.Log, time.Minute).Should(ContainSubstring("Joined the clusterset"))
	}
	return w
}

func (w *workload) start() {
	for _, member := range w.Members {
		w.Expect(member.Start(w.ctx)).To(Succeed())
	}
}

func name(i int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: fmt.Sprintf("team-%d", i%namespaces), Name: fmt.Sprintf("service-%d", i)}
}

func addresses(i int) (three []string) {
	for n := range 3 {
		three = append(three, fmt.Sprintf("10.%d.%d.%d", n+1, i/250, i%250+1))
	}
	return three
}

func slice(i int, addresses []string) *discoveryv1.EndpointSlice {
	s := &discoveryv1.EndpointSlice{
		ObjectMeta: name(i), AddressType: discoveryv1.AddressTypeIPv4,
		Ports: []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(80))}},
	}
	s.Labels = map[string]string{discoveryv1.LabelServiceName: s.Name}
	for _, address := range addresses {
		s.Endpoints = append(s.Endpoints, discoveryv1.Endpoint{Addresses: []string{address}})
	}
	return s
}

// exportAll returns the time from the first export until the other cluster has every import with its IP and all its
// endpoints.
func (w *workload) exportAll() time.Duration {
	began := time.Now()
	for i := range w.services {
		w.Expect(w.Members[0].Cluster.Create(w.ctx, &mcs.ServiceExport{ObjectMeta: name(i)})).To(Succeed())
	}
	w.Eventually(func(g Gomega) {
		var imports mcs.ServiceImportList
		var endpointSlices discoveryv1.EndpointSliceList
		g.Expect(w.imported.List(w.ctx, &imports)).To(Succeed())
		g.Expect(w.imported.List(w.ctx, &endpointSlices, client.HasLabels{mcs.LabelServiceName})).To(Succeed())
		withIP := len(slices.DeleteFunc(imports.Items, func(i mcs.ServiceImport) bool { return len(i.Spec.IPs) == 0 }))
		ready := len(mcscloudmap.ReadyAddresses(endpointSlices.Items...))
		g.Expect([]int{withIP, ready}).To(Equal([]int{w.services, 3 * w.services}))
	}, 15*time.Minute, 100*time.Millisecond).Should(Succeed())
	return time.Since(began)
}

// change replaces one endpoint of a service, and returns the time until the other cluster has exactly the new set.
func (w *workload) change(i int, address string) time.Duration {
	wanted := addresses(i)
	wanted[2] = address
	began := time.Now()
	w.Expect(w.Members[0].Cluster.Update(w.ctx, slice(i, wanted))).To(Succeed())
	w.Eventually(func() ([]string, error) {
		found, err := mcscloudmap.Slices(
			w.ctx, w.imported, client.ObjectKey{Namespace: name(i).Namespace, Name: name(i).Name},
		)
		return mcscloudmap.ReadyAddresses(found...), err
	}, time.Minute, 10*time.Millisecond).Should(Equal(wanted))
	return time.Since(began)
}

func (w *workload) kubeWrites() (count int) {
	for _, member := range w.Members {
		writes, err := member.Writes()
		w.Expect(err).NotTo(HaveOccurred())
		count += len(writes)
	}
	return count
}

// awaitIdle waits for five seconds without a write to either cluster.
func (w *workload) awaitIdle() {
	w.Eventually(func() int {
		before := w.kubeWrites()
		time.Sleep(5 * time.Second)
		return w.kubeWrites() - before
	}, 5*time.Minute).Should(BeZero())
}

// idleCalls watches some minutes, and returns the most Cloud Map calls that either cluster made in one.
func (w *workload) idleCalls(minutes int) (calls float64) {
	count := func(member int) int {
		return w.Calls(w.Members[member].Cluster.Name, func(cloudmap.CallCount) bool { return true })
	}
	for range minutes {
		before := []int{count(0), count(1)}
		time.Sleep(time.Minute)
		calls = max(calls, float64(count(0)-before[0]), float64(count(1)-before[1]))
	}
	return calls
}

// peakMiB stops the operators, and returns the largest resident size that either ever had.
func (w *workload) peakMiB() (peak float64) {
	for _, member := range w.Members {
		bytes, err := member.TerminateAndMeasure()
		w.Expect(err).NotTo(HaveOccurred())
		peak = max(peak, float64(bytes)/(1<<20))
	}
	return peak
}
