package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	kubejson "sigs.k8s.io/json"
)

// parseJSON reads a sequence of JSON values, as jq prints them.
// Text that starts with a bracket but is not JSON may still be YAML, so isJSON is false for it.
func parseJSON(file string, text []byte) (values []value, isJSON bool, err error) {
	if start := bytes.TrimSpace(text); len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return nil, false, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	lines := lineCounter{text: text, line: 1}
	for {
		var raw json.RawMessage
		decodeErr := decoder.Decode(&raw)
		if errors.Is(decodeErr, io.EOF) {
			return values, true, err
		}
		if decodeErr != nil {
			end := len(bytes.TrimRight(text, " \t\r\n"))
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[decoder.InputOffset():], &raw)); ok {
				end = min(end, int(decoder.InputOffset()+syntax.Offset))
			}
			return nil, false, Position{file, lines.at(end)}.Errorf("%w", decodeErr)
		}
		start := int(decoder.InputOffset()) - len(raw)
		v := value{line: lines.at(start)}
		duplicates, valueErr := kubejson.UnmarshalStrict(raw, &v.content, kubejson.DisallowDuplicateFields)
		valueErr = errors.Join(append(duplicates, valueErr)...)
		if valueErr != nil {
			err = errors.Join(err, Position{file, v.line}.Errorf("%w", valueErr))
		}
		for _, offset := range itemOffsets(raw) {
			v.itemLines = append(v.itemLines, lines.at(start+offset))
		}
		values = append(values, v)
	}
}

// itemOffsets returns the offset of each element of an array, or of an object's items.
// It ignores errors, because raw is valid JSON.
func itemOffsets(raw json.RawMessage) (offsets []int) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	var item json.RawMessage
	token, _ := decoder.Token()
	for token == json.Delim('{') && decoder.More() {
		if key, _ := decoder.Token(); key == "items" {
			token, _ = decoder.Token()
			break
		}
		_ = decoder.Decode(&item)
	}
	for token == json.Delim('[') && decoder.More() && decoder.Decode(&item) == nil {
		offsets = append(offsets, int(decoder.InputOffset())-len(item))
	}
	return offsets
}

// lineCounter converts offsets to line numbers. The offsets must be given in rising order.
type lineCounter struct {
	text         []byte
	offset, line int
}

func (c *lineCounter) at(offset int) int {
	c.line += bytes.Count(c.text[c.offset:offset], []byte("\n"))
	c.offset = offset
	return c.line
}
