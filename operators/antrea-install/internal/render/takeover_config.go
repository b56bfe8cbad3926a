package render

import (
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
)

// ConfigChanges is how the running config differs from an install's, whether or not the spec asks for that.
type ConfigChanges struct {
	// Agent and Controller go from the running values to the install's.
	Agent, Controller []config.Difference
	CNI               bool
}

// CompareConfig compares the effective values, so comments, order and keys at their defaults make no difference.
func (in *Install) CompareConfig(running Running) (ConfigChanges, error) {
	files, err := readFiles(running.Agents, running.Files)
	if err != nil {
		return ConfigChanges{}, err
	}
	return ConfigChanges{
		Agent:      config.Differences(in.agentConfig.schema.Effective(files.agent), in.Network.Agent),
		Controller: config.Differences(in.controllerConfig.schema.Effective(files.controller), in.Network.Controller),
		CNI:        files.canonicalCNI() != in.files().canonicalCNI(),
	}, nil
}
