package main

import (
	"flag"
	"strings"
	"testing"
)

func TestSettingsValidate(t *testing.T) {
	for args, problem := range map[string]string{
		"":                                       "",
		"--cluster-id=east --clusterset-id=prod": "",
		"--cluster-expiry=0":                     "",
		"--cluster-expiry=2m":                    "",
		"--poll-period=15s":                      "",
		"--cluster-id=east/1":                    "cluster id",
		"--clusterset-id=é":                      "clusterset id",
		"--poll-period=0":                        "at least 10ms",
		"--heartbeat-period=-1s":                 "at least 10ms",
		"--resync-period=9ms":                    "at least 10ms",
		"--migration-period=0":                   "at least 10ms",
		"--poll-period=16s":                      "--heartbeat-period must be at least 32s",
		"--cluster-expiry=119s":                  "--cluster-expiry must be 0 or at least 2m0s",
		"--cluster-expiry=-5m":                   "--cluster-expiry must be 0",
	} {
		var s settings
		flags := flag.NewFlagSet("test", flag.ContinueOnError)
		s.bind(flags)
		if err := flags.Parse(strings.Fields(args)); err != nil {
			t.Fatal(err)
		}
		err := s.validate("")
		if (err == nil) != (problem == "") || (err != nil && !strings.Contains(err.Error(), problem)) {
			t.Errorf("%q: got %v, want problem %q", args, err, problem)
		}
	}
}
