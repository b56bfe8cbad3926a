package cloudmap

import (
	"cmp"
	"slices"
	"strings"
)

const (
	recordA     = "A"
	recordAAAA  = "AAAA"
	recordSRV   = "SRV"
	recordCNAME = "CNAME"

	routingMultivalue = "MULTIVALUE"
	routingWeighted   = "WEIGHTED"
)

// dnsConfig is the Route 53 records that each instance of a service gets.
type dnsConfig struct {
	NamespaceID   string `json:"NamespaceId"`
	RoutingPolicy string
	Records       []dnsRecord `json:"DnsRecords"`
}

type dnsRecord struct {
	Type string
	TTL  *int64
}

// has reports whether the config has a record of this type. A nil config has none.
func (d *dnsConfig) has(recordType string) bool {
	return d != nil && slices.ContainsFunc(d.Records, func(r dnsRecord) bool { return r.Type == recordType })
}

func (d *dnsConfig) validate() *apiError {
	if d == nil {
		return nil
	}
	var types []string
	for _, record := range d.Records {
		if apiErr := checkTTL(record.TTL); apiErr != nil {
			return apiErr
		}
		types = append(types, record.Type)
	}
	slices.Sort(types)
	if d.has(recordCNAME) && d.RoutingPolicy != routingWeighted {
		return invalidInput.with("A CNAME record needs the WEIGHTED routing policy")
	}
	return cmp.Or(
		checkEnum("The set of DnsRecords types", strings.Join(types, " and "),
			recordA, recordAAAA, recordA+" and "+recordAAAA, recordSRV, recordCNAME),
		checkEnum("RoutingPolicy", cmp.Or(d.RoutingPolicy, routingMultivalue), routingMultivalue, routingWeighted),
	)
}

// checkInstance checks that attributes hold what the records are made from.
func (d *dnsConfig) checkInstance(attributes map[string]string) *apiError {
	if attributes[attributeAlias] != "" {
		return d.checkAlias(attributes)
	}
	require := func(recordType string, anyOf ...string) *apiError {
		if d.has(recordType) && !slices.ContainsFunc(anyOf, func(key string) bool { return attributes[key] != "" }) {
			return invalidInput.with("The service's %s record needs attribute %s", recordType, strings.Join(anyOf, " or "))
		}
		return nil
	}
	return cmp.Or(
		require(recordA, attributeIPv4),
		require(recordAAAA, attributeIPv6),
		require(recordCNAME, attributeCNAME),
		require(recordSRV, attributeIPv4, attributeIPv6),
		require(recordSRV, attributePort),
	)
}

func (d *dnsConfig) checkAlias(attributes map[string]string) *apiError {
	if (!d.has(recordA) && !d.has(recordAAAA)) || d.RoutingPolicy != routingWeighted {
		return invalidInput.with("%s needs a service with WEIGHTED A or AAAA records", attributeAlias)
	}
	for key := range attributes {
		if strings.HasPrefix(key, "AWS_INSTANCE_") {
			return invalidInput.with("%s cannot be combined with %s", attributeAlias, key)
		}
	}
	return nil
}
