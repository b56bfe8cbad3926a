package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

// CanonicalCNI checks a CNI configuration list, and returns a form that is equal for lists which mean the same.
func CanonicalCNI(text string) (string, error) {
	var whole map[string]any
	var list struct{ Plugins []struct{ Type string } }
	if err := json.Unmarshal([]byte(text), &whole); err != nil {
		return "", fmt.Errorf("it is not a JSON object: %w", err)
	}
	if json.Unmarshal([]byte(text), &list) != nil || !slices.Contains(list.Plugins, struct{ Type string }{"antrea"}) {
		return "", errors.New(`its "plugins" must have one of the type "antrea"`)
	}
	encoded, err := json.Marshal(whole)
	return string(encoded), err
}

// HasCNIVersion reports whether a CNI configuration list has a cniVersion of at least the given one.
func HasCNIVersion(text, least string) bool {
	var list struct {
		CNIVersion string `json:"cniVersion"`
	}
	if json.Unmarshal([]byte(text), &list) != nil {
		return false
	}
	have, haveErr := version.ParseSemantic(list.CNIVersion)
	want, wantErr := version.ParseSemantic(least)
	return haveErr == nil && wantErr == nil && have.AtLeast(want)
}

// WithCNIVersion raises the cniVersion of a CNI configuration list. It returns other text as it is.
func WithCNIVersion(text, least string) string {
	var fields map[string]json.RawMessage
	if HasCNIVersion(text, least) || json.Unmarshal([]byte(text), &fields) != nil || fields == nil {
		return text
	}
	fields["cniVersion"], _ = json.Marshal(least)        // A string always encodes.
	encoded, _ := json.MarshalIndent(fields, "", "    ") // It came from JSON.
	return string(encoded) + "\n"
}
