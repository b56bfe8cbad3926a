package platform

import (
	"context"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// ReasonWrongArchitecture is the reason for agents whose image is not built for their nodes.
const ReasonWrongArchitecture = "WrongArchitecture"

var (
	// strictMultus is the first OpenShift whose Multus refuses a CNI file below render.MultusCNIVersion.
	strictMultus = version.MajorMinor(4, 23)
	// beforeStrictMultus is the first OpenShift from which one upgrade leads there.
	beforeStrictMultus = version.MajorMinor(4, 22)
)

// Review implements Adaptor.
func (oc *AdaptorOc) Review(ctx context.Context, observed Observed) (Review, error) {
	blocksUpgrade, err := oc.checkNextMultus(ctx, observed)
	if err != nil {
		return Review{isIncomplete: true}, err
	}
	err = oc.checkArchitectures(ctx, observed)
	return Review{blocksUpgrade: blocksUpgrade}, err
}

// checkNextMultus returns a message if the Multus of OpenShift's next release may refuse the CNI file.
func (oc *AdaptorOc) checkNextMultus(ctx context.Context, observed Observed) (string, error) {
	cniFile := observed.cniFile()
	if observed.Agents.UID == "" || config.HasCNIVersion(cniFile, render.MultusCNIVersion) {
		return "", nil
	}
	var settings operatorv1.Network
	err := oc.client.Get(ctx, clusterKey, &settings)
	if client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("reading networks.operator.openshift.io: %w", err)
	}
	running, err := oc.networkVersion(ctx)
	if err != nil {
		return "", err
	}
	if ptr.Deref(settings.Spec.DisableMultiNetwork, false) || running != nil && running.LessThan(beforeStrictMultus) {
		return "", nil
	}
	const limit = "from OpenShift 4.23 and 5.0, Multus refuses a CNI file whose cniVersion is below " +
		render.MultusCNIVersion
	if cniFile == "" {
		return limit + ", and no spec has been accepted yet; see the condition Degraded", nil
	}
	return limit + "; give antreaCNIConfig the file in force with that cniVersion, which restarts the agents", nil
}

// networkVersion returns the OpenShift release whose Multus runs. It is nil until the first one has been rolled out.
func (oc *AdaptorOc) networkVersion(ctx context.Context) (*version.Version, error) {
	var network configv1.ClusterOperator
	err := oc.client.Get(ctx, client.ObjectKey{Name: "network"}, &network)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the ClusterOperator network: %w", err)
	}
	var running *version.Version
	for _, operand := range network.Status.Versions {
		if operand.Name == "operator" {
			running, _ = version.ParseGeneric(operand.Version) // Any other text leaves the version unknown.
		}
	}
	return running, nil
}

// otherArchitectures returns the architecture of each Linux node that is not amd64, by the node's name.
func (oc *AdaptorOc) otherArchitectures(ctx context.Context) (map[string]string, error) {
	selector, err := labels.Parse(fmt.Sprintf("%s,%[1]s!=amd64,%s!=windows", corev1.LabelArchStable, corev1.LabelOSStable))
	if err != nil {
		return nil, err
	}
	var nodes corev1.NodeList
	err = oc.client.List(ctx, &nodes, client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return nil, fmt.Errorf("listing the nodes: %w", err)
	}
	architectures := map[string]string{}
	for _, node := range nodes.Items {
		architectures[node.Name] = node.Labels[corev1.LabelArchStable]
	}
	return architectures, nil
}

// checkArchitectures explains an agent that cannot start because Antrea builds its -ubi images only for amd64.
func (oc *AdaptorOc) checkArchitectures(ctx context.Context, observed Observed) error {
	containers := observed.Agents.Spec.Template.Spec.Containers
	i := slices.IndexFunc(containers, func(container corev1.Container) bool {
		return container.Name == release.AgentName && strings.HasSuffix(release.Repository(container.Image), "-ubi")
	})
	if i < 0 {
		return nil
	}
	architectures, err := oc.otherArchitectures(ctx)
	if err != nil {
		return err
	}
	var broken []string
	for _, pod := range observed.AgentPods {
		isReady := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
			return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		})
		if architectures[pod.Spec.NodeName] != "" && !isReady {
			broken = append(broken, pod.Spec.NodeName)
		}
	}
	if len(broken) == 0 {
		return nil
	}
	node := slices.Min(broken)
	return reconcile.NeedsUser(ReasonWrongArchitecture,
		"the node %s is %s, and Antrea builds %s only for amd64; name the -ubuntu images in spec.images",
		node, architectures[node], containers[i].Image)
}
