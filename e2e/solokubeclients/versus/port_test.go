// Package versus_test sets solo-kube-clients beside solo-kit v0.36.3. It is a module outside go.work,
// so that solo-kit's dependencies stay its own; run it with GOWORK=off.
package versus_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestThePortChangesOnlyImports(t *testing.T) {
	imports := regexp.MustCompile(`(?s)import \(.*?\)`)
	original := string(must(os.ReadFile("program/solokit/main.go")))
	ported := string(must(os.ReadFile("program/ported/main.go")))
	if imports.ReplaceAllString(original, "") != imports.ReplaceAllString(ported, "") {
		t.Error("the programs differ outside their imports")
	}
	if strings.Contains(imports.FindString(original), "microoperators") ||
		strings.Contains(imports.FindString(ported), "solo-io") {
		t.Error("a program imports the other's library")
	}
}

func run(t *testing.T, command ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, out)
	}
	return string(out)
}

func TestThePortPrintsTheSame(t *testing.T) {
	bin := t.TempDir()
	run(t, "go", "build", "-o", bin, "./program/...")
	original, ported := filepath.Join(bin, "solokit"), filepath.Join(bin, "ported")
	want := run(t, original)
	if !strings.HasSuffix(want, "reconciled: [web-1] map[node:node-of-web-1 was:node-of-web-1]\n") {
		t.Fatalf("the original printed:\n%s", want)
	}
	// solo-kit cannot list a namespace that has no folder.
	root := t.TempDir()
	must(0, os.Mkdir(filepath.Join(root, "reports"), 0o700))
	for name, got := range map[string]string{
		"the port, in memory":    run(t, ported),
		"the port, in files":     run(t, ported, t.TempDir()),
		"the original, in files": run(t, original, root),
	} {
		if got != want {
			t.Errorf("%s printed:\n%s\nwant:\n%s", name, got, want)
		}
	}
}
