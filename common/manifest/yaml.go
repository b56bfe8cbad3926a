package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubejson "sigs.k8s.io/json"
)

func parseYAML(file string, text []byte) (values []value, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if problem := decoder.Decode(&document); errors.Is(problem, io.EOF) {
			return values, err
		} else if problem != nil {
			return values, errors.Join(err, locateSyntax(file, text, problem))
		}
		root := document.Content[0]
		v, problem := decodeNode(root)
		if problem != nil {
			err = errors.Join(err, locate(Position{file, root.Line}, problem))
			continue
		}
		values = append(values, v)
	}
}

func decodeNode(root *yaml.Node) (value, error) {
	readAsKubectl(root)
	v := value{line: root.Line}
	var loose any
	if err := root.Decode(&loose); err != nil {
		return v, err
	}
	// Unstructured objects hold only JSON's types.
	encoded, err := json.Marshal(loose)
	if err != nil {
		return v, err
	}
	list := root
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if root.Content[i].Value == "items" {
			list = root.Content[i+1]
		}
	}
	for i := 0; list.Kind == yaml.SequenceNode && i < len(list.Content); i++ {
		v.itemLines = append(v.itemLines, list.Content[i].Line)
	}
	return v, kubejson.UnmarshalCaseSensitivePreserveInts(encoded, &v.content)
}

var oldBooleans = map[string]string{
	"y": "true", "Y": "true", "yes": "true", "Yes": "true", "YES": "true", "on": "true", "On": "true", "ON": "true",
	"n": "false", "N": "false", "no": "false", "No": "false", "NO": "false", "off": "false", "Off": "false", "OFF": "false",
}

// readAsKubectl gives values the meaning that they have in kubectl, which speaks YAML 1.1 and has no dates. A key is always its own text.
func readAsKubectl(node *yaml.Node) {
	switch {
	case node.Tag == "!!timestamp":
		node.Tag = "!!str"
	case node.Kind == yaml.ScalarNode && node.Style == 0 && oldBooleans[node.Value] != "":
		node.Tag, node.Value = "!!bool", oldBooleans[node.Value]
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 || child.Kind != yaml.ScalarNode {
			readAsKubectl(child)
		} else if child.Tag != "!!merge" {
			child.Tag = "!!str"
		}
	}
}

var lineInMessage, unknownAnchor = regexp.MustCompile(`^line (\d+): `), regexp.MustCompile(`unknown anchor '(.*)' referenced`)

// locateSyntax does not pass on an unknown anchor's name, which is as often a password that starts with a star.
func locateSyntax(file string, text []byte, err error) error {
	if parts := unknownAnchor.FindStringSubmatch(err.Error()); parts != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+parts[1]))
		return Position{file, 1 + bytes.Count(before, []byte("\n"))}.Errorf("a value that starts with * needs quotes, or an anchor of its name")
	}
	return locate(Position{file, 1}, err)
}

// locate moves the parser's line number, where it gives one, into the position.
func locate(at Position, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = several.Errors[0]
	}
	if parts := lineInMessage.FindStringSubmatch(message); parts != nil {
		at.Line, _ = strconv.Atoi(parts[1])
		message = message[len(parts[0]):]
	}
	return at.Errorf("%s", message)
}
