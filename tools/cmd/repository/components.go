package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"sigs.k8s.io/yaml"
)

type object = map[string]any

// components renders the chart, and changes what clusterctl's contract asks for.
func (p provider) components() ([]byte, error) {
	own, err := os.ReadFile(p.source("objects.yaml"))
	if err != nil {
		return nil, err
	}
	// The values hold clusterctl's variables, which the chart's schema would refuse.
	helm := exec.Command(p.helm, "template", p.name, filepath.Join(p.root, "charts", p.name), "--namespace", p.name+"-system",
		"--values", p.source("values.yaml"), "--set-string", "image.tag="+p.version, "--skip-schema-validation")
	helm.Stderr = os.Stderr
	rendered, err := helm.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", helm, err)
	}
	var documents [][]byte
	for document := range bytes.SplitSeq(append(own, rendered...), []byte("\n---\n")) {
		var o object
		if err := yaml.Unmarshal(document, &o); err != nil {
			return nil, err
		}
		if len(o) == 0 {
			continue
		}
		p.mark(o)
		if o["kind"] == "Deployment" {
			pod := child(child(o, "spec"), "template")
			p.mark(pod)
			child(pod, "spec")["containers"].([]any)[0].(object)["name"] = "manager"
		}
		if document, err = yaml.Marshal(o); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

// mark labels an object as the provider's, and no longer as Helm's.
func (p provider) mark(o object) {
	labels := child(child(o, "metadata"), "labels")
	labels["cluster.x-k8s.io/provider"], labels["app.kubernetes.io/managed-by"], labels["app.kubernetes.io/version"] = p.label(), "clusterctl", p.version
}

// child returns a field, which it makes if need be.
func child(parent object, name string) object {
	if parent[name] == nil {
		parent[name] = object{}
	}
	return parent[name].(object)
}
