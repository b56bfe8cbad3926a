package importer

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

func (f *foundInstall) addConfig(spec *v1.AntreaInstallSpec, install *render.Install) error {
	changes, err := install.CompareConfig(f.running)
	if err != nil {
		return err
	}
	if changes.CNI {
		spec.AntreaCNIConfig = f.running.Files[release.CNIFile]
	}
	spec.AntreaAgentConfig, err = f.withRunningValues(spec.AntreaAgentConfig, release.AgentFile, changes.Agent)
	if err != nil {
		return err
	}
	spec.AntreaControllerConfig, err = f.withRunningValues(
		spec.AntreaControllerConfig, release.ControllerFile, changes.Controller)
	return err
}

// withRunningValues adds the keys that differ to the overlay for one of Antrea's files.
func (f *foundInstall) withRunningValues(overlay, name string, differences []config.Difference) (string, error) {
	if len(differences) == 0 {
		return overlay, nil
	}
	file, err := config.Parse(overlay)
	if err != nil {
		return "", err
	}
	var running map[string]any
	if err := utilyaml.Unmarshal([]byte(f.running.Files[name]), &running); err != nil {
		return "", fmt.Errorf("reading the running %s: %w", name, err)
	}
	for _, difference := range differences {
		file = file.With(difference.Key, runningValue(running, difference))
	}
	return file.Text(), nil
}

// runningValue returns a value that gives a key its running effect, even if the running file leaves it out.
func runningValue(file map[string]any, difference config.Difference) any {
	if difference.From == "" {
		return zeroLike(parseValue(difference.To))
	}
	// The file shows whether 1 is a number or text.
	given, _, _ := unstructured.NestedFieldNoCopy(file, strings.Split(difference.Key, ".")...)
	if given == difference.From {
		return given
	}
	return parseValue(difference.From)
}

// parseValue reads one of config.Values as JSON, or else as text.
func parseValue(text string) (value any) {
	if utiljson.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return value
}

func zeroLike(value any) any {
	switch value.(type) {
	case bool:
		return false
	case int64, float64:
		return int64(0)
	case []any:
		return []any{}
	default:
		return ""
	}
}

// addOverrides keeps keys that the release does not list. The running pods have started with them.
func (f *foundInstall) addOverrides(spec *v1.AntreaInstallSpec, install *render.Install) error {
	err := install.Validate(nil)
	if err != nil && reconcile.Classify(err).Reason == string(v1.UnknownKeys) {
		spec.Overrides = []v1.Override{v1.UnknownKeys}
	}
	return nil
}
