package capzmachinepool

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Clusterctl is the real one, with a config that leaves it no reason to try the network.
type Clusterctl struct {
	// Variables are its environment. Of the caller's, it gets only what finds a cluster.
	Variables Variables

	path, dir string
}

// NewClusterctl keeps its files in dir. The config, as YAML, must name a local repository for each provider in use.
func NewClusterctl(ctx context.Context, dir, config string) (*Clusterctl, error) {
	paths, err := lab.Programs(ctx, "clusterctl")
	if err != nil {
		return nil, err
	}
	c := &Clusterctl{Variables: Variables{}, path: paths[0], dir: dir}
	return c, os.WriteFile(c.config(), []byte("cert-manager: {externallyProvisioned: \"true\"}\n"+config), 0o600)
}

func (c *Clusterctl) config() string { return filepath.Join(c.dir, "clusterctl.yaml") }

// Run returns what a command writes to its standard output.
func (c *Clusterctl) Run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, c.path, append(args, "--config", c.config())...)
	cmd.Env = []string{"CLUSTERCTL_DISABLE_VERSIONCHECK=true", "GOPROXY=off", "XDG_CONFIG_HOME=" + c.dir}
	for _, name := range []string{"HOME", "PATH", "KUBECONFIG"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	for name, value := range c.Variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return lab.Output(cmd)
}
