package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/controller/antreainstall"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/platform"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// comparedKinds are the kinds that a takeover compares, beside the workloads and their config.
var comparedKinds = []string{"ServiceAccount", "Service", "ClusterRole"}

// foundInstall is a running install, with everything that is needed to describe it.
type foundInstall struct {
	running render.Running
	// base has the fields that do not come from a comparison: the release, the namespace and the platform.
	base     v1.AntreaInstallSpec
	release  *release.Release
	platform render.Platform
}

// readInstall returns the AntreaInstall, or nil, and the state that the operator has stored for it.
func readInstall(ctx context.Context, c client.Client, key client.ObjectKey) (*v1.AntreaInstall, rollout.State, error) {
	install := &v1.AntreaInstall{}
	err := c.Get(ctx, key, install)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, rollout.State{}, nil
	}
	if err != nil {
		return nil, rollout.State{}, fmt.Errorf("reading the AntreaInstall %s: %w", key, err)
	}
	state, err := antreainstall.ReadState(ctx, c, install)
	return install, state, err
}

// read reads the running install and its release. existing is an AntreaInstall that is not in force, or nil.
func (o *Options) read(ctx context.Context, c client.Client, existing *v1.AntreaInstall) (*foundInstall, error) {
	agents, err := o.findAgents(ctx, c)
	if err != nil {
		return nil, err
	}
	found := &foundInstall{}
	found.running, err = readRunning(ctx, c, agents)
	if err != nil {
		return nil, err
	}
	if agents.Namespace != release.DefaultNamespace {
		found.base.Namespace = agents.Namespace
	}
	if existing != nil {
		found.base.AntreaPlatform = existing.Spec.AntreaPlatform
	}

	version, err := o.findVersion(ctx, c, agents)
	if err != nil {
		return nil, err
	}
	found.base.Release, found.release, err = o.readRelease(ctx, version, agents.Spec.Template.Spec)
	if err != nil {
		return nil, err
	}
	found.running.Others, err = readOthers(ctx, c, found.release, agents.Namespace)
	if err != nil {
		return nil, err
	}
	found.platform, err = readPlatform(ctx, c, found)
	return found, err
}

func (o *Options) findAgents(ctx context.Context, c client.Reader) (*appsv1.DaemonSet, error) {
	var list appsv1.DaemonSetList
	err := c.List(ctx, &list,
		client.InNamespace(o.AntreaNamespace), client.MatchingFields{"metadata.name": release.AgentName})
	if err != nil {
		return nil, fmt.Errorf("looking for the DaemonSet %s: %w", release.AgentName, err)
	}
	sets := slices.DeleteFunc(list.Items, func(set appsv1.DaemonSet) bool { return set.DeletionTimestamp != nil })
	if len(sets) == 0 && o.AntreaNamespace != "" {
		return nil, fmt.Errorf("the namespace %s has no DaemonSet %s; check --antrea-namespace",
			o.AntreaNamespace, release.AgentName)
	}
	if len(sets) == 0 {
		return nil, fmt.Errorf("the cluster has no DaemonSet %s, so there is nothing to import", release.AgentName)
	}
	if len(sets) > 1 {
		var namespaces []string
		for _, set := range sets {
			namespaces = append(namespaces, set.Namespace)
		}
		return nil, fmt.Errorf("there is a DaemonSet %s in each of %s; choose one with --antrea-namespace",
			release.AgentName, strings.Join(namespaces, " and "))
	}
	return &sets[0], nil
}

func readRunning(ctx context.Context, c client.Reader, agents *appsv1.DaemonSet) (render.Running, error) {
	running := render.Running{Agents: agents, Controller: &appsv1.Deployment{}}
	key := client.ObjectKey{Namespace: agents.Namespace, Name: release.ControllerName}
	if err := c.Get(ctx, key, running.Controller); err != nil {
		return running, fmt.Errorf("reading the Deployment %s: %w", key, err)
	}
	name := render.ConfigNameOf(agents)
	mounted, err := readConfig(ctx, c, agents.Namespace, name)
	running.Files = mounted
	if err != nil || !render.IsCopy(name) {
		return running, err
	}
	shared, err := readConfig(ctx, c, agents.Namespace, release.ConfigName)
	running.Files = render.RunningFiles(mounted, shared)
	return running, err
}

