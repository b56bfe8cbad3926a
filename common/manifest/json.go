package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	kubejson "sigs.k8s.io/json"
)

// parseJSON reads values that follow each other, as jq prints them. Anything else that starts with a bracket may still be YAML.
func parseJSON(file string, text []byte) (values []value, isJSON bool, err error) {
	if start := bytes.TrimSpace(text); len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return nil, false, nil
	}
	decoder, lines := json.NewDecoder(bytes.NewReader(text)), lineCounter{text: text, line: 1}
	for {
		var raw json.RawMessage
		if problem := decoder.Decode(&raw); errors.Is(problem, io.EOF) {
			return values, true, err
		} else if problem != nil {
			end := len(bytes.TrimRight(text, " \t\r\n"))
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[decoder.InputOffset():], &raw)); ok {
				end = min(end, int(decoder.InputOffset()+syntax.Offset))
			}
			return nil, false, Position{file, lines.at(end)}.Errorf("%w", problem)
		}
		start := int(decoder.InputOffset()) - len(raw)
		v := value{line: lines.at(start)}
		duplicates, problem := kubejson.UnmarshalStrict(raw, &v.content, kubejson.DisallowDuplicateFields)
		if problem = errors.Join(append(duplicates, problem)...); problem != nil {
			err = errors.Join(err, Position{file, v.line}.Errorf("%w", problem))
		}
		for _, offset := range itemOffsets(raw) {
			v.itemLines = append(v.itemLines, lines.at(start+offset))
		}
		values = append(values, v)
	}
}

// itemOffsets returns where each element of an array starts, or of an object's items. raw is valid, so nothing fails.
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

// lineCounter takes offsets in rising order.
type lineCounter struct {
	text         []byte
	offset, line int
}

func (c *lineCounter) at(offset int) int {
	c.offset, c.line = offset, c.line+bytes.Count(c.text[c.offset:offset], []byte("\n"))
	return c.line
}
