package sim

import (
	"bytes"
	"encoding/json"
)

// DecodeStrictly is like json.Unmarshal, but rejects a field that the target lacks.
func DecodeStrictly(data []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(target)
}
