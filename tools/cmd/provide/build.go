package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var kubernetesVersion = regexp.MustCompile(`(?m)^\s*k8s\.io/kubernetes (v(\d+)\.(\d+)\.\d+)`)

// builtPath returns where the cache keeps a program that is built from source.
// The path includes a hash of the module's go.mod, so that a new pin gives a new build.
func builtPath(cache, name string) (string, error) {
	module := programs[name].module
	goMod, err := os.ReadFile(filepath.Join("pinned", module, "go.mod"))
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(goMod)
	return filepath.Join(cache, fmt.Sprintf("%s-%x", module, sum[:6]), name), nil
}

// build compiles programs of one module with one command.
// It builds into a scratch folder, so that an interrupted build leaves nothing half written.
func build(cache, module string, names []string) error {
	scratch, err := os.MkdirTemp(cache, "build-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	dir := filepath.Join("pinned", module)
	goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return err
	}

	args := []string{
		"build", "-trimpath", "-buildvcs=false", "-gcflags=all=-l -dwarf=false",
		"-ldflags=-s -w" + versionFlags(goMod), "-o", scratch,
	}
	for _, name := range names {
		args = append(args, programs[name].pkg)
	}
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	// The compiler is faster without inlining and debug data, and when it collects garbage less often.
	cmd.Env = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOOS=", "GOARCH=", "GOGC=400")
	activity := "downloading and building " + strings.Join(names, ", ") + " (once; this takes minutes)"
	if err := runWithProgress(activity, cmd); err != nil {
		return err
	}

	for _, name := range names {
		target, err := builtPath(cache, name)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		binary := path.Base(strings.TrimSuffix(programs[name].pkg, "/v3"))
		if err := os.Rename(filepath.Join(scratch, binary), target); err != nil {
			return err
		}
	}
	return nil
}

// versionFlags makes Kubernetes programs report their version, which Helm and kubectl check.
func versionFlags(goMod []byte) string {
	v := kubernetesVersion.FindSubmatch(goMod)
	if v == nil {
		return ""
	}
	const variable = " -X k8s.io/component-base/version."
	return fmt.Sprintf("%[1]sgitVersion=%[2]s%[1]sgitMajor=%[3]s%[1]sgitMinor=%[4]s", variable, v[1], v[2], v[3])
}
