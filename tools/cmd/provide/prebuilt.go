package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// prebuilt returns the path of a ready-made build of the program, or "" if it must be built from source.
func prebuilt(cache, name string) string {
	p := programs[name]
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); p.asset && assets != "" && exists(filepath.Join(assets, name)) {
		return filepath.Join(assets, name)
	}
	if p.conda == "" {
		return ""
	}
	prefix := filepath.Join(cache, "conda", strings.ReplaceAll(p.conda, "=", "-"))
	complete := filepath.Join(prefix, "complete")
	if !exists(complete) {
		micromamba, err := exec.LookPath("micromamba")
		if err != nil {
			return ""
		}
		if built, err := builtPath(cache, name); err == nil && exists(built) {
			return ""
		}
		if err := install(micromamba, p.conda, prefix, complete); err != nil {
			logf("%v; building %s from source instead", err, name)
			return ""
		}
	}
	return filepath.Join(prefix, "bin", name)
}

func install(micromamba, pkg, prefix, complete string) error {
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	cmd := exec.Command(micromamba, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel",
		"conda-forge", pkg)
	if err := runWithProgress("installing "+pkg+" from conda-forge", cmd); err != nil {
		return err
	}
	return os.WriteFile(complete, nil, 0o644)
}
