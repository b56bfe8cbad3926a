package manifest

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Both limits apply after YAML's aliases are expanded.
const (
	// MaxObjectBytes is the most that an API server accepts in one request.
	MaxObjectBytes = 3 << 20
	// MaxInputBytes limits all that one Decoder reads.
	MaxInputBytes = 32 << 20
)

var (
	errObjectTooLarge = fmt.Errorf("the object is over the API server's limit of %d MiB", MaxObjectBytes>>20)
	errInputTooLarge  = fmt.Errorf("with this the input is over the limit of %d MiB, with aliases expanded",
		MaxInputBytes>>20)
)

// nodeSizes measures YAML without expanding it.
// It holds the size of each anchored node, so its time is linear in the text.
type nodeSizes map[*yaml.Node]int

// of returns the approximate size of a node as JSON, up to just over MaxInputBytes.
func (s nodeSizes) of(node *yaml.Node) int {
	if node.Kind == yaml.AliasNode {
		return s.of(node.Alias)
	}
	if node.Anchor != "" {
		if size, known := s[node]; known {
			return size
		}
		// The placeholder stops the recursion for a node that contains itself. Decoding rejects such a node later.
		s[node] = 0
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+s.of(child), MaxInputBytes+1)
	}
	if node.Anchor != "" {
		s[node] = size
	}
	return size
}

// oversized returns the first object of a document that is over MaxObjectBytes, or nil. A list may be larger.
func (s nodeSizes) oversized(root *yaml.Node) *yaml.Node {
	if s.of(root) <= MaxObjectBytes {
		return nil
	}
	list := itemsNode(root)
	kind := fieldOf(root, "kind")
	isList := list == root || list != nil && kind != nil && strings.HasSuffix(kind.Value, "List")
	if !isList {
		return root
	}
	for _, item := range list.Content {
		if s.of(item) > MaxObjectBytes {
			return item
		}
	}
	return nil
}
