package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/manifest"
)

// The tables alone must know what the real files list, because a release's files would otherwise hide a gap in them.
func TestTablesAgreeWithRealReleases(t *testing.T) {
	g := NewWithT(t)
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("TESTDATA"), "antrea-install", "antrea-v*.yml"))
	if len(paths) == 0 {
		t.Skip("set TESTDATA to a folder that holds Antrea's releases in antrea-install/")
	}
	for _, path := range paths {
		numbers := regexp.MustCompile(`\d+`).FindAllString(filepath.Base(path), 3)
		number := func(i int) int {
			n, err := strconv.Atoi(numbers[i])
			g.Expect(err).NotTo(HaveOccurred())
			return n
		}
		agent, controller := bareSchemas(g, Version{number(0), number(1), number(2)})
		files := configFilesIn(g, path)
		for name, schema := range map[string]Schema{"antrea-agent.conf": agent, "antrea-controller.conf": controller} {
			file, err := Parse(files[name])
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(schema.Check(file)).To(BeEmpty(), "%s of %s", name, path)
			g.Expect(schema.CheckStart(file, Environment{})).To(Succeed(), "%s of %s", name, path)

			listed := gateComment.FindAllStringSubmatch(files[name], -1)
			g.Expect(listed).NotTo(BeEmpty())
			for _, parts := range listed {
				g.Expect(schema.gates).To(HaveKey(parts[1]), path)
				// The files show AllBeta as off, although beta gates are on while it is not set.
				isOn := parts[2] == "true" || parts[1] == "AllBeta"
				g.Expect(schema.gates.isOn(nil, parts[1])).To(Equal(isOn), "%s in %s", parts[1], path)
			}
		}
	}
}

func configFilesIn(g Gomega, path string) (files map[string]string) {
	content, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	documents, err := manifest.Decode(path, content)
	g.Expect(err).NotTo(HaveOccurred())
	for _, document := range documents {
		if document.Object.GetName() == "antrea-config" {
			files, _, _ = unstructured.NestedStringMap(document.Object.Object, "data")
		}
	}
	return files
}
