package site

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

// The parser's own message quotes the line, and token-body may be a secret.
var errFormat = errors.New("not in gce.conf's format: [global], and then lines of KEY = VALUE")

// ParseConfig reads the [global] section of a gce.conf. It ignores the keys that only the cloud provider needs.
func ParseConfig(content []byte) (Settings, error) {
	if !bytes.Contains(content, []byte("\n")) {
		content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
	}
	file, err := ini.LoadSources(
		ini.LoadOptions{Insensitive: true, AllowBooleanKeys: true, KeyValueDelimiters: "="}, content,
	)
	if err != nil {
		return Settings{}, errFormat
	}
	global, err := file.GetSection("global")
	if err != nil {
		return Settings{}, errors.New("it has no [global] section")
	}
	// A line with no equals sign is read as the name of a switch.
	if slices.ContainsFunc(global.KeyStrings(), func(key string) bool { return strings.ContainsAny(key, ": \t") }) {
		return Settings{}, errFormat
	}
	var s Settings
	for key, setting := range map[string]*string{
		"project-id": &s.Project, "network-project-id": &s.NetworkProject, "local-zone": &s.Zone,
		"network-name": &s.Network, "subnetwork-name": &s.Subnetwork, "api-endpoint": &s.APIEndpoint,
	} {
		*setting = global.Key(key).Value()
		if *setting == "true" {
			return Settings{}, fmt.Errorf("%s has no value", key)
		}
	}
	return s, nil
}
