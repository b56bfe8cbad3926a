package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestSettings(t *testing.T) {
	for line, wantErr := range map[string]string{
		"": "",
		"--api-group=infrastructure.cluster.x-k8s.io --azure-authority-host=": "",
		"--api-group=other": "use azure.microoperators.io or",
		"--azure-resource-manager-endpoint=http://127.0.0.1": "https://",
		"--poll-period=1ms": "at least 50ms",
		"--sync-period=1s":  "at least as long",
		"--azure-qps=0":     "at least 1",
		"--azure-qps=NaN":   "at least 1",
	} {
		s, flags := newSettings(), flag.NewFlagSet("", flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		s.bind(flags)
		err := flags.Parse(strings.Fields(line))
		err = cmp.Or(err, s.validate(""))
		if (err == nil) != (wantErr == "") || !strings.Contains(fmt.Sprint(err), wantErr) {
			t.Errorf("%q: got %v, want %q", line, err, wantErr)
		}
	}
}
