package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// A document is an instance of our own that carries JSON, spread over MCS_DATA_0, MCS_DATA_1 and so on.
const (
	format   = "1"
	attrData = "MCS_DATA_"

	maxValue = 1024
	maxTotal = 5000
)

// ErrUnknownFormat marks a document that a later release wrote.
var ErrUnknownFormat = errors.New("unknown format")

// TooLargeError reports a document that does not fit in an instance.
type TooLargeError struct{ Size int }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%d characters exceed Cloud Map's fixed quota of %d characters of attributes per instance",
		e.Size, maxTotal)
}

func encodeDocument[T any](owner model.Identity, kind string, content T) (model.Attributes, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	attributes := model.Attributes{
		attrCluster:   owner.Cluster,
		attrHiddenSet: owner.ClusterSet,
		attrKind:      kind,
		attrFormat:    format,
	}
	text := escape(data)
	for i := 0; text != ""; i++ {
		n := min(len(text), maxValue)
		attributes[attrData+strconv.Itoa(i)], text = text[:n], text[n:]
	}
	size := 0
	for key, value := range Stamped(attributes, math.MaxInt64) {
		size += len(key) + len(value)
	}
	if size > maxTotal {
		return nil, &TooLargeError{Size: size}
	}
	return attributes, nil
}

// decodeDocument ignores fields that it does not know, so a later release may add some without a new format.
func decodeDocument[T any](attributes model.Attributes) (T, error) {
	var content T
	if attributes[attrFormat] != format {
		return content, fmt.Errorf("%w: it is %q and this release reads %q: upgrade mcs-cloudmap in this cluster",
			ErrUnknownFormat, attributes[attrFormat], format)
	}
	var text strings.Builder
	for i := 0; attributes[attrData+strconv.Itoa(i)] != ""; i++ {
		text.WriteString(attributes[attrData+strconv.Itoa(i)])
	}
	data, err := url.PathUnescape(text.String())
	if err != nil {
		return content, err
	}
	err = json.Unmarshal([]byte(data), &content)
	return content, err
}

// escape percent-encodes what an attribute cannot hold, and spaces, with which a value cannot start.
func escape(data []byte) string {
	var text strings.Builder
	for _, b := range data {
		if b <= ' ' || b > '~' || b == '%' {
			fmt.Fprintf(&text, "%%%02X", b)
		} else {
			text.WriteByte(b)
		}
	}
	return text.String()
}
