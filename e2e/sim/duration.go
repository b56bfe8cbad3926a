// Package sim holds what the cloud simulators below it have in common.
package sim

import "time"

// Duration is a time.Duration that reads and writes JSON as a string such as "300ms".
type Duration time.Duration

// String formats d as time.Duration does.
func (d Duration) String() string {
	return time.Duration(d).String()
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) {
	return []byte(d.String()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return err
	}
	*d = Duration(parsed)
	return nil
}
