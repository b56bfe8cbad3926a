package gce

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/microoperators/microoperators/e2e/sim"
)

// maxBodyBytes is enough for the longest accept list.
const maxBodyBytes = 4 << 20

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	return io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
}

func writeJSON(w http.ResponseWriter, status int, reply any) {
	body, err := json.Marshal(reply)
	if err != nil {
		http.Error(w, "encoding the reply: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.WriteHeader(status)
	_, _ = w.Write(body) // An error means that the client has gone.
}

// decodeStrictly decodes one JSON object, and rejects fields that the struct T lacks.
func decodeStrictly[T any](data []byte, target *T) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	for name := range fields {
		// The decoder alone would match a name in any case.
		if _, known := fieldNamed[T](name); !known {
			return fmt.Errorf("unknown field %q", name)
		}
	}
	return sim.DecodeStrictly(data, target)
}

// mergePatch applies a JSON merge patch to current, and decodes the result into merged.
func mergePatch[T any](current T, patch []byte, merged *T) error {
	document, err := json.Marshal(current)
	if err != nil {
		return err
	}
	if document, err = jsonpatch.MergePatch(document, patch); err != nil {
		return err
	}
	return decodeStrictly(document, merged)
}

// fieldNamed finds the field of the struct T that has a name in JSON.
func fieldNamed[T any](name string) (reflect.StructField, bool) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if tagged, _, _ := strings.Cut(field.Tag.Get("json"), ","); tagged == name && name != "" {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

// valueOr reads an optional field.
func valueOr[T any](field *T, fallback T) T {
	if field == nil {
		return fallback
	}
	return *field
}
