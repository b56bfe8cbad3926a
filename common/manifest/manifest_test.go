package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/microoperators/microoperators/common/manifest"
)

func ExampleDecode() {
	_, err := manifest.Decode("app.yaml",
		[]byte("apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n---\napiVersion: v1\nkind: Pod\n"))
	fmt.Println(err)
	// Output: app.yaml:5: the object has no metadata.name
}

func yamlOf(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  text: |\n    é😀\n    ---\n"
}

func jsonOf(name string) string {
	return `{"apiVersion":"v1","kind":"ConfigMap",` + "\n\t" + `"metadata":{"name":"` + name +
		`"},"data":{"text":"é\ud83d\ude00\n---\n"}}`
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	both := yamlOf("a") + "---\n" + yamlOf("b")
	crlf := strings.ReplaceAll(both, "\n", "\r\n")
	item := func(name string) string {
		return "- " + strings.ReplaceAll(strings.TrimSpace(yamlOf(name)), "\n", "\n  ") + "\n"
	}
	for what, c := range map[string]struct {
		content string
		lines   [2]int
	}{
		"plain": {both, [2]int{1, 10}},
		"empty documents": {"---\n# none\n---\n" + yamlOf("a") + "...\n--- # b\n" + yamlOf("b") +
			"---\n{}\n---\nnull\n---\n", [2]int{4, 14}},
		"CRLF":             {crlf, [2]int{1, 10}},
		"byte-order marks": {"\uFEFF" + yamlOf("a") + "---\n\uFEFF" + yamlOf("b"), [2]int{1, 10}},
		"PowerShell":       {utf16(unicode.LittleEndian, crlf), [2]int{1, 10}},
		"UTF-16BE JSON":    {utf16(unicode.BigEndian, jsonOf("a")+jsonOf("b")), [2]int{1, 2}},
		"JSON from jq":     {jsonOf("a") + "\n" + jsonOf("b") + "\n", [2]int{1, 3}},
		"a JSON array":     {"[\n" + jsonOf("a") + ",\n" + jsonOf("b") + "]", [2]int{2, 4}},
		"a JSON List": {`{"kind":"List","metadata":{},"items":[` + "\n" + jsonOf("a") + ",\n" + jsonOf("b") +
			"]}", [2]int{2, 4}},
		"a typed list": {`{"apiVersion":"v1","kind":"ConfigMapList","items":[` +
			strings.ReplaceAll(jsonOf("a")+","+jsonOf("b"), `"apiVersion":"v1","kind":"ConfigMap",`, "") + "]}", [2]int{1, 2}},
		"a YAML List": {"apiVersion: v1\nkind: List\nitems:\n" + item("a") + item("b") + "---\nkind: List\nitems:\n",
			[2]int{4, 12}},
	} {
		t.Run(what, func(t *testing.T) {
			g := NewWithT(t)
			documents, err := manifest.Decode("f", []byte(c.content))
			g.Expect(documents, err).To(HaveLen(2))
			for i, name := range []string{"a", "b"} {
				g.Expect(documents[i].Line).To(Equal(c.lines[i]))
				g.Expect(documents[i].Object.Object).To(Equal(map[string]any{
					"apiVersion": "v1",
					"kind":       "ConfigMap",
					"metadata":   map[string]any{"name": name},
					"data":       map[string]any{"text": "é😀\n---\n"},
				}))
			}
		})
	}
}

func TestValuesMeanWhatTheyDoToKubectl(t *testing.T) {
	g := NewWithT(t)
	documents, err := manifest.Decode("f", []byte(`
apiVersion: a/v1
kind: AllowList
metadata: {name: a, labels: {empty: }, annotations: }
items: [yes, "yes", off, 0644, 9007199254740993, 1.5, 2001-01-01, ~]
base: &base {on: 1, 80: 2}
merged: {<<: *base, on: 3}`))
	g.Expect(documents, err).To(HaveLen(1))
	g.Expect(documents[0].Object.Object).To(And(
		HaveKeyWithValue("items", []any{true, "yes", false, int64(420), int64(9007199254740993), 1.5, "2001-01-01", nil}),
		HaveKeyWithValue("merged", map[string]any{"on": int64(3), "80": int64(2)}),
		HaveKeyWithValue("metadata", map[string]any{"name": "a", "labels": map[string]any{"empty": ""}})))
}

