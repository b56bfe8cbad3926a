package factory_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
)

func put(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func folder(t *testing.T, files map[string]string) (string, kubernetes.ConfigMapClient) {
	root := t.TempDir()
	put(t, root, files)
	return root, must(kubernetes.NewConfigMapClient(t.Context(), &factory.FileResourceClientFactory{RootDir: root}))
}

func TestFilesWrittenByHand(t *testing.T) {
	root, client := folder(t, map[string]string{
		"app/a.yml":        "data: {key: value}",
		"app/b.yaml":       "metadata: {name: b, namespace: app}\r\n",
		"app/service.yaml": "kind: Service",
		"app/.b.yaml":      "{",
		"app/b.yaml~":      "{",
		"app/notes.txt":    "{",
		".git/c.yaml":      "{",
	})
	list := must(client.List("", clients.ListOpts{}))
	if got := list.NamespacesDotNames(); !slices.Equal(got, []string{"app.a", "app.b"}) {
		t.Fatalf("listed %v", got)
	}
	must(client.Write(list[0], clients.WriteOpts{OverwriteExisting: true}))
	want := "apiVersion: v1\ndata:\n  key: value\nkind: ConfigMap\n" +
		"metadata:\n  name: a\n  namespace: app\n  resourceVersion: \"1\"\n"
	if got := string(must(os.ReadFile(filepath.Join(root, "app/a.yml")))); got != want {
		t.Errorf("the file holds:\n%s", got)
	}
	_, err := client.Write(kubernetes.NewConfigMap("app", "service"), clients.WriteOpts{OverwriteExisting: true})
	if err == nil || !strings.Contains(err.Error(), "holds a Service") {
		t.Errorf("writing over another kind: %v", err)
	}
}

func TestAWriteKeepsTheFieldsOfAFileThatTheTypeLacks(t *testing.T) {
	root, client := folder(t, map[string]string{"app/a.yaml": "{data: {key: old}, newer: {field: 1}}"})
	read := must(client.Read("app", "a", clients.ReadOpts{}))
	read.Data["key"] = "new"
	must(client.Write(read, clients.WriteOpts{OverwriteExisting: true}))
	got := string(must(os.ReadFile(filepath.Join(root, "app/a.yaml"))))
	if !strings.Contains(got, "key: new") || !strings.Contains(got, "newer:\n  field: 1") {
		t.Errorf("the file holds:\n%s", got)
	}
}

func TestAWriteDoesNotRecreateAFileWrittenByHand(t *testing.T) {
	root, client := folder(t, map[string]string{"app/a.yaml": "data: {key: value}"})
	read := must(client.Read("app", "a", clients.ReadOpts{}))
	if err := os.Remove(filepath.Join(root, "app/a.yaml")); err != nil {
		t.Fatal(err)
	}
	if _, err := client.Write(read, clients.WriteOpts{OverwriteExisting: true}); !errors.IsNotExist(err) {
		t.Errorf("got %v", err)
	}
}

func TestABadFileIsNamedAndStopsAReconcile(t *testing.T) {
	for _, content := range []string{"{", "", "data: [1]", "- a", "metadata: {name: other}", "data:\n  password: !lost"} {
		_, client := folder(t, map[string]string{"app/bad.yaml": content, "app/good.yaml": "{}"})
		err := kubernetes.NewConfigMapReconciler(client, nil).Reconcile("app", nil, nil, clients.ListOpts{})
		if err == nil || !strings.Contains(err.Error(), "bad.yaml") {
			t.Errorf("%q: got %v", content, err)
		}
		if _, err := client.Read("app", "good", clients.ReadOpts{}); err != nil {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestWatchPollsAndOutlivesABadFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root, client := folder(t, map[string]string{"app/a.yaml": "data: {key: one}"})
		lists, errs, err := client.Watch("app", clients.WatchOpts{Ctx: t.Context()})
		if err != nil {
			t.Fatal(err)
		}
		<-lists
		put(t, root, map[string]string{"app/a.yaml": "data: {"})
		select {
		case list := <-lists:
			t.Fatalf("a failed read gave the list %v", list.Names())
		case <-errs:
		}
		put(t, root, map[string]string{"app/a.yaml": "data: {key: two}"})
		if got := (<-lists)[0].Data["key"]; got != "two" {
			t.Errorf("got %q", got)
		}
	})
}
