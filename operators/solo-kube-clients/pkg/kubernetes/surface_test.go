package kubernetes_test

import (
	"context"
	"hash"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	. "github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes" //nolint:revive // As upstream.
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

// These interfaces spell solo-kit's signatures, with R for *Pod, L for PodList and so on. The table compiles only if
// ours match.
type (
	resource interface {
		resources.Resource
		Clone() resources.Resource
		GroupVersionKind() schema.GroupVersionKind
		Hash(hasher hash.Hash64) (uint64, error)
		MustHash() uint64
	}
	list[R, L any] interface {
		~[]R
		listMethods[R, L]
	}
	listMethods[R, L any] interface {
		AsInterfaces() []any
		AsResources() resources.ResourceList
		Clone() L
		Each(f func(element R))
		EachResource(f func(element resources.Resource))
		Find(namespace, name string) (R, error)
		Names() []string
		NamespacesDotNames() []string
		Sort() L
	}
	writer[R any] interface {
		BaseClient() clients.ResourceClient
		Register() error
		Write(resource R, opts clients.WriteOpts) (R, error)
	}
	watcher[L any] interface {
		Watch(namespace string, opts clients.WatchOpts) (<-chan L, <-chan error, error)
	}
	client[R, L any] interface {
		writer[R]
		watcher[L]
		Read(namespace, name string, opts clients.ReadOpts) (R, error)
		Delete(namespace, name string, opts clients.DeleteOpts) error
		List(namespace string, opts clients.ListOpts) (L, error)
	}
	clusterWatcher[L any] interface {
		Watch(opts clients.WatchOpts) (<-chan L, <-chan error, error)
	}
	clusterClient[R, L any] interface {
		writer[R]
		clusterWatcher[L]
		Read(name string, opts clients.ReadOpts) (R, error)
		Delete(name string, opts clients.DeleteOpts) error
		List(opts clients.ListOpts) (L, error)
	}
	reconciler[L, F any] interface {
		Reconcile(namespace string, desiredResources L, transition F, opts clients.ListOpts) error
	}
	cloneable[E any] interface {
		resources.Resource
		Clone() *E
	}
)

// kindRow is what can only be checked at run time.
type kindRow struct {
	gvk       schema.GroupVersionKind
	types     map[string]reflect.Type
	new       func(namespace, name string) resource
	empty     func() resources.HashableResource
	newClient func(context.Context, factory.ResourceClientFactory) (clients.ResourceClient, error)
}

func row[
	R resource, L list[R, L], F ~func(original, desired R) (bool, error),
	C writer[R], W any, Rec reconciler[L, F], Cl cloneable[E], E any,
](
	gvk schema.GroupVersionKind,
	newResource func(namespace, name string) R,
	newHashable func() resources.HashableResource,
	newClient func(context.Context, factory.ResourceClientFactory) (C, error),
	_ func(clients.ResourceClient) C,
	_ func(context.Context, factory.ResourceClientFactory, string) (C, error),
	_ func(C, resources.StatusSetter) Rec,
	_ Cl,
) kindRow {
	return kindRow{
		gvk: gvk, empty: newHashable, new: func(namespace, name string) resource { return newResource(namespace, name) },
		types: map[string]reflect.Type{
			"#":               reflect.TypeFor[R](),
			"#List":           reflect.TypeFor[L](),
			"Transition#Func": reflect.TypeFor[F](),
			"#Client":         reflect.TypeFor[C](),
			"#Watcher":        reflect.TypeFor[W](),
			"#Reconciler":     reflect.TypeFor[Rec](),
			"Cloneable#":      reflect.TypeFor[Cl](),
		},
		newClient: func(ctx context.Context, f factory.ResourceClientFactory) (clients.ResourceClient, error) {
			c, err := newClient(ctx, f)
			if err != nil {
				return nil, err
			}
			return c.BaseClient(), c.Register()
		},
	}
}

func namespaced[R, L any, C client[R, L], W watcher[L]]()                  {}
func clusterScoped[R, L any, C clusterClient[R, L], W clusterWatcher[L]]() {}

var _ = []func(){
	namespaced[*ConfigMap, ConfigMapList, ConfigMapClient, ConfigMapWatcher],
	clusterScoped[
		*CustomResourceDefinition, CustomResourceDefinitionList,
		CustomResourceDefinitionClient, CustomResourceDefinitionWatcher,
	],
	namespaced[*Deployment, DeploymentList, DeploymentClient, DeploymentWatcher],
	namespaced[*Job, JobList, JobClient, JobWatcher],
	clusterScoped[*KubeNamespace, KubeNamespaceList, KubeNamespaceClient, KubeNamespaceWatcher],
	namespaced[*Pod, PodList, PodClient, PodWatcher],
	namespaced[*Service, ServiceList, ServiceClient, ServiceWatcher],
}

var kinds = map[string]kindRow{
	"ConfigMap": row[
		*ConfigMap, ConfigMapList, TransitionConfigMapFunc, ConfigMapClient, ConfigMapWatcher, ConfigMapReconciler,
		CloneableConfigMap,
	](
		ConfigMapGVK, NewConfigMap, NewConfigMapHashableResource, NewConfigMapClient, NewConfigMapClientWithBase,
		NewConfigMapClientWithToken, NewConfigMapReconciler, &new(ConfigMap).ConfigMap,
	),
	"CustomResourceDefinition": row[
		*CustomResourceDefinition, CustomResourceDefinitionList, TransitionCustomResourceDefinitionFunc,
		CustomResourceDefinitionClient, CustomResourceDefinitionWatcher, CustomResourceDefinitionReconciler,
		CloneableCustomResourceDefinition,
	](
		CustomResourceDefinitionGVK, NewCustomResourceDefinition, NewCustomResourceDefinitionHashableResource,
		NewCustomResourceDefinitionClient, NewCustomResourceDefinitionClientWithBase,
		NewCustomResourceDefinitionClientWithToken, NewCustomResourceDefinitionReconciler,
		&new(CustomResourceDefinition).CustomResourceDefinition,
	),
	"Deployment": row[
		*Deployment, DeploymentList, TransitionDeploymentFunc, DeploymentClient, DeploymentWatcher,
		DeploymentReconciler, CloneableDeployment,
	](
		DeploymentGVK, NewDeployment, NewDeploymentHashableResource, NewDeploymentClient, NewDeploymentClientWithBase,
		NewDeploymentClientWithToken, NewDeploymentReconciler, &new(Deployment).Deployment,
	),
	"Job": row[
		*Job, JobList, TransitionJobFunc, JobClient, JobWatcher, JobReconciler, CloneableJob,
	](
		JobGVK, NewJob, NewJobHashableResource, NewJobClient, NewJobClientWithBase, NewJobClientWithToken,
		NewJobReconciler, &new(Job).Job,
	),
	"KubeNamespace": row[
		*KubeNamespace, KubeNamespaceList, TransitionKubeNamespaceFunc, KubeNamespaceClient, KubeNamespaceWatcher,
		KubeNamespaceReconciler, CloneableKubeNamespace,
	](
		KubeNamespaceGVK, NewKubeNamespace, NewKubeNamespaceHashableResource, NewKubeNamespaceClient,
		NewKubeNamespaceClientWithBase, NewKubeNamespaceClientWithToken, NewKubeNamespaceReconciler,
		&new(KubeNamespace).KubeNamespace,
	),
	"Pod": row[
		*Pod, PodList, TransitionPodFunc, PodClient, PodWatcher, PodReconciler, CloneablePod,
	](
		PodGVK, NewPod, NewPodHashableResource, NewPodClient, NewPodClientWithBase, NewPodClientWithToken,
		NewPodReconciler, &new(Pod).Pod,
	),
	"Service": row[
		*Service, ServiceList, TransitionServiceFunc, ServiceClient, ServiceWatcher, ServiceReconciler,
		CloneableService,
	](
		ServiceGVK, NewService, NewServiceHashableResource, NewServiceClient, NewServiceClientWithBase,
		NewServiceClientWithToken, NewServiceReconciler, &new(Service).Service,
	),
}

// parameters are the names that row takes as values.
var parameters = []string{
	"#GVK",
	"New#",
	"New#HashableResource",
	"New#Client",
	"New#ClientWithBase",
	"New#ClientWithToken",
	"New#Reconciler",
}

// surface returns every name in the table, and each method as "TYPE.METHOD".
func surface() map[string]bool {
	names := map[string]bool{}
	for kind, row := range kinds {
		patterns := slices.AppendSeq(slices.Clone(parameters), maps.Keys(row.types))
		for pattern, t := range row.types {
			for method := range t.Methods() {
				patterns = append(patterns, pattern+"."+method.Name)
			}
		}
		for _, pattern := range patterns {
			names[strings.Replace(pattern, "#", kind, 1)] = true
		}
	}
	return names
}

func TestTheTableCoversSoloKitsIndex(t *testing.T) {
	testData := os.Getenv("TESTDATA")
	if testData == "" {
		t.Skip("TESTDATA is not set, so solo-kit's index was not read; the compiler has checked the table")
	}
	index, err := os.ReadFile(filepath.Join(testData, "..", "reference", "upstream-api", "solo-kube-clients.txt"))
	if os.IsNotExist(err) {
		t.Skip("solo-kit's index is missing:", err)
	} else if err != nil {
		t.Fatal(err)
	}
	declaration := regexp.MustCompile(`^(?:type (\w+)|func (\w+)|func \((?:\w+ )?\*?(\w+)\) (\w+)|\t(\w+) = |\t(\w+)\()`)
	ours, theirs, within := surface(), map[string]bool{}, ""
	for line := range strings.Lines(string(index)) {
		switch m := declaration.FindStringSubmatch(line); {
		case m == nil:
		case m[1] != "":
			theirs[m[1]], within = true, m[1]
		case m[3] != "":
			theirs[m[3]+"."+m[4]] = true
		case m[6] != "":
			theirs[within+"."+m[6]] = true
		default:
			theirs[m[2]+m[5]] = true
		}
	}
	if want := 7 * 36; len(theirs) != want {
		t.Errorf("read %d names from the index, want %d", len(theirs), want)
	}
	for name := range theirs {
		if !ours[name] {
			t.Errorf("%s is missing", name)
		}
	}
}
