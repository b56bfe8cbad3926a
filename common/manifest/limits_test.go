package manifest_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/common/manifest"
)

// aliased returns a ConfigMap of about 100 KB that expands to that many times its size.
func aliased(times int) string {
	var text strings.Builder
	text.WriteString("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: big}\ndata:\n  a: &a " + strings.Repeat("x",
		100_000) + "\n")
	for i := range times - 1 {
		fmt.Fprintf(&text, "  k%d: *a\n", i)
	}
	return text.String()
}

func nestedAliases(levels int) string {
	var text strings.Builder
	text.WriteString("apiVersion: v1\nkind: A\nmetadata: {name: a}\nl0: &l0 [x]\n")
	for i := range levels {
		fmt.Fprintf(&text, "l%d: &l%[1]d [*l%d, *l%[2]d, *l%[2]d, *l%[2]d]\n", i+1, i)
	}
	return text.String()
}

func listOf(items ...string) string {
	var text strings.Builder
	text.WriteString("kind: List\nitems:\n")
	for _, item := range items {
		text.WriteString("- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") + "\n")
	}
	return text.String()
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLimitsApplyBeforeAliasesAreExpanded(t *testing.T) {
	const object, input = "over the API server's limit of 3 MiB", "over the limit of 32 MiB"
	for name, test := range map[string]struct{ content, message string }{
		"one long value":  {aliased(10_000), object},
		"just over":       {aliased(32), object},
		"nested aliases":  {nestedAliases(80), object},
		"an item":         {listOf(yamlOf("a"), aliased(40)), "f:11: the object is " + object},
		"many items":      {listOf("&big\n"+aliased(20)) + strings.Repeat("- *big\n", 1000), input},
		"many documents":  {strings.Repeat(aliased(30)+"---\n", 12), input},
		"beside the list": {listOf(yamlOf("a")) + strings.SplitN(nestedAliases(80), "\n", 4)[3], input},
	} {
		t.Run(name, func(t *testing.T) {
			var err error
			allocated := allocatedBy(func() { _, err = manifest.Decode("f", []byte(test.content)) })
			g := NewWithT(t)
			g.Expect(err).To(MatchError(ContainSubstring(test.message)))
			g.Expect(allocated).To(BeNumerically("<", manifest.MaxInputBytes), "the aliases were expanded")
		})
	}
}

func TestAListMayBeLargerThanAnObject(t *testing.T) {
	NewWithT(t).Expect(manifest.Decode("f", []byte(listOf(aliased(30), aliased(30))))).To(HaveLen(2))
}

func TestADecoderLimitsItsFilesTogether(t *testing.T) {
	g := NewWithT(t)
	var decoder manifest.Decoder
	for range 11 {
		g.Expect(decoder.Decode("f", []byte(aliased(30)))).To(HaveLen(1))
	}
	g.Expect(decoder.Full()).To(BeFalse())
	g.Expect(decoder.Decode("last", []byte(aliased(30)))).Error().
		To(MatchError(HavePrefix("last:1: with this the input is over")))
	g.Expect(decoder.Full()).To(BeTrue())
}

const secretHeader = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n"

func TestAValueThatYAMLWouldLoseIsRejected(t *testing.T) {
	for _, value := range []string{
		"!hunter", "!hunter two", "!!hunter", "!", "! hunter", "!<hunter>", "&hunter", "&hunter two", "#hunter", "##hunter",
		"null", "~", "NULL", "!!int hunter", "{{hunter}}", ">#hunter", "|2#hunter",
	} {
		for _, lineEnd := range []string{"\n", "\r\n", "\r", "\u2028"} {
			content := []byte(strings.ReplaceAll(secretHeader+"  é😀: "+value+"\n  other: text\n", "\n", lineEnd))
			_, err := manifest.Decode("f", content)
			NewWithT(t).Expect(err).To(MatchError(And(MatchRegexp(`^f:[15]: `), Not(ContainSubstring("hunter")))), value)
		}
	}
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
	for _, spec := range []string{
		"spec: {password: !hunter }", "args:\n- #hunter\n- b", "env:\n- value: &hunter", "colour: #ff0000",
	} {
		NewWithT(t).Expect(manifest.Decode("f", []byte(pod+spec))).Error().
			To(MatchError(ContainSubstring("needs quotes")), spec)
		NewWithT(t).Expect(manifest.CheckYAML("f", []byte(spec))).To(MatchError(ContainSubstring("needs quotes")), spec)
	}
}

func TestOrdinaryYAMLIsNotRejected(t *testing.T) {
	g := NewWithT(t)
	content := []byte(secretHeader + `  quoted: "!a&b#c"
  inside: a!b&c#d
  tagged: !!str 12
  anchored: &shared text
  alias: *shared
  commented: text #comment
  empty: # filled in later
  block: |
    !a
    #b
data: #comment
  nothing: null
unused: &unused value
`)
	documents, err := manifest.Decode("f", content)
	g.Expect(documents, err).To(HaveLen(1))
	g.Expect(documents[0].Object.Object["stringData"]).To(Equal(map[string]any{
		"quoted": "!a&b#c", "inside": "a!b&c#d", "tagged": "12", "anchored": "text", "alias": "text",
		"commented": "text", "empty": nil, "block": "!a\n#b\n",
	}))
	g.Expect(manifest.CheckYAML("f", content)).To(Succeed())
}

func TestCheckYAMLLimitsExpansion(t *testing.T) {
	g := NewWithT(t)
	g.Expect(manifest.CheckYAML("f", []byte(aliased(20)))).To(Succeed())
	g.Expect(manifest.CheckYAML("f", []byte(aliased(40)))).To(MatchError("f:1: its aliases expand to over 3 MiB"))
}
