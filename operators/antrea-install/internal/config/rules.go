package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

type problems []error

func (p *problems) addIf(broken bool, format string, args ...any) {
	if broken {
		*p = append(*p, fmt.Errorf(format, args...))
	}
}

func (p *problems) oneOf(v Values, path string, choices ...string) {
	isChoice := slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, v[path]) })
	p.addIf(v[path] != "" && !isChoice,
		"%s must be one of %s, not %q", path, strings.Join(choices, ", "), v[path])
}

// CheckAgent returns what an agent would refuse to start with.
func (s Schema) CheckAgent(v Values) error {
	var p problems
	p.oneOf(v, KeyEncapMode, "encap", "noEncap", "hybrid", "networkPolicyOnly")
	p.oneOf(v, KeyEncryption, "none", "ipsec", "wireGuard")
	p.addIf(!slices.Contains([]string{"geneve", "vxlan", "gre", "stt"}, v[KeyTunnelType]),
		"%s must be one of geneve, vxlan, gre, stt, not %q", KeyTunnelType, v[KeyTunnelType])
	mtu := v.Int(KeyMTU)
	p.addIf(mtu != 0 && (mtu < 576 || mtu > 65535), "%s must be 0, or from 576 to 65535", KeyMTU)

	mode, proxy := v.Mode(KeyEncapMode), v["antreaProxy.enable"] != "false" && s.gate(v, "AntreaProxy")
	isEncrypted := v[KeyEncryption] != "" && v.Mode(KeyEncryption) != "none"
	p.addIf(mode != "encap" && isEncrypted, "%s needs %s: encap", KeyEncryption, KeyEncapMode)
	p.addIf(v.Bool("noSNAT") && (mode == "encap" || mode == "hybrid"),
		"noSNAT does not go with %s: %s", KeyEncapMode, v[KeyEncapMode])
	p.addIf(!proxy && (mode == "noencap" || mode == "hybrid"), "%s: %s needs AntreaProxy", KeyEncapMode, v[KeyEncapMode])
	_, cidrErr := netip.ParsePrefix(v["serviceCIDR"])
	p.addIf(!proxy && cidrErr != nil, "without AntreaProxy, serviceCIDR must be the cluster's range for Services")
	p.addIf(v.Bool("enableBridgingMode") && (!s.gate(v, "AntreaIPAM") || mode != "noencap" || !v.Bool("noSNAT")),
		"enableBridgingMode needs the gate AntreaIPAM, %s: noEncap, and noSNAT", KeyEncapMode)
	return errors.Join(p...)
}

// CheckController returns what the controller would refuse to start with.
func CheckController(v Values) error {
	if !v.Bool(KeyNodeIPAM) {
		return nil
	}
	var p problems
	ranges, seen := v.List(KeyPodCIDRs), map[bool]bool{}
	p.addIf(len(ranges) == 0, "%s needs a list of ranges in %s", KeyNodeIPAM, KeyPodCIDRs)
	for _, text := range ranges {
		prefix, err := netip.ParsePrefix(text)
		p.addIf(err != nil, "%q in %s is not a range", text, KeyPodCIDRs)
		if err != nil {
			continue
		}
		is4, key, least, most := prefix.Addr().Is4(), KeyMaskIPv6, 64, 126
		if is4 {
			key, least, most = KeyMaskIPv4, 16, 30
		}
		p.addIf(seen[is4], "%s has two ranges of one family: %v", KeyPodCIDRs, ranges)
		seen[is4], least = true, max(least, prefix.Bits())
		p.addIf(v.Int(key) != 0 && (v.Int(key) < least || v.Int(key) > most), "%s must be from %d to %d", key, least, most)
	}
	return errors.Join(p...)
}

// CanonicalCNI checks a CNI configuration list, and returns a form that is equal for lists which mean the same.
func CanonicalCNI(text string) (string, error) {
	var whole map[string]any
	var list struct{ Plugins []struct{ Type string } }
	if err := json.Unmarshal([]byte(text), &whole); err != nil {
		return "", fmt.Errorf("it is not a JSON object: %w", err)
	}
	if json.Unmarshal([]byte(text), &list) != nil || !slices.Contains(list.Plugins, struct{ Type string }{"antrea"}) {
		return "", errors.New(`its "plugins" must have one of the type "antrea"`)
	}
	encoded, err := json.Marshal(whole)
	return string(encoded), err
}
