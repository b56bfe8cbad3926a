package psc

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"google.golang.org/api/googleapi"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

// LoadBalancerType is the annotation whose value Internal makes a Service's load balancer so.
const LoadBalancerType = "networking.gke.io/load-balancer-type"

const cleanupFinalizer = "service.kubernetes.io/load-balancer-cleanup"

// provider stands in for cloud-provider-gcp. It makes and deletes the forwarding rule of each Service that has no loadBalancerClass, and never changes one.
type provider struct {
	world   *Environment
	cluster *lab.Cluster
	ips     map[types.UID]string
}

func (w *Environment) startProvider(ctx context.Context, cluster *lab.Cluster) error {
	return cluster.RunControllers(ctx, func(mgr manager.Manager) error {
		options := controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, time.Second)}
		return builder.ControllerManagedBy(mgr).For(&corev1.Service{}).WithOptions(options).Complete(
			reconcile.AsReconciler(mgr.GetClient(), &provider{world: w, cluster: cluster, ips: map[types.UID]string{}}))
	})
}

// RuleName returns the name that the cloud provider gives to a Service's forwarding rule.
func RuleName(service *corev1.Service) string {
	return ("a" + strings.ReplaceAll(string(service.UID), "-", ""))[:32]
}

// RuleDescription returns the description that it gives to that rule.
func RuleDescription(service client.ObjectKey) string {
	return fmt.Sprintf(`{"kubernetes.io/service-name":%q}`, service)
}

func (p *provider) Reconcile(ctx context.Context, service *corev1.Service) (_ reconcile.Result, err error) {
	switch {
	case service.Spec.Type != corev1.ServiceTypeLoadBalancer || service.Spec.LoadBalancerClass != nil:
	case !service.DeletionTimestamp.IsZero():
		err = p.remove(ctx, service)
	case controllerutil.AddFinalizer(service, cleanupFinalizer):
		err = p.cluster.Update(ctx, service)
	case len(service.Status.LoadBalancer.Ingress) == 0:
		err = p.provide(ctx, service)
	}
	return reconcile.Result{}, err
}

func (p *provider) provide(ctx context.Context, service *corev1.Service) (err error) {
	project := p.cluster.Name
	rule := gce.LoadBalancer{
		Project: project, Region: Region, Name: RuleName(service), Subnet: Path(project, "subnetworks", Subnet),
		Description: RuleDescription(client.ObjectKeyFromObject(service)), Protocol: string(service.Spec.Ports[0].Protocol),
	}
	if service.Annotations[LoadBalancerType] != "Internal" {
		rule.Scheme = "EXTERNAL"
	}
	for _, port := range service.Spec.Ports {
		rule.Ports = append(rule.Ports, strconv.Itoa(int(port.Port)))
	}
	if p.ips[service.UID] == "" {
		if p.ips[service.UID], err = p.world.Simulator.AddLoadBalancer(rule); err != nil {
			return err
		}
	}
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: p.ips[service.UID]}}
	return p.cluster.Status().Update(ctx, service)
}

func (p *provider) remove(ctx context.Context, service *corev1.Service) error {
	hand := p.world.Hand
	err := hand.Finish(hand.ForwardingRules.Delete(p.cluster.Name, Region, RuleName(service)).Do())
	if refusal, refused := errors.AsType[*googleapi.Error](err); err != nil && (!refused || refusal.Code != http.StatusNotFound) {
		return err
	}
	controllerutil.RemoveFinalizer(service, cleanupFinalizer)
	return client.IgnoreNotFound(p.cluster.Update(ctx, service))
}
