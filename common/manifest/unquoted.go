package manifest

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var standardTags = []string{
	"!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!timestamp", "!!map", "!!seq", "!!merge",
}

// tightComment matches a comment with no space after its #, which is more likely a colour or a password.
var tightComment = regexp.MustCompile(`^[ \t]+#+[^\s#]`)

// tightBlockComment matches the header of a block scalar that a # follows directly.
var tightBlockComment = regexp.MustCompile(`^[|>][-+1-9]*#`)

// quoteChecker finds unquoted values that YAML reads as syntax, and so empties or cuts short without an error.
// Its messages never repeat a value, which may be a password.
type quoteChecker struct {
	file  string
	lines []string
	// characters holds the line that was last looked at, because the parser's columns count characters.
	line       int
	characters []rune
	// aliased holds the anchored nodes of the document that an alias uses.
	aliased map[*yaml.Node]bool
}

// lineEnds holds each line end that the parser counts.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

func newQuoteChecker(file string, text []byte) *quoteChecker {
	lines := strings.Split(lineEnds.Replace(string(text)), "\n")
	return &quoteChecker{file: file, lines: lines, aliased: map[*yaml.Node]bool{}}
}

func (q *quoteChecker) check(root *yaml.Node) error {
	clear(q.aliased)
	walk(root, func(node *yaml.Node) {
		if node.Kind == yaml.AliasNode {
			q.aliased[node.Alias] = true
		}
	})
	var errs []error
	report := func(node *yaml.Node, problem string) {
		if problem != "" {
			errs = append(errs, Position{q.file, node.Line}.Errorf("%s", problem))
		}
	}
	walk(root, func(node *yaml.Node) {
		report(node, q.checkAnyValue(node))
		for _, value := range textValues(node) {
			report(value, q.checkText(value))
		}
	})
	return errors.Join(errs...)
}

const anchorProblem = "a value that starts with & needs quotes, or YAML reads it as an anchor"

func (q *quoteChecker) checkAnyValue(node *yaml.Node) string {
	const tagProblem = "a value that starts with ! needs quotes, or YAML reads it as a tag"
	isPlain := node.Kind == yaml.ScalarNode && node.Style == 0
	isBlock := node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	switch {
	case node.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, node.Tag):
		return tagProblem
	case isBlock && node.Value == "" && tightBlockComment.MatchString(q.followingText(node)):
		return "a value that starts with | or > needs quotes, or YAML reads it as an empty block of text"
	case !isPlain:
		return ""
	case q.startsWithBareTag(node):
		return tagProblem
	case node.Value != "":
		return ""
	case node.Anchor != "" && !q.aliased[node]:
		return anchorProblem
	case tightComment.MatchString(q.followingText(node)):
		return "a value that starts with # needs quotes; for a comment, put a space after the #"
	}
	return ""
}

// checkText is stricter, for a value that can only be text. It leaves empty values to checkAnyValue.
func (q *quoteChecker) checkText(node *yaml.Node) string {
	switch {
	case node.Kind != yaml.ScalarNode || node.Style != 0 || node.Value == "":
		return ""
	case node.Tag == "!!null":
		return `YAML reads this value as empty; put it in quotes, or write "" for an empty one`
	case node.Anchor != "" && !q.aliased[node]:
		return anchorProblem
	}
	return ""
}

// textValues returns the values of a Secret's stringData or a ConfigMap's data, if the node is such an object.
func textValues(object *yaml.Node) (values []*yaml.Node) {
	var data *yaml.Node
	switch kind := fieldOf(object, "kind"); {
	case kind == nil:
	case kind.Value == "Secret":
		data = fieldOf(object, "stringData")
	case kind.Value == "ConfigMap":
		data = fieldOf(object, "data")
	}
	for i := 1; data != nil && data.Kind == yaml.MappingNode && i < len(data.Content); i += 2 {
		values = append(values, data.Content[i])
	}
	return values
}

// startsWithBareTag finds a ! with no tag name. The parser does not record one, so this reads the source.
func (q *quoteChecker) startsWithBareTag(node *yaml.Node) bool {
	source := q.source(node)
	return len(source) > 0 && source[0] == '!'
}

func (q *quoteChecker) followingText(node *yaml.Node) string {
	const enough = 200
	source := q.source(node)
	return string(source[:min(len(source), enough)])
}

// source returns the rest of the line from where a node starts.
func (q *quoteChecker) source(node *yaml.Node) []rune {
	if node.Line < 1 || node.Line > len(q.lines) {
		return nil
	}
	if q.line != node.Line {
		q.line = node.Line
		q.characters = []rune(q.lines[node.Line-1])
	}
	return q.characters[min(node.Column-1, len(q.characters)):]
}

// walk visits a node and all under it. It does not follow aliases.
func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}
