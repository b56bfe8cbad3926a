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

	"github.com/microoperators/microoperators/e2e/sim/gce"
)

// LoadBalancerType is the annotation that, set to Internal, gives a Service an internal load balancer.
const LoadBalancerType = "networking.gke.io/load-balancer-type"

const cleanupFinalizer = "service.kubernetes.io/load-balancer-cleanup"

// provider stands in for cloud-provider-gcp. It creates and deletes the forwarding rule of each Service that has no
// loadBalancerClass, and never changes one.
type provider struct {
	cloud   *Cloud
	client  client.Client
	project string
	ips     map[types.UID]string
}

// AddProvider adds the stand-in cloud provider to the manager of a cluster in the project.
func (c *Cloud) AddProvider(mgr manager.Manager, project string) error {
	p := &provider{cloud: c, client: mgr.GetClient(), project: project, ips: map[types.UID]string{}}
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, time.Second)
	return builder.ControllerManagedBy(mgr).
		For(&corev1.Service{}).
		WithOptions(controller.Options{RateLimiter: limiter}).
		Complete(reconcile.AsReconciler(p.client, p))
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
		err = p.deleteRule(ctx, service)
	case controllerutil.AddFinalizer(service, cleanupFinalizer):
		err = p.client.Update(ctx, service)
	case len(service.Status.LoadBalancer.Ingress) == 0:
		err = p.createRule(ctx, service)
	}
	return reconcile.Result{}, err
}

func (p *provider) createRule(ctx context.Context, service *corev1.Service) (err error) {
	project := p.project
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
		if p.ips[service.UID], err = p.cloud.Simulator.AddLoadBalancer(rule); err != nil {
			return err
		}
	}
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: p.ips[service.UID]}}
	return p.client.Status().Update(ctx, service)
}

func (p *provider) deleteRule(ctx context.Context, service *corev1.Service) error {
	admin := p.cloud.Admin
	err := admin.Finish(admin.ForwardingRules.Delete(p.project, Region, RuleName(service)).Do())
	apiErr, isAPIErr := errors.AsType[*googleapi.Error](err)
	if alreadyGone := isAPIErr && apiErr.Code == http.StatusNotFound; err != nil && !alreadyGone {
		return err
	}
	controllerutil.RemoveFinalizer(service, cleanupFinalizer)
	return client.IgnoreNotFound(p.client.Update(ctx, service))
}
