package site

import (
	"strings"
	"testing"
)

func FuzzParseConfig(f *testing.F) {
	for _, seed := range []string{
		"project-id = p\nlocal-zone = \"r-a\"", "project-id\r\n", "project-id: p", "[other]\nproject-id = p",
		"network-name = `open",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		const secret = "hunter2"
		_, err := ParseConfig([]byte("[global]\ntoken-body = " + secret + "\n" + lines + secret))
		if err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("the error quotes the file: %v", err)
		}
	})
}