func TestABadDocumentIsNamedByItsLine(t *testing.T) {
	good := yamlOf("a") + "---\n"
	const pod = "apiVersion: v1\nkind: Pod\n"
	for content, message := range map[string]string{
		good + "kind: Pod\nmetadata: {name: b}":    "f:10: the object has no apiVersion",
		good + pod + "metadata: {generateName: b}": "f:10: the object has no metadata.name",
		good + pod + "metadata: b":                 "f:10: the object has no metadata.name",
		good + pod + "metadata: {name: 1}":         "f:10: metadata.name must be a string",
		good + pod + "metadata: {name: a/../b}": `f:10: the name "a/../b" may not ` +
			`contain '/'`,
		good + pod + "metadata: {name: b, namespace: A}":         `f:10: "A" is not a namespace's name`,
		good + pod + "metadata: {name: b, labels: {v: 1.0}}":     "f:10: the value of v in metadata.labels must be a string",
		good + pod + "metadata: {name: b, annotations: [a]}":     "f:10: metadata.annotations must be a map",
		good + pod + "metadata: {name: b, labels: {v: a b}}":     "f:10: metadata.labels: Invalid value",
		good + "apiVersion: a/b/c\nkind: A\nmetadata: {name: b}": `f:10: apiVersion "a/b/c" is not`,
		good + pod + "password: *hunter": "f:12: a value that starts with * " +
			"needs quotes",
		good + "apiVersion: v1\nkind: pod\nmetadata: {name: b}": `f:10: the kind "pod" must`,
		good + "just text":                                                        "f:10: not a Kubernetes object",
		good + pod + "\tmetadata: {}":                                             "f:11: found a tab character",
		good + pod + "metadata: {name: caf\xe9}":                                  "f:12: not UTF-8",
		good + pod + "metadata: {name: b}\nx: .inf":                               "f:10: json: unsupported value",
		good + "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization": "f:10: a kustomization is not an object",
		yamlOf("a") + yamlOf("b"): `f:9: mapping key "apiVersion" ` +
			`already defined`,
		jsonOf("a") + "\n" + `{"kind":"A","kind":"B"}`: `f:3: duplicate field "kind"`,
		jsonOf("a") + "\n" + `{"kind":`:                "f:3: unexpected EOF",
		jsonOf("a") + "\n{\n" + `"kind" "A"` + "\n}\n": "f:4: invalid character",
		"kind: List\nitems:\n- " + `{apiVersion: v1, kind: A}` + "\n- 1": "f:3: the object has no metadata.name\n" +
			"f:4: not a Kubernetes object",
		utf16(unicode.LittleEndian, good)[2:]: "f:1: not UTF-8",
	} {
		documents, err := manifest.Decode("f", []byte(content))
		NewWithT(t).Expect(err).To(MatchError(HavePrefix(message)), content)
		NewWithT(t).Expect(documents).To(BeEmpty())
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		yamlOf("a"), jsonOf("a"), "[[" + jsonOf("a") + "]]", "kind: List\nitems: [{}]", "a: &a [*a]",
		`{"items":{"items":[1]},"items":[]}`, "? [a]\n: b",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		documents, err := manifest.Decode("f", content)
		if err != nil && (len(documents) > 0 || !strings.HasPrefix(err.Error(), "f")) {
			t.Errorf("%d objects, and the error %q", len(documents), err)
		}
		for _, d := range documents {
			if copied := d.Object.DeepCopy(); copied.GetName() == "" || copied.GroupVersionKind().Kind == "" || d.Line < 1 {
				t.Errorf("%s: %v", d.Position, copied)
			}
		}
	})
}