func readConfig(ctx context.Context, c client.Reader, namespace, name string) (map[string]string, error) {
	var configMap corev1.ConfigMap
	key := client.ObjectKey{Namespace: namespace, Name: name}
	if err := c.Get(ctx, key, &configMap); err != nil {
		return nil, fmt.Errorf("reading the ConfigMap %s: %w", key, err)
	}
	return configMap.Data, nil
}

func readOthers(
	ctx context.Context, c client.Reader, r *release.Release, namespace string,
) (others []*unstructured.Unstructured, err error) {
	for _, own := range r.Others {
		if !slices.Contains(comparedKinds, own.GetKind()) {
			continue
		}
		key := apply.KeyOf(own)
		if key.Namespace != "" {
			key.Namespace = namespace
		}
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(own.GroupVersionKind())
		err := c.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, live)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", key, err)
		}
		others = append(others, live)
	}
	return others, nil
}

// readPlatform returns the platform as the operator sees it in a takeover.
func readPlatform(ctx context.Context, c client.Client, found *foundInstall) (render.Platform, error) {
	adaptors, err := platform.Discover(c, c)
	if err != nil {
		return render.Platform{}, err
	}
	adaptor, err := adaptors.For(found.base.AntreaPlatform)
	if err != nil {
		return render.Platform{}, err
	}
	settings, err := adaptor.Platform(ctx)
	if err != nil {
		return render.Platform{}, err
	}
	cluster := plan.Cluster{Workloads: plan.Workloads{Agents: found.running.Agents}}
	return cluster.PlatformFor(rollout.NewRevision(found.base, settings, ""), found.running.Files), nil
}

// findVersion takes the version from the agents' DaemonSet, from the flag, or else from what an agent reports.
func (o *Options) findVersion(ctx context.Context, c client.Reader, agents *appsv1.DaemonSet) (release.Version, error) {
	pod := agents.Spec.Template.Spec
	stated, given := render.StatedVersion(agents.Annotations, pod), release.ParseVersion(o.Version)
	switch {
	case stated.Known() && given.Known() && stated != given:
		return release.Version{}, fmt.Errorf(
			"the agents run %s, not %s; leave out --version, and upgrade after the takeover", stated, given)
	case stated.Known():
		return stated, nil
	case given.Known():
		return given, nil
	}
	reported, err := reportedVersion(ctx, c)
	if err != nil {
		return release.Version{}, fmt.Errorf("the image %s tells no version, and %w; give the version with --version",
			render.ImageOf(pod), err)
	}
	return reported, nil
}

// reportedVersion returns the version that every agent has written to its AntreaAgentInfo.
func reportedVersion(ctx context.Context, c client.Reader) (release.Version, error) {
	var infos unstructured.UnstructuredList
	infos.SetAPIVersion("crd.antrea.io/v1beta1")
	infos.SetKind("AntreaAgentInfoList")
	if err := c.List(ctx, &infos); err != nil && !meta.IsNoMatchError(err) {
		return release.Version{}, fmt.Errorf("the agents' reports cannot be read (%w)", err)
	}
	var common release.Version
	for _, info := range infos.Items {
		text, _, _ := unstructured.NestedString(info.Object, "version")
		version := release.ParseVersion(text)
		if version.Known() && common.Known() && version != common {
			return release.Version{}, fmt.Errorf("the agents report both %s and %s", common, version)
		}
		if version.Known() {
			common = version
		}
	}
	if !common.Known() {
		return release.Version{}, errors.New("no agent reports one")
	}
	return common, nil
}
