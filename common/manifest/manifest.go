// Package manifest reads Kubernetes objects from YAML or JSON, as people and tools save them.
//
// Decode gives values the meaning that they have in kubectl, flattens lists, and names the file and line in each error.
// It measures a document before it expands YAML aliases, so that a small file cannot exhaust memory. It rejects
// unquoted values that YAML would silently empty or cut short. Errors about a value do not quote it,
// because it may be a password.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Position is a line of a file.
type Position struct {
	File string
	// Line is 0 if it is not known.
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an error that starts with the position.
func (p Position) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// Document is one object, and where it starts.
type Document struct {
	Object *unstructured.Unstructured
	Position
}

// value is a decoded document, which may be a list of others.
type value struct {
	content any
	line    int
	// itemLines holds the lines of a list's items, if they are known.
	itemLines []int
}

// Decode returns the objects in a file, including the items of lists. Each has an apiVersion, a kind and a name.
// The text is UTF-8, or UTF-16 with a byte-order mark.
// If anything is wrong it returns no objects, and an error that names each wrong line.
func Decode(file string, content []byte) ([]Document, error) {
	return new(Decoder).Decode(file, content)
}

// Decoder reads the files of one input, and limits them together to MaxInputBytes. The zero Decoder is ready to use.
type Decoder struct {
	// size counts each file's text, or its expansion if that is larger.
	size int
}

// Full reports whether the input has passed the limit, so that every further file would be rejected.
func (d *Decoder) Full() bool { return d.size > MaxInputBytes }

// Decode reads the next file, as the function Decode does.
func (d *Decoder) Decode(file string, content []byte) ([]Document, error) {
	d.size += len(content)
	if d.Full() {
		return nil, Position{File: file}.Errorf("%w", errInputTooLarge)
	}
	text, err := toText(file, content)
	if err != nil {
		return nil, err
	}
	values, isJSON, err := parseJSON(file, text)
	if !isJSON {
		jsonErr := err
		// Text that is neither JSON nor YAML, and has no document separator, was probably meant as JSON.
		values, err = d.parseYAML(file, text)
		_, notYAML := errors.AsType[syntaxError](err)
		if notYAML && jsonErr != nil && !bytes.Contains(text, []byte("\n---")) {
			return nil, jsonErr
		}
	}
	var documents []Document
	for _, v := range values {
		found, flattenErr := flatten(file, v)
		documents = append(documents, found...)
		err = errors.Join(err, flattenErr)
	}
	if err != nil {
		return nil, err
	}
	return documents, nil
}

func toText(file string, content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, Position{File: file}.Errorf("%w", err)
	}
	// Files that were joined with cat keep their byte-order marks.
	text = bytes.ReplaceAll(text, []byte("\n\uFEFF"), []byte("\n"))
	at := Position{File: file}
	for line := range bytes.Lines(text) {
		at.Line++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, at.Errorf("not UTF-8, nor UTF-16 with a byte-order mark; save the file as UTF-8")
		}
	}
	return text, nil
}

func flatten(file string, v value) (documents []Document, err error) {
	at := Position{file, v.line}
	var items []any
	switch content := v.content.(type) {
	case nil:
		return nil, nil
	case []any:
		items = content
	case map[string]any:
		if len(content) == 0 {
			return nil, nil
		}
		var isList bool
		items, isList = itemsOf(content)
		if !isList {
			object := &unstructured.Unstructured{Object: content}
			if err := check(object); err != nil {
				return nil, at.Errorf("%w", err)
			}
			return []Document{{object, at}}, nil
		}
	default:
		return nil, at.Errorf("not a Kubernetes object, which has apiVersion, kind and metadata")
	}
	for i, item := range items {
		line := v.line
		if len(v.itemLines) == len(items) {
			line = v.itemLines[i]
		}
		found, flattenErr := flatten(file, value{content: item, line: line})
		documents = append(documents, found...)
		err = errors.Join(err, flattenErr)
	}
	return documents, err
}

// itemsOf returns the items of a List or a typed list.
// A typed list must have no name, because a custom kind may end in List too.
func itemsOf(content map[string]any) (items []any, isList bool) {
	object := unstructured.Unstructured{Object: content}
	itemKind, isList := strings.CutSuffix(object.GetKind(), "List")
	raw, hasItems := content["items"]
	items, isSlice := raw.([]any)
	if !isList || !hasItems || raw != nil && !isSlice || itemKind != "" && object.GetName() != "" {
		return nil, false
	}
	// The API server leaves the kind out of a typed list's items.
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok && itemKind != "" && fields["kind"] == nil {
			fields["apiVersion"] = object.GetAPIVersion()
			fields["kind"] = itemKind
		}
	}
	return items, true
}
