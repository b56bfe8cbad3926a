// Package secret keeps the values of Secrets out of text that others wrote.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
)

const (
	placeholder = "***"
	// A shorter value is hidden only where it is a whole word, or every message would be full of holes.
	minLength = 4
)

// Values holds the values of some Secrets in each form that a message may quote, the longest first.
type Values []string

// ValuesOf takes live or prepared objects. It ignores nil and other kinds.
func ValuesOf(objects ...*unstructured.Unstructured) (values Values) {
	for _, object := range objects {
		if object == nil || apply.KeyOf(object).GroupKind != apply.Secret {
			continue
		}
		data, _ := object.Object["data"].(map[string]any)
		for _, value := range data {
			encoded, _ := value.(string)
			values = append(values, formsOf(encoded)...)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(values)
}

func formsOf(encoded string) []string {
	decoded, _ := base64.StdEncoding.DecodeString(encoded)
	plain := strings.TrimSpace(string(decoded))
	if plain == "" {
		return nil
	}
	inGo := strconv.Quote(plain)
	inJSON, _ := json.Marshal(plain) // Every string can be encoded.
	return []string{encoded, plain, inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1])}
}

// Hide replaces each value in the text.
func (v Values) Hide(text string) string {
	for _, value := range v {
		switch {
		case !strings.Contains(text, value):
		case len(value) >= minLength:
			text = strings.ReplaceAll(text, value, placeholder)
		default:
			// It does not compile for bytes that are not UTF-8. Their quoted forms are among the values too.
			if word, err := regexp.Compile(`(^|\W)` + regexp.QuoteMeta(value) + `($|\W)`); err == nil {
				text = word.ReplaceAllString(text, "${1}"+placeholder+"${2}")
			}
		}
	}
	return text
}
