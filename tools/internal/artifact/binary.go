package artifact

import (
	"context"

	"github.com/microoperators/microoperators/tools/internal/command"
)

// Platform is a GOOS and a GOARCH.
type Platform struct{ OS, Arch string }

// Compile builds the operator's static binary. The environment is added to that of go build.
func (s Spec) Compile(ctx context.Context, platform Platform, out string, environment ...string) error {
	// Nothing of this machine or this checkout may reach the binary, so that the same source and Go give the same
	// bytes.
	fixed := []string{
		"GOOS=" + platform.OS, "GOARCH=" + platform.Arch, "CGO_ENABLED=0", "GOFLAGS=-trimpath", "GOAMD64=v1",
		"GOARM64=v8.0", "GOEXPERIMENT=",
	}
	runner := command.Runner{Dir: s.Source(), Env: append(fixed, environment...)}
	ldflags := "-ldflags=-s -w -buildid= -X " + Module + "/common/operator.version=v" + s.Version
	return runner.Run(ctx, "go", "build", "-buildvcs=false", ldflags, "-o", out, "./cmd/"+s.Name)
}

// Labels returns the labels of the operator's image.
func (s Spec) Labels() map[string]string {
	const prefix = "org.opencontainers.image."
	return map[string]string{
		prefix + "title":    s.Name,
		prefix + "version":  s.Version,
		prefix + "source":   s.Repository,
		prefix + "licenses": "Apache-2.0",
	}
}
