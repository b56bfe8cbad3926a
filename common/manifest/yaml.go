package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubejson "sigs.k8s.io/json"
)

// parseYAML decodes each document of a file. It expands no alias until every document has been measured.
func (d *Decoder) parseYAML(file string, text []byte) (values []value, err error) {
	roots, syntaxErr := parseNodes(file, text)
	measured, total := nodeSizes{}, 0
	for _, root := range roots {
		if object := measured.oversized(root); object != nil {
			return nil, Position{file, object.Line}.Errorf("%w", errObjectTooLarge)
		}
		total += measured.of(root)
		if d.size+total-len(text) > MaxInputBytes {
			d.size += total
			return nil, Position{file, root.Line}.Errorf("%w", errInputTooLarge)
		}
	}
	// The text itself has been counted.
	d.size += max(total-len(text), 0)

	quotes := newQuoteChecker(file, text)
	for _, root := range roots {
		if documentErr := quotes.check(root); documentErr != nil {
			err = errors.Join(err, documentErr)
			continue
		}
		v, documentErr := decodeNode(root)
		if documentErr != nil {
			err = errors.Join(err, locate(Position{file, root.Line}, documentErr))
			continue
		}
		values = append(values, v)
	}
	return values, errors.Join(err, syntaxErr)
}

// syntaxError says that a text is not YAML.
type syntaxError struct{ error }

// parseNodes returns the root of each document before the first syntax error.
func parseNodes(file string, text []byte) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, nil
		}
		if err != nil {
			return roots, syntaxError{locateSyntax(file, text, err)}
		}
		roots = append(roots, document.Content[0])
	}
}

// CheckYAML is for YAML that is not a manifest, before another parser reads it.
// It rejects what Decode would: aliases that expand too far, and unquoted values that YAML would lose.
func CheckYAML(file string, content []byte) error {
	text, err := toText(file, content)
	if err != nil {
		return err
	}
	roots, err := parseNodes(file, text)
	if err != nil {
		return err
	}
	measured := nodeSizes{}
	quotes := newQuoteChecker(file, text)
	for _, root := range roots {
		if measured.of(root) > min(len(text)+MaxObjectBytes, MaxInputBytes) {
			return Position{file, root.Line}.Errorf("its aliases expand to over %d MiB", MaxObjectBytes>>20)
		}
		err = errors.Join(err, quotes.check(root))
	}
	return err
}

// fieldOf returns the value of a mapping's key, or nil.
func fieldOf(node *yaml.Node, key string) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return nil
}

// itemsNode returns the sequence that a document is or has as its items, or nil.
func itemsNode(root *yaml.Node) *yaml.Node {
	if list := cmp.Or(fieldOf(root, "items"), root); list.Kind == yaml.SequenceNode {
		return list
	}
	return nil
}

func decodeNode(root *yaml.Node) (value, error) {
	readAsKubectl(root)
	v := value{line: root.Line}
	var decoded any
	if err := root.Decode(&decoded); err != nil {
		return v, err
	}
	// Unstructured objects hold only JSON's types.
	encoded, err := json.Marshal(decoded)
	if err != nil {
		return v, err
	}
	if list := itemsNode(root); list != nil {
		for _, item := range list.Content {
			v.itemLines = append(v.itemLines, item.Line)
		}
	}
	return v, kubejson.UnmarshalCaseSensitivePreserveInts(encoded, &v.content)
}

// yaml11Booleans are the words that YAML 1.1 reads as booleans, and YAML 1.2 as strings.
var yaml11Booleans = map[string]string{
	"y": "true", "Y": "true", "yes": "true", "Yes": "true", "YES": "true",
	"on": "true", "On": "true", "ON": "true",
	"n": "false", "N": "false", "no": "false", "No": "false", "NO": "false",
	"off": "false", "Off": "false", "OFF": "false",
}

// readAsKubectl gives values the meaning that they have in kubectl, which reads YAML 1.1 and has no dates.
// A key is always its own text.
func readAsKubectl(node *yaml.Node) {
	switch {
	case node.Tag == "!!timestamp":
		node.Tag = "!!str"
	case node.Kind == yaml.ScalarNode && node.Style == 0 && yaml11Booleans[node.Value] != "":
		node.Tag = "!!bool"
		node.Value = yaml11Booleans[node.Value]
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 || child.Kind != yaml.ScalarNode {
			readAsKubectl(child)
		} else if child.Tag != "!!merge" {
			child.Tag = "!!str"
		}
	}
}

var (
	lineInMessage = regexp.MustCompile(`^line (\d+): `)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// locateSyntax adds the position to a syntax error. It leaves out an unknown anchor's name,
// which may really be a password that starts with a star.
func locateSyntax(file string, text []byte, err error) error {
	if parts := unknownAnchor.FindStringSubmatch(err.Error()); parts != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+parts[1]))
		at := Position{File: file, Line: 1 + bytes.Count(before, []byte("\n"))}
		return at.Errorf("a value that starts with * needs quotes, or an anchor of its name")
	}
	return locate(Position{file, 1}, err)
}

// valueInMessage matches the parser's quotations of a value, which may be a password.
var valueInMessage = regexp.MustCompile("(?s) `.*`|(invalid map key): .*")

// locate moves the parser's line number, where it gives one, into the position.
func locate(at Position, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = typeErr.Errors[0]
	}
	if parts := lineInMessage.FindStringSubmatch(message); parts != nil {
		at.Line, _ = strconv.Atoi(parts[1])
		message = message[len(parts[0]):]
	}
	return at.Errorf("%s", valueInMessage.ReplaceAllString(message, "$1"))
}
