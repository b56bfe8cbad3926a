package cloudmap

import (
	"cmp"
	"io"
	"net/http"
	"reflect"
	"strings"
)

// maxBodyBytes is far above the largest valid request.
const maxBodyBytes = 1 << 20

// decode fills req from the body of r and validates it.
func (p protocol) decode(w http.ResponseWriter, r *http.Request, req request) *apiError {
	if apiErr := p.checkContentType(r); apiErr != nil {
		return apiErr
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		return malformedBody.with("Reading the request: %v", err)
	}
	var members map[string]any
	if err := cmp.Or(p.unmarshal(body, &members), p.unmarshal(body, req)); err != nil {
		return malformedBody.with("Decoding the request: %v", err)
	}
	if apiErr := checkMembers(members, reflect.TypeOf(req)); apiErr != nil {
		return apiErr
	}
	return req.validate()
}

// checkMembers rejects any member of value that shape lacks. The decoders' own checks
// are not enough: JSON's ignores case, and CBOR's does not name the member.
func checkMembers(value any, shape reflect.Type) *apiError {
	for shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	switch value := value.(type) {
	case []any:
		if shape.Kind() != reflect.Slice {
			return nil
		}
		for _, element := range value {
			if apiErr := checkMembers(element, shape.Elem()); apiErr != nil {
				return apiErr
			}
		}
	case map[string]any:
		if shape.Kind() != reflect.Struct {
			return nil
		}
		for name, member := range value {
			memberShape, known := memberType(shape, name)
			if !known {
				return invalidInput.with("Member %q is unknown, or not simulated", name)
			}
			if apiErr := checkMembers(member, memberShape); apiErr != nil {
				return apiErr
			}
		}
	}
	return nil
}

func memberType(shape reflect.Type, name string) (reflect.Type, bool) {
	for _, field := range reflect.VisibleFields(shape) {
		if !field.Anonymous && jsonName(field) == name {
			return field.Type, true
		}
	}
	return nil, false
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return cmp.Or(name, field.Name)
}
