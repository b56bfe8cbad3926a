package psctest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/psc"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

// NewProject creates a project.
func (h *Harness) NewProject() (id, number string) {
	id = h.UniqueName("tenant")
	return id, strconv.FormatUint(Must(h.AddProject(id)), 10)
}

// NewNATSubnet creates a NAT subnet, and returns its name.
func (h *Harness) NewNATSubnet(project string) string {
	h.T.Helper()
	name := h.UniqueName("web")
	h.Expect(h.AddNATSubnet(project, name)).To(Succeed())
	return name
}

// NewConsumerSubnet creates an ordinary subnet in the consumer's project, and returns a free IP in it.
func (h *Harness) NewConsumerSubnet() (name, ip string) {
	h.T.Helper()
	name = h.UniqueName("other")
	prefix := fmt.Sprintf("10.%d.%d", 1+h.serial/256, h.serial%256)
	subnet := gce.Subnet{
		Project: psc.Consumer,
		Region:  psc.Region,
		Name:    name,
		Network: psc.Network,
		CIDR:    prefix + ".0/24",
	}
	h.Expect(h.Simulator.AddSubnet(subnet)).To(Succeed())
	return name, prefix + ".9"
}

// AddRule creates a load balancer that no Service has asked for, by default in the producer's project.
func (h *Harness) AddRule(rule gce.LoadBalancer) (path, ip string) {
	rule.Region = psc.Region
	rule.Project = cmp.Or(rule.Project, psc.Producer)
	rule.Subnet = cmp.Or(rule.Subnet, psc.Path(rule.Project, "subnetworks", psc.Subnet))
	return psc.Path(rule.Project, "forwardingRules", rule.Name), Must(h.Simulator.AddLoadBalancer(rule))
}

// CreateCloudAttachment creates an attachment in the producer's project without psc, and returns its path.
// It fills in what the body leaves out.
func (h *Harness) CreateCloudAttachment(body *compute.ServiceAttachment) string {
	h.T.Helper()
	if body.Name == "" {
		body.Name = h.UniqueName("by-hand")
	}
	if body.TargetService == "" {
		body.TargetService, _ = h.AddRule(gce.LoadBalancer{Name: h.UniqueName("rule"), GlobalAccess: true})
	}
	if body.NatSubnets == nil {
		body.NatSubnets = []string{psc.Path(psc.Producer, "subnetworks", h.NewNATSubnet(psc.Producer))}
	}
	body.ConnectionPreference = cmp.Or(body.ConnectionPreference, "ACCEPT_AUTOMATIC")
	h.Expect(h.Admin.Finish(h.Admin.ServiceAttachments.Insert(psc.Producer, psc.Region, body).Do())).To(Succeed())
	return psc.Path(psc.Producer, "serviceAttachments", body.Name)
}

// DeleteCloudAttachment deletes an attachment in the producer's project without psc.
func (h *Harness) DeleteCloudAttachment(name string) {
	h.T.Helper()
	h.Expect(h.Admin.Finish(h.Admin.ServiceAttachments.Delete(psc.Producer, psc.Region, name).Do())).To(Succeed())
}

// CloudAttachment returns the attachment at that path.
func (h *Harness) CloudAttachment(path string) gce.Attachment {
	isOther := func(a gce.Attachment) bool { return a.Path != path }
	return Only(slices.DeleteFunc(h.Simulator.Snapshot().Attachments, isOther))
}

// UpstreamName is ingress-gce's naming rule, written out again so that psc's own code does not check itself.
func (h *Harness) UpstreamName(key client.ObjectKey, uid types.UID) string {
	var system corev1.Namespace
	h.Expect(h.Producer.Get(ctx, client.ObjectKey{Name: "kube-system"}, &system)).To(Succeed())
	hash := func(text string) (digits string) {
		sum := sha256.Sum256([]byte(text))
		for _, b := range sum[:8] {
			digits += string("0123456789abcdefghijklmnopqrstuvwxyz"[b%36])
		}
		return digits
	}
	namespace, name := key.Namespace, key.Name
	if total := len(namespace) + len(name); total > 36 {
		first := len(namespace) - len(namespace)*(total-36)/total - 1
		second := len(name) - len(name)*(total-36)/total - 1
		spare := 36 - first - second
		namespace, name = namespace[:first+min(spare, 1)], name[:second+max(spare-1, 0)]
	}
	suffix := hash(fmt.Sprintf("%s;%s;%s;%s", system.UID, key.Namespace, key.Name, uid))
	return fmt.Sprintf("k8s1-sa-%s-%s-%s-%s", hash(string(system.UID)), namespace, name, suffix)
}

// UpstreamDescription returns the description that ingress-gce gives an attachment. The cluster may be "".
func UpstreamDescription(key client.ObjectKey, cluster string) string {
	if cluster != "" {
		cluster = fmt.Sprintf(`,"k8sCluster":%q`, cluster)
	}
	return fmt.Sprintf(`{"k8sResource":"/namespaces/%s/serviceattachments/%s"%s}`, key.Namespace, key.Name, cluster)
}
