package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/operator"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/workload"
)

// printResult prints the AntreaInstall, and then the notes to standard error.
func printResult(call operator.Invocation, key client.ObjectKey, spec v1.AntreaInstallSpec, notes []string) error {
	text, err := yaml.Marshal(v1.AntreaInstall{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "AntreaInstall"},
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		Spec:       spec,
	})
	if err != nil {
		return err
	}
	if _, err := call.Stdout.Write(text); err != nil {
		return err
	}
	_, err = fmt.Fprintln(call.Stderr, strings.Join(notes, "\n"))
	return err
}

func managedNotes(key client.ObjectKey, state rollout.State) []string {
	notes := []string{fmt.Sprintf("The AntreaInstall %s already manages Antrea. This is its last accepted spec.", key)}
	if !state.IsComplete() {
		notes = append(notes, "Its rollout has not ended yet.")
	}
	return notes
}

// nextSteps returns lines for the user. hasInstall is whether the cluster already has an AntreaInstall.
func (o *Options) nextSteps(found *foundInstall, spec v1.AntreaInstallSpec, hasInstall bool) []string {
	agents := found.running.Agents
	lines := []string{fmt.Sprintf("This describes Antrea %s in %s. A takeover restarts only its controller.",
		spec.Release.Version, agents.Namespace)}
	lines = append(lines, warnings(agents, spec)...)
	lines = append(lines, "", "Save the output as install.yaml. Then:")

	count := 0
	add := func(text string, commands ...string) {
		count++
		lines = append(lines, fmt.Sprintf("%d. %s", count, text))
		for _, command := range commands {
			lines = append(lines, "     "+command)
		}
	}
	if slices.Contains(found.running.Installers(), render.ReplacedFieldManager) {
		add("Delete the Deployment of antrea-operator-for-kubernetes, and nothing else of it.")
	}
	add("Install the chart antrea-install in " + o.Namespace + ", unless you have.")
	if o.Manifest != "" {
		add("Store the manifest:", "antrea-install render -f install.yaml --manifest "+shellWord(o.Manifest)+
			" -o configmap | kubectl apply -f -")
	}
	add("See what the operator would do:", "antrea-install plan -f install.yaml")
	if hasInstall {
		add("Replace the AntreaInstall, so that none of its old fields stay:", "kubectl replace -f install.yaml")
	} else {
		add("Apply it:", "kubectl apply -f install.yaml")
	}
	if helm, isHelm := plan.HelmReleaseOf(agents); isHelm {
		if helm.IsFlux {
			add("Suspend the HelmRelease, and then delete it. If it has a storage namespace, use that in the next step.")
		}
		commands := []string{
			fmt.Sprintf("helm -n %s get values %s > values.yaml", helm.Namespace, helm.Name),
			helm.DeleteCommand("secret"),
		}
		if !helm.HasReadableRecord() {
			commands = append(commands, plan.ConfirmHelmCommand(agents.Namespace))
		}
		add("Retire the Helm release. Do not run helm uninstall, which deletes Antrea:", commands...)
	}
	add("Wait for the takeover:",
		"kubectl -n "+o.Namespace+" wait antreainstall/"+v1.InstallName+" --for condition=Ready --timeout 10m")
	return lines
}

func warnings(agents *appsv1.DaemonSet, spec v1.AntreaInstallSpec) (lines []string) {
	if outdated := agents.Status.CurrentNumberScheduled - agents.Status.UpdatedNumberScheduled; outdated > 0 {
		lines = append(lines, fmt.Sprintf("Warning: %d of the agents do not run the DaemonSet's template yet. "+
			"The spec describes that template, and the takeover ends only when they run it too.", outdated))
	}
	if slices.Contains(spec.Overrides, v1.UnknownKeys) {
		lines = append(lines, "Warning: the running config has keys that the release does not list, "+
			"so the spec has the override UnknownKeys. Remove both after the takeover.")
	}
	if workload.Container(&agents.Spec.Template.Spec, release.IPsecName) != nil {
		lines = append(lines, "The IPsec key stays in the Secret "+release.IPsecName+", which the operator never changes. "+
			"It refuses the manifest's own key, "+stockKey+".")
	}
	return lines
}

// shellWord quotes text for a command that the user may paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

var plainWord = regexp.MustCompile(`^[-\w./=,]+$`)
