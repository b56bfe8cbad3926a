package config

import (
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	netutils "k8s.io/utils/net"
)

// A format is a form of text that Antrea parses. Its name completes "must be".
type format struct {
	name    string
	accepts func(string) bool
}

var (
	port = between(1, 65535)

	addressRange = format{"a range such as 192.0.2.0/24", func(text string) bool {
		_, _, err := net.ParseCIDR(text)
		return err == nil
	}}
	// paddedRange is for the keys in which Antrea allows leading zeros.
	paddedRange = format{addressRange.name, func(text string) bool {
		_, _, err := netutils.ParseCIDRSloppy(text)
		return err == nil
	}}

	duration = format{"a duration such as 30s", func(text string) bool {
		_, err := time.ParseDuration(text)
		return err == nil
	}}
	secondOrLonger = format{"a duration of at least 1s", func(text string) bool {
		parsed, err := time.ParseDuration(text)
		return err == nil && parsed >= time.Second
	}}

	portRange = format{"a lower and a higher port, such as 61000-62000", func(text string) bool {
		first, last, _ := strings.Cut(text, "-")
		low, lowErr := strconv.Atoi(first)
		high, highErr := strconv.Atoi(last)
		return lowErr == nil && highErr == nil && low < high
	}}

	bindAddress = format{"an IP address and a port, such as 0.0.0.0:10256", func(text string) bool {
		host, portText, err := net.SplitHostPort(text)
		return err == nil && net.ParseIP(host) != nil && port.accepts(portText)
	}}

	// apiServer has the port 443 if none can be split off.
	apiServer = format{"a URL with no path, such as https://192.0.2.1:6443", func(text string) bool {
		_, portText, err := net.SplitHostPort(strings.ReplaceAll(text, "https://", ""))
		return err != nil || port.accepts(portText)
	}}

	cipherSuite = format{"a cipher suite's IANA name, such as TLS_AES_128_GCM_SHA256", func(text string) bool {
		return slices.ContainsFunc(slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()),
			func(suite *tls.CipherSuite) bool {
				// Kubernetes still takes the names that Go once gave to two of them.
				isFormerName := strings.HasSuffix(text, "_WITH_CHACHA20_POLY1305") && suite.Name == text+"_SHA256"
				return suite.Name == text || isFormerName
			})
	}}
)

func between(least, most int) format {
	return format{fmt.Sprintf("from %d to %d", least, most), func(text string) bool {
		n, err := strconv.Atoi(text)
		return err == nil && n >= least && n <= most
	}}
}

func anyPort(string) bool { return true }

func dnsServer(isPort func(string) bool) format {
	return format{"an IP address, or HOST:PORT", func(text string) bool {
		_, portText, err := net.SplitHostPort(text)
		return net.ParseIP(text) != nil || err == nil && isPort(portText)
	}}
}

func flowCollector(isPort func(string) bool, protocols ...string) format {
	name := "HOST[:PORT[:PROTOCOL]], with an IPv6 address in brackets and a protocol of " + strings.Join(protocols, ", ")
	return format{name, func(text string) bool {
		if _, rest, isIPv6 := strings.Cut(text, "]:"); isIPv6 && strings.HasPrefix(text, "[") {
			text = "host:" + rest
		}
		switch parts := strings.Split(text, ":"); len(parts) {
		case 1:
			return true
		case 2:
			return isPort(parts[1])
		case 3:
			return (parts[1] == "" || isPort(parts[1])) && slices.Contains(protocols, parts[2])
		default:
			return false
		}
	}}
}

// splitCipherSuites keeps an empty name, as Antrea does, which then refuses it.
func splitCipherSuites(text string) []string {
	text = strings.ReplaceAll(text, " ", "")
	if text == "" {
		return nil
	}
	return strings.Split(text, ",")
}

func splitRanges(text string) (ranges []string) {
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part != "" {
			ranges = append(ranges, part)
		}
	}
	return ranges
}

// rangesByFamily reads a list of ranges. It leaves out the items that are none.
func (v Values) rangesByFamily(path string) (ipv4, ipv6 []*net.IPNet) {
	for _, text := range v.List(path) {
		_, parsed, err := netutils.ParseCIDRSloppy(text)
		switch {
		case err != nil:
		case netutils.IsIPv6CIDR(parsed):
			ipv6 = append(ipv6, parsed)
		default:
			ipv4 = append(ipv4, parsed)
		}
	}
	return ipv4, ipv6
}
