package factory_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"k8s.io/client-go/rest"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factorytest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/memory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/snapshot"
)

// wrapping hides the library's clients behind the public interface, as a program's decorator would.
type wrapping struct{ factory.ResourceClientFactory }

func (f wrapping) NewResourceClient(
	ctx context.Context, params factory.NewResourceClientParams,
) (clients.ResourceClient, error) {
	rc, err := f.ResourceClientFactory.NewResourceClient(ctx, params)
	return struct{ clients.ResourceClient }{rc}, err
}

func backEnds(t *testing.T) map[string]factory.ResourceClientFactory {
	return map[string]factory.ResourceClientFactory{
		"memory":  &factory.MemoryResourceClientFactory{Cache: memory.NewInMemoryResourceCache()},
		"file":    &factory.FileResourceClientFactory{RootDir: t.TempDir() + "/[a] *"},
		"wrapped": wrapping{&factory.MemoryResourceClientFactory{Cache: memory.NewInMemoryResourceCache()}},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestContract(t *testing.T) {
	for name, f := range backEnds(t) {
		t.Run(name, func(t *testing.T) { factorytest.Run(t, f) })
	}
}

// synctest fails a test that leaves a goroutine behind.
func TestDefect11CancelledWatchesAndEmittersLeakNothing(t *testing.T) {
	for name, f := range backEnds(t) {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(context.Background())
				defer cancel()
				pods := must(kubernetes.NewPodClient(context.Background(), f))
				lists, _, err := pods.Watch("", clients.WatchOpts{Ctx: ctx})
				if err != nil {
					t.Fatal(err)
				}
				snapshots, _, err := snapshot.NewEmitter(pods).Snapshots([]string{"a", "b"}, clients.WatchOpts{Ctx: ctx})
				if err != nil {
					t.Fatal(err)
				}
				if _, _, err := snapshot.NewEmitter(pods).Snapshots([]string{"a", "b/c"}, clients.WatchOpts{}); err == nil {
					t.Error("an emitter started with a bad namespace")
				}
				must(pods.Write(kubernetes.NewPod("a", "unread"), clients.WriteOpts{}))
				synctest.Wait()
				cancel()
				synctest.Wait()
				_, listsOpen := <-lists
				if _, snapshotsOpen := <-snapshots; listsOpen || snapshotsOpen {
					t.Error("a channel is still open")
				}
			})
		})
	}
}

func TestFactoriesSayWhatIsMissing(t *testing.T) {
	type foreign struct{ resources.Resource }
	loopback := &factory.KubeResourceClientFactory{Cfg: &rest.Config{Host: "https://127.0.0.1:1"}}
	pod := &kubernetes.Pod{}
	for _, c := range []struct {
		factory  factory.ResourceClientFactory
		resource resources.Resource
		want     string
	}{
		{&factory.MemoryResourceClientFactory{}, pod, "needs a Cache"},
		{&factory.FileResourceClientFactory{}, pod, "needs a RootDir"},
		{&factory.KubeResourceClientFactory{}, pod, "needs a Cfg"},
		{factory.WithToken(loopback, "Bearer "), pod, "nothing after"},
		{loopback, foreign{}, "use typed.NewClient"},
		{backEnds(t)["memory"], foreign{}, "use typed.NewClient"},
		{backEnds(t)["file"], nil, "use typed.NewClient"},
	} {
		_, err := c.factory.NewResourceClient(t.Context(), factory.NewResourceClientParams{ResourceType: c.resource})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T: got %v, want %q", c.factory, err, c.want)
		}
	}
}
