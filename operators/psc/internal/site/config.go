package site

import (
	"errors"

	"gopkg.in/ini.v1"
)

// ParseConfig reads the [global] section of a gce.conf. It ignores the keys that only the cloud provider needs.
func ParseConfig(content []byte) (Settings, error) {
	file, err := ini.LoadSources(ini.LoadOptions{Insensitive: true, AllowBooleanKeys: true, KeyValueDelimiters: "="}, content)
	if err != nil {
		// The parser's own message quotes the line, and token-body may be a secret.
		return Settings{}, errors.New("not in gce.conf's format: [global], and then lines of KEY = VALUE")
	}
	if !file.HasSection("global") {
		return Settings{}, errors.New("it has no [global] section")
	}
	value := func(key string) string { return file.Section("global").Key(key).Value() }
	return Settings{
		Project: value("project-id"), NetworkProject: value("network-project-id"), Zone: value("local-zone"),
		Network: value("network-name"), Subnetwork: value("subnetwork-name"), APIEndpoint: value("api-endpoint"),
	}, nil
}
