// Package docs_test checks the manual against the repository: its links, its YAML, and its lists of reasons.
package docs_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/e2e/lab"
)

func read(g Gomega, path string) string {
	content, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func glob(g Gomega, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, err := filepath.Glob(lab.Path(pattern))
		g.Expect(found, err).NotTo(BeEmpty(), pattern)
		paths = append(paths, found...)
	}
	return paths
}

func pages(g Gomega) []string {
	return glob(g, "*.md", "docs/*.md", "docs/*/*.md", "charts/*/README.md")
}

var (
	fence   = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	code    = regexp.MustCompile("`[^`]*`")
	link    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// GitHub leaves these out of an anchor.
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func anchors(page string) (found []string) {
	for _, match := range heading.FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
		found = append(found, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return found
}

func TestLinksResolve(t *testing.T) {
	g, linked := NewWithT(t), map[string]bool{}
	for _, page := range pages(g) {
		prose := code.ReplaceAllString(fence.ReplaceAllString(read(g, page), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := filepath.Join(filepath.Dir(page), cmp.Or(file, filepath.Base(page)))
			linked[target] = linked[target] || target != page
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(read(g, target)), anchor) {
				t.Errorf("%s links to %s", page, match[1])
			}
		}
	}
	for _, page := range pages(g) {
		if !linked[page] && page != lab.Path("README.md") {
			t.Errorf("nothing links to %s", page)
		}
	}
}

func TestMakeTargetsExist(t *testing.T) {
	g := NewWithT(t)
	targets := strings.Fields(regexp.MustCompile(`\.PHONY:.*`).FindString(read(g, lab.Path("Makefile"))))
	for _, page := range pages(g) {
		for _, match := range regexp.MustCompile("(?m)(?:`|^)make ([a-z-]+)").FindAllStringSubmatch(read(g, page), -1) {
			g.Expect(targets).To(ContainElement(match[1]), page)
		}
	}
}

// mcs-cloudmap's CRDs are other projects'.
func TestEveryFieldIsDescribed(t *testing.T) {
	g := NewWithT(t)
	for _, page := range glob(g, "docs/fields/*.md") {
		if filepath.Base(page) == "mcs-cloudmap.md" {
			continue
		}
		g.Expect(regexp.MustCompile(`(?m)^.*\|  \|$`).FindAllString(read(g, page), -1)).To(BeEmpty(), page)
	}
}

// reason matches a constant that is named or typed as one, and a literal that is given as one.
var reason = regexp.MustCompile(`(?:` + strings.Join([]string{
	`\b(?:[Rr]eason\w*|Event[A-Z]\w+|Change|waiting\w+) +=`,
	`\bReason:`,
	`\b(?:NeedsUser|Transient|MarkReady)\(`,
	`\b(?:Wait|MarkResult)\([^,]+,`,
	`\bCondition\w+,`,
	`\b\w*[Jj]ob,`,
}, "|") + `)\s*"([A-Z]\w+)"`)

func TestEveryReasonIsInTheManual(t *testing.T) {
	g := NewWithT(t)
	// An operator whose source has one of these strings also reports those reasons from common.
	// ExportMetrics marks a custom resource, whose status shows any error that has no reason of its own.
	inherited := map[string]string{
		"ExportMetrics":          `Reason: "` + reconcile.ReasonFailed + `"`,
		"reconcile.InvalidSpec(": `Reason: "` + reconcile.ReasonInvalidSpec + `"`,
		"status.WatchRollout":    readAll(g, "common/status/rollout.go"),
	}
	for _, operator := range glob(g, "operators/*") {
		name := filepath.Base(operator)
		manual, source := readAll(g, "docs/"+name+"*.md"), readAll(g, "operators/"+name+"/internal/*/*.go")
		source += readAll(g, "operators/"+name+"/internal/controller/*/*.go")
		for use, reasons := range inherited {
			if strings.Contains(source, use) {
				source += reasons
			}
		}
		matches := reason.FindAllStringSubmatch(source, -1)
		g.Expect(matches).NotTo(BeEmpty(), name)
		for _, match := range matches {
			if !strings.Contains(manual, "`"+match[1]+"`") {
				t.Errorf("%s has the reason %s, but its manual does not list it", name, match[1])
			}
		}
	}
}

// readAll leaves out tests.
func readAll(g Gomega, pattern string) string {
	var all strings.Builder
	for _, path := range glob(g, pattern) {
		if !strings.HasSuffix(path, "_test.go") {
			all.WriteString(read(g, path))
		}
	}
	return all.String()
}
