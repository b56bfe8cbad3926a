package cloudmap

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"
)

const (
	attributeAlias  = "AWS_ALIAS_DNS_NAME"
	attributeEC2    = "AWS_EC2_INSTANCE_ID"
	attributeHealth = "AWS_INIT_HEALTH_STATUS"
	attributeCNAME  = "AWS_INSTANCE_CNAME"
	attributeIPv4   = "AWS_INSTANCE_IPV4"
	attributeIPv6   = "AWS_INSTANCE_IPV6"
	attributePort   = "AWS_INSTANCE_PORT"

	maxCustomAttributes = 30
	maxAttributesSize   = 5000
)

// checkPairs checks the form of attributes, or of a query for them.
func checkPairs(member string, pairs map[string]string) *apiError {
	for key, value := range pairs {
		apiErr := cmp.Or(
			checkName("A key of "+member, key, 255, visibleASCIIPattern),
			checkLength(member+"."+key, value, 0, 1024),
			checkPattern(member+"."+key, value, attributeValuePattern),
		)
		if apiErr != nil {
			return apiErr
		}
	}
	return nil
}

func checkAttributes(attributes map[string]string) *apiError {
	if attributes == nil {
		return invalidInput.with("Attributes is required")
	}
	custom, size := 0, 0
	for key, value := range attributes {
		size += len(key) + len(value)
		if !strings.HasPrefix(key, "AWS_") {
			custom++
		} else if apiErr := checkReservedAttribute(key, value); apiErr != nil {
			return apiErr
		}
	}
	switch {
	case custom > maxCustomAttributes:
		return invalidInput.with("There are %d custom attributes, but at most %d are allowed", custom, maxCustomAttributes)
	case size > maxAttributesSize:
		return invalidInput.with("The attributes total %d characters, but at most %d are allowed", size, maxAttributesSize)
	}
	return checkPairs("Attributes", attributes)
}

// checkReservedAttribute checks an attribute whose key starts with AWS_.
//
// Assumption: unknown keys and port 0 are rejected, and values are checked even
// where no DNS record is made from them.
func checkReservedAttribute(key, value string) *apiError {
	var valid bool
	switch key {
	case attributeIPv4:
		address, err := netip.ParseAddr(value)
		valid = err == nil && address.Is4()
	case attributeIPv6:
		address, err := netip.ParseAddr(value)
		valid = err == nil && address.Is6() && address.Zone() == ""
	case attributePort:
		port, err := strconv.ParseUint(value, 10, 16)
		valid = err == nil && port > 0
	case attributeHealth:
		valid = value == "HEALTHY" || value == "UNHEALTHY"
	case attributeAlias, attributeCNAME:
		valid = value != ""
	case attributeEC2:
		return invalidInput.with("%s is not simulated: the account has no EC2 instances", key)
	default:
		return invalidInput.with("Attribute %q has the prefix AWS_, which is reserved", key)
	}
	if !valid {
		return invalidInput.with("%q is not a valid %s", value, key)
	}
	return nil
}
