package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/common/manifest"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// input stands in for a cluster.
type input struct {
	documents []manifest.Document
	install   v1.AntreaInstall
	manifest  []byte
}

// find reads the first object of a kind that has the name, or any name if that is "".
func find[T any](in *input, kind, name string, into *T) (found bool, err error) {
	for _, d := range in.documents {
		if d.Object.GroupVersionKind().GroupKind().String() != kind || name != "" && d.Object.GetName() != name {
			continue
		}
		// Only the AntreaInstall is read strictly, to catch a misspelt field. OpenShift's objects may have newer fields.
		err := decode(d.Object, into, name == "")
		if err != nil {
			return true, d.Errorf("%w", err)
		}
		return true, nil
	}
	return false, nil
}

func (o *options) read(ctx context.Context, stdin io.Reader) (*input, error) {
	in := &input{}
	for _, path := range o.files {
		documents, err := readFile(path, stdin)
		if err != nil {
			return nil, err
		}
		in.documents = append(in.documents, documents...)
	}
	if found, err := find(in, "AntreaInstall."+v1.GroupVersion.Group, "", &in.install); err != nil {
		return nil, err
	} else if !found && len(o.files) > 0 {
		return nil, errors.New("the files have no AntreaInstall")
	}
	in.install.Namespace = cmp.Or(in.install.Namespace, v1.DefaultNamespace)
	spec := &in.install.Spec
	if o.version != "" {
		spec.Release = cmp.Or(spec.Release, &v1.Release{})
		spec.Release.Version = o.version
	}
	if spec.Release == nil {
		return nil, fmt.Errorf("%w; or pass --version and --manifest", release.ErrNeeded)
	}
	err := in.readManifest(ctx, o.manifest)
	return in, err
}

func readFile(path string, stdin io.Reader) ([]manifest.Document, error) {
	read := func() ([]byte, error) { return os.ReadFile(path) }
	if path == "-" {
		path, read = "stdin", func() ([]byte, error) { return io.ReadAll(stdin) }
	}
	content, err := read()
	if err != nil {
		return nil, err
	}
	return manifest.Decode(path, content)
}

func (in *input) readManifest(ctx context.Context, path string) (err error) {
	var source corev1.ConfigMap
	switch spec := *in.install.Spec.Release; {
	case path != "":
		if in.manifest, err = os.ReadFile(path); err == nil {
			err = release.Verify(spec, in.manifest)
		}
	case spec.ConfigMap != nil:
		if found, findErr := find(in, "ConfigMap", spec.ConfigMap.Name, &source); !found || findErr != nil {
			missingErr := fmt.Errorf("give the ConfigMap %s with -f, or the manifest with --manifest", spec.ConfigMap.Name)
			return cmp.Or(findErr, missingErr)
		}
		in.manifest, err = release.FromConfigMap(spec, &source)
	case spec.SHA256 == "":
		err = errors.New("give the manifest with --manifest, or its checksum in spec.release.sha256")
	default:
		in.manifest, err = release.Download(ctx, nil, spec)
	}
	return err
}

func (in *input) render(parsed *release.Release, needsRanges bool) (*render.Install, error) {
	var network configv1.Network
	var settings operatorv1.Network
	var infrastructure configv1.Infrastructure
	hasNetwork, networkErr := find(in, "Network."+configv1.GroupName, "cluster", &network)
	_, settingsErr := find(in, "Network."+operatorv1.GroupName, "cluster", &settings)
	_, infrastructureErr := find(in, "Infrastructure."+configv1.GroupName, "cluster", &infrastructure)
	err := cmp.Or(networkErr, settingsErr, infrastructureErr)
	platform := render.Kubernetes
	switch name := strings.ToLower(in.install.Spec.AntreaPlatform); {
	case err != nil, name == v1.Kubernetes, name == "" && !hasNetwork:
	case name != "" && name != v1.OpenShift:
		err = fmt.Errorf("antreaPlatform must be %s or %s, not %q", v1.Kubernetes, v1.OpenShift, name)
	case hasNetwork:
		platform, err = render.OpenShift(&network, &settings, infrastructure.Status.APIServerInternalURL)
		if err != nil {
			err = fmt.Errorf("the Network: %w", err)
		}
	case needsRanges:
		err = errors.New("on OpenShift the objects depend on networks.config.openshift.io/cluster; give that with -f too")
	default:
		platform = render.Platform{Name: v1.OpenShift}
	}
	if err != nil {
		return nil, err
	}
	var running corev1.ConfigMap
	if _, err := find(in, "ConfigMap", release.ConfigName, &running); err != nil {
		return nil, err
	}
	spec := in.install.Spec
	if err := render.CheckText(spec); err != nil {
		return nil, err
	}
	install, err := render.Render(spec, parsed, platform, render.Options{KeptMTU: render.MTUOf(running.Data)})
	if err != nil {
		return nil, err
	}
	if err := install.Validate(spec.Overrides); err != nil {
		return nil, err
	}
	return install, install.CheckMTU(int(spec.LinkMTU))
}
