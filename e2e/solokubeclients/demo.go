package solokubeclients

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
)

const demoSet = " -f shop -n shop --applyset shop --prune"

// Demo syncs the example from the command line, and then has the chart keep it.
type Demo struct {
	// Say prints one line.
	Say func(format string, args ...any)

	env *Environment
	// dir holds a copy of the example.
	dir string
}

// Start sets up the environment, syncs the example, and installs the chart with the same input.
func (d *Demo) Start(ctx context.Context, l *lab.Lab) (err error) {
	d.Say("== Building solo-kube-clients; starting a cluster")
	if d.env, err = NewEnvironment(ctx, l); err != nil {
		return err
	}
	d.dir = filepath.Join(l.Dir, "solo-examples")
	err = os.CopyFS(d.dir, os.DirFS(Example()))
	if err != nil {
		return err
	}
	err = d.env.Cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
	if err != nil {
		return err
	}
	for _, line := range []string{"sync --wait" + demoSet, "sync" + demoSet, "list deployments,pods -n shop"} {
		if err := d.show(ctx, line, 0); err != nil {
			return err
		}
	}
	d.Say("\n== Installing the chart, and putting the same files in a ConfigMap")
	operator, err := d.env.Cluster.Install(ctx, d.env.Binary, nil)
	if err != nil {
		return err
	}
	source := &corev1.ConfigMap{Data: map[string]string{}, ObjectMeta: metav1.ObjectMeta{
		Namespace: operator.Namespace, Name: "manifests", Labels: map[string]string{"microoperators.io/applyset": Name},
	}}
	for _, name := range []string{"config.yaml", "web.yaml"} {
		content, err := os.ReadFile(Example("shop", name))
		if err != nil {
			return err
		}
		source.Data[name] = string(content)
	}
	err = d.env.Cluster.Create(ctx, source)
	if err != nil {
		return err
	}
	err = operator.Start(ctx)
	if err != nil {
		return err
	}
	return d.showStatus(ctx, "4 created")
}

// Hints returns commands to try in the environment that Start left.
func (d *Demo) Hints() []string {
	return []string{
		"kubectl --context solo -n solo-kube-clients-system delete service web",
		"kubectl --context solo -n solo-kube-clients-system describe configmap solo-kube-clients-status",
		d.env.Binary + " --context solo watch -A",
	}
}

// Finish has the chart repair a deletion, and then changes and prunes from the command line.
func (d *Demo) Finish(ctx context.Context) error {
	d.Say("\n== Deleting the Service that it made")
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: Name + "-system", Name: "web"}}
	err := d.env.Cluster.Delete(ctx, service)
	if err != nil {
		return err
	}
	if err := d.showStatus(ctx, "1 created"); err != nil {
		return err
	}
	d.Say("\n== Changing the greeting in shop/config.yaml, and removing the banner")
	edited := "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {greeting: welcome}}\n"
	err = os.WriteFile(filepath.Join(d.dir, "shop", "config.yaml"), []byte(edited), 0o600)
	if err != nil {
		return err
	}
	beforeErr := d.show(ctx, "diff"+demoSet, 1)
	syncErr := d.show(ctx, "sync"+demoSet, 0)
	afterErr := d.show(ctx, "diff"+demoSet, 0)
	return errors.Join(beforeErr, syncErr, afterErr)
}

func (d *Demo) show(ctx context.Context, line string, code int) error {
	cmd := d.env.Command(ctx, strings.Fields(line)...)
	cmd.Dir = d.dir
	result := Capture(cmd, "")
	d.Say("\n$ %s %s\n%s(exit code %d)", Name, line, result.Stdout+result.Stderr, result.Code)
	if result.Code != code {
		return fmt.Errorf("that should have ended with %d", code)
	}
	return nil
}

// showStatus prints the status once it is ready after that change.
func (d *Demo) showStatus(ctx context.Context, change string) error {
	var status corev1.ConfigMap
	if err := lab.Await(ctx, time.Minute, func() error {
		err := d.env.Cluster.Get(ctx, client.ObjectKey{Namespace: Name + "-system", Name: Name + "-status"}, &status)
		if err == nil && (status.Data["ready"] != "True" || !strings.HasSuffix(status.Data["lastChange"], change)) {
			err = fmt.Errorf("waiting for %q, and seeing %v", change, status.Data)
		}
		return err
	}); err != nil {
		return err
	}
	d.Say("ConfigMap %s: ready=%s reason=%s objects=%s lastChange=%s", status.Name, status.Data["ready"],
		status.Data["reason"], status.Data["objects"], status.Data["lastChange"])
	return nil
}
