package versus_test

import (
	"testing"

	kitclients "github.com/solo-io/solo-kit/pkg/api/v1/clients"
	kitfactory "github.com/solo-io/solo-kit/pkg/api/v1/clients/factory"
	kit "github.com/solo-io/solo-kit/pkg/api/v1/resources/common/kubernetes"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
)

func TestSoloKitsFilesAreRead(t *testing.T) {
	root := t.TempDir()
	must(
		must(kit.NewPodClient(t.Context(), &kitfactory.FileResourceClientFactory{RootDir: root})).
			Write(theirPod(1), kitclients.WriteOpts{}),
	)
	list := must(
		must(kubernetes.NewPodClient(t.Context(), &factory.FileResourceClientFactory{RootDir: root})).
			List("", clients.ListOpts{}),
	)
	if len(list) != 1 || list[0].MustHash() != ourPod(1).MustHash() {
		t.Errorf("read %+v", list)
	}
}
