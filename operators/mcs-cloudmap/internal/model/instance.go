package model

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
)

// The attributes that Cloud Map itself interprets.
const (
	AttributeIPv4 = "AWS_INSTANCE_IPV4"
	AttributeIPv6 = "AWS_INSTANCE_IPV6"
	AttributePort = "AWS_INSTANCE_PORT"
)

// MaxInstances is Cloud Map's fixed quota of instances in one service.
const MaxInstances = 1000

// Attributes is the content of a Cloud Map instance.
type Attributes map[string]string

// HasPort reports whether the instance could back an SRV record. Ours that have a port also have an address.
func (a Attributes) HasPort() bool { return a[AttributePort] != "" }

// Instances holds the instances of one service, by id.
type Instances map[string]Attributes

// Revision rises when an instance is added or removed. It has two parts because in a DNS namespace a service is stored
// as two.
type Revision [2]int64

// Hash returns a short name for a list of strings. It is part of the stored format.
func Hash(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return strings.ToLower(base32.HexEncoding.EncodeToString(sum.Sum(nil))[:12])
}
