package azure

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"golang.org/x/crypto/ssh"
)

// State is kept in the SDK's structs, which have a pointer for every field.

func of[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// orElse sets a field that is absent, and returns it.
func orElse[T any](p **T, value T) *T {
	if *p == nil {
		*p = &value
	}
	return *p
}

func values[T any](pointers []*T) (list []T) {
	for _, p := range pointers {
		list = append(list, of(p))
	}
	return list
}

func lower(text string) string { return strings.ToLower(text) }

// region normalises a location, if there is one: West Europe is westeurope.
func region(location *string) {
	if location != nil {
		*location = lower(strings.ReplaceAll(*location, " ", ""))
	}
}

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// recode copies the fields that two types share.
func recode[T any](value any) (result T) {
	if err := json.Unmarshal(encode(value), &result); err != nil {
		panic(err)
	}
	return result
}

func clone[T any](value T) T { return recode[T](value) }

// merged returns base with the fields that patch has.
func merged[T any](base T, patch any) T {
	document, err := jsonpatch.MergePatch(encode(base), encode(patch))
	if err != nil {
		panic(err)
	}
	return recode[T](json.RawMessage(document))
}

// decode refuses a field that the type lacks, which the SDK's own decoders would drop.
func decode[T any](body []byte) (value T, armErr *armError) {
	var sent any
	if err := errors.Join(json.Unmarshal(body, &sent), json.Unmarshal(body, &value)); err != nil {
		return value, newError(
			http.StatusBadRequest,
			"InvalidRequestContent",
			"The request content was invalid and could not be deserialized: %v",
			err,
		)
	}
	if name := unknownField(sent, recode[any](value)); name != "" {
		return value, newError(http.StatusBadRequest, "InvalidRequestContent", "Could not read member '%s'.", name)
	}
	return value, nil
}

func unknownField(sent, kept any) string {
	switch sent := sent.(type) {
	case map[string]any:
		fields, _ := kept.(map[string]any)
		for name, value := range sent {
			if _, found := fields[name]; !found && value != nil {
				return name
			} else if inner := unknownField(value, fields[name]); inner != "" {
				return inner
			}
		}
	case []any:
		items, _ := kept.([]any)
		for i := range min(len(sent), len(items)) {
			if sent[i] == nil {
				return "null"
			} else if inner := unknownField(sent[i], items[i]); inner != "" {
				return inner
			}
		}
	}
	return ""
}

type reply struct {
	status int
	header http.Header
	body   any
}

func ok(body any) reply { return reply{status: http.StatusOK, body: body} }

func (r reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	if r.body != nil {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
	}
	w.WriteHeader(r.status)
	if r.body != nil {
		_, _ = w.Write(encode(r.body))
	}
}

// armError is ARM's error body.
type armError struct {
	Code    string     `json:"code"`
	Message string     `json:"message"`
	Details []armError `json:"details,omitempty"`

	status int
	// bare leaves the wrapper out, as AKS does.
	bare bool
}

func newError(status int, code, format string, args ...any) *armError {
	return &armError{status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *armError {
	return newError(http.StatusBadRequest, "InvalidParameter", format, args...)
}

func (r *armError) reply() reply {
	if r.bare {
		return reply{status: r.status, body: r}
	}
	return reply{status: r.status, body: map[string]*armError{"error": r}}
}

func checkTags(tags map[string]*string) *armError {
	seen := map[string]bool{}
	for name, value := range tags {
		if strings.ContainsAny(name, `<>%&\?/`) || len(name) > 512 || len(of(value)) > 256 || seen[lower(name)] ||
			len(tags) > 50 {
			return newError(
				http.StatusBadRequest,
				"InvalidTagNameCharacters",
				"The tag '%s' has reserved characters, is too long or repeated, or is one of more than 50.",
				name,
			)
		}
		seen[lower(name)] = true
	}
	return nil
}

func checkSSHKey(key string) *armError {
	if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key)); err != nil {
		return invalid("The value of parameter linuxConfiguration.ssh.publicKeys.keyData is invalid.")
	}
	return nil
}
