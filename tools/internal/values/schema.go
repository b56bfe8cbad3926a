package values

import (
	"cmp"
	"encoding/json"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

const dnsLabel = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"

var port = schema{Type: "integer", Minimum: new(1.0), Maximum: new(65535.0)}

// shapes are the schemas that a value can choose by name.
var shapes = map[string]schema{
	"duration": {Pattern: "^([0-9.]+(ms|s|m|h))+$"},
	"name":     {Pattern: "^(" + dnsLabel + ")?$"},
	"names":    listOf(schema{Type: "string", Pattern: "^" + dnsLabel + "$"}),
	"objects":  listOf(schema{Type: "object"}),
	"port":     port,
	"ports":    listOf(port),
	"stringMap": {
		AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &schema{Type: "string"}},
	},
	"strings": listOf(schema{Type: "string"}),
}

// typesByFirstByte gives the type of a JSON value that is not a number.
var typesByFirstByte = map[byte]string{'"': "string", '[': "array", '{': "object", 't': "boolean", 'f': "boolean"}

func listOf(item schema) schema {
	return schema{Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}}
}

func (n *node) schemaFile() (string, error) {
	root, err := n.schema()
	if err != nil {
		return "", err
	}
	// Helm gives a subchart its parent's global values.
	root.Schema = "http://json-schema.org/draft-07/schema#"
	root.Properties["global"] = schema{Type: "object"}
	content, err := json.MarshalIndent(root, "", "  ")
	return string(content) + "\n", err
}

func (n *node) schema() (s schema, err error) {
	if n.value != nil {
		return n.value.schema()
	}
	s = schema{
		Type:                 "object",
		AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{},
		Properties:           map[string]schema{},
	}
	for _, child := range n.children {
		if s.Properties[child.name], err = child.schema(); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (v value) schema() (schema, error) {
	s, known := shapes[v.Is]
	if v.Is == "" {
		s = v.Schema
	} else if !known {
		return s, fmt.Errorf("%s: there is no shape %q", v.Key, v.Is)
	}
	if s.AnyOf == nil {
		s.Type = cmp.Or(typesByFirstByte[v.Default[0]], "integer")
	}
	s.Description = v.About
	s.Default = &apiextensionsv1.JSON{Raw: v.Default}
	return s, nil
}
