package test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

func TestNothingIsPrunedWhileASubfolderIsSkipped(t *testing.T) {
	test(t, func(e *environment) {
		dir := WriteFiles(e.t, map[string]string{
			"top.yaml": ConfigMap("top"), "db/deep/db.yaml": ConfigMap("db"), "docs/README.md": "text",
		})
		e.Expect(e.run(ConfigMap("extra"), setArgs("sync", "-Rf", dir, "-f", "-")...)).To(Prints("3 created"))
		e.expectNoWrite(func() {
			e.Expect(e.run("", setArgs("sync", "-f", dir)...)).
				To(Fails("nothing is pruned", filepath.Join(dir, "db"), "--ignore-subfolders"))
			e.Expect(e.run("", setArgs("sync", "-f", dir, "--dry-run")...)).To(Fails("nothing is pruned"))
			e.Expect(e.run("", setArgs("diff", "-f", dir)...)).To(Warns(2, "nothing is pruned"))
		})
		// Naming the subfolder's manifests.
		e.Expect(e.run("", setArgs("sync", "-f", dir, "-f", filepath.Join(dir, "db", "deep"))...)).
			To(Prints("extra pruned"))
		e.Expect(e.run("", setArgs("sync", "-f", dir, "--ignore-subfolders")...)).To(Prints("db pruned"))
	})
}

func TestAHookIsAppliedOnlyForAnInstallOrAnUpgrade(t *testing.T) {
	test(t, func(e *environment) {
		hook := func(name, events string) string { return Annotated(ConfigMap(name), "helm.sh/hook: '"+events+"'") }
		e.Expect(e.sync(ConfigMap("earlier"))).To(Prints("1 created"))
		input := Documents(
			hook("install", "pre-upgrade, pre-rollback"), hook("delete", "pre-delete,post-delete"), hook("earlier", "test"),
			hook("rollback", "post-rollback"), Annotated(ConfigMap("argo"), "argocd.argoproj.io/hook: PostDelete"),
			Annotated("{apiVersion: absent.example.com/v1, kind: Test, metadata: {name: a}}", "helm.sh/hook: test-success"))
		e.Expect(e.sync(input)).
			To(And(Prints("install created", "1 created, 1 kept"), Warns(0, "ConfigMap delete is not applied")))
		e.Expect(e.diff(input)).To(HaveField("Code", 0))
	})
}

func TestAFolderIsReadAsPeopleSaveIt(t *testing.T) {
	test(t, func(e *environment) {
		powerShell := must(
			unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).
				NewEncoder().
				String("apiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: a\r\ndata:\r\n  text: é\r\n"),
		)
		dir := WriteFiles(e.t, map[string]string{
			"a.YAML":       powerShell,
			"b.yml":        "\uFEFF---\n---\n" + ConfigMap("b") + "\n---\n# nothing\n",
			"README.md":    "# not: [yaml",
			".hidden.yaml": "[",
			"sub/d.yaml":   ConfigMap("d"),
			"c.json": `{"apiVersion":"v1","kind":"List","items":` +
				`[{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c"}}]}`,
		})
		e.Expect(e.run("", setArgs("sync", "-f", dir)...)).
			To(And(Prints("3 created"), Warns(0, "sub is not read without -R")))
		e.Expect(e.field(ConfigMap("a"), "data", "text")).To(Equal("é"))
		e.Expect(e.run("", setArgs("sync", "-Rf", dir)...)).To(Prints("1 created, 3 unchanged"))

		// Taking back what list prints.
		for _, format := range []string{"json", "yaml"} {
			listed := e.run("", "list", "cm", "-n", here, "-o", format, "-l", PartOf)
			e.Expect(e.diff(listed.Stdout)).To(Equal(Result{}))
		}
	})
}

func TestAnInputOverTheLimitAndAWrongCommandLineAreRefused(t *testing.T) {
	test(t, func(e *environment) {
		e.expectNoWrite(func() {
			e.Expect(e.sync(ConfigMap("a") + "\n#" + strings.Repeat(" ", 32<<20))).
				To(Fails("stdin: with this the input is over the limit of 32 MiB"))
			// Each file is under the limit, also with its aliases expanded.
			large := ConfigMap("a", "a: &text "+strings.Repeat("x", 1<<20), "b: *text")
			half := Documents(slices.Repeat([]string{large}, 9)...)
			e.Expect(e.run("", setArgs("sync", "-f", WriteFiles(e.t, map[string]string{"a.yaml": half, "b.yaml": half}))...)).
				To(Fails("b.yaml", "over the limit of 32 MiB"))
			e.Expect(e.run("", "sync", "-f", "no-such-file")).To(Fails("no-such-file"))
			e.Expect(e.run(ConfigMap("a"), "sync", "-f", "-", "-n", "no-such-namespace", "--applyset", "a")).
				To(Fails(`"no-such-namespace" not found`))
			for args, message := range map[string]string{
				"sync": "with -f", "sync -f a b": "its own -f", "sync -f a --prune": "needs --applyset",
				"diff -f a --applyset pods/a": "--applyset takes",
				"sync -f a --max-prune -1":    "such as 20%", "sync -f a --dry-run=maybe": "none, client or server",
				"apply": "unknown command", "run --wait": "solo-kube-clients run --help",
				"run -f a": "run needs --applyset", "run --applyset a": "run needs an input",
				"run --applyset a -f -": "cannot be standard input", "run --applyset a -f a --sync-period 1ms": "at least 50ms",
				"run --applyset a --configmap-selector =": "--configmap-selector",
				"run --applyset a -f a --prune-crds":      "need --prune",
			} {
				e.Expect(e.run("", strings.Fields(args)...)).To(Warns(2, message))
			}
		})
	})
}

func TestABadDocumentIsNamedAndNothingIsWritten(t *testing.T) {
	for name, c := range map[string]struct{ bad, message string }{
		"with no name": {"{apiVersion: v1, kind: ConfigMap}", "has no metadata.name"},
		"of an unknown kind": {
			"{apiVersion: apps/v1, kind: Deploymen, metadata: {name: a}}", "does not serve Deploymen in apps/v1",
		},
		"that repeats another":     {ConfigMap("good"), "a.yaml:1"},
		"that is the set's parent": {Parent, "is a set's parent"},
		"that is too large":        {ConfigMap("a", "text: "+strings.Repeat("x", 3<<20)), "limit of 3 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(e *environment) {
				dir := WriteFiles(e.t,
					map[string]string{"a.yaml": ConfigMap("good"), "b.yaml": Documents(ConfigMap("other"), c.bad)})
				e.expectNoWrite(func() {
					e.Expect(e.run("", setArgs("sync", "-f", dir)...)).To(Fails(filepath.Join(dir, "b.yaml")+":3: ", c.message))
					e.Expect(e.run("", setArgs("diff", "-f", dir)...)).To(Warns(2, c.message))
				})
			})
		})
	}
}
