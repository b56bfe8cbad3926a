package sim_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/microoperators/microoperators/e2e/sim"
)

func TestDurationIsAJSONString(t *testing.T) {
	var d sim.Duration
	if err := json.Unmarshal([]byte(`"0.3s"`), &d); err != nil || time.Duration(d) != 300*time.Millisecond {
		t.Errorf("read %v, %v; want 300ms", d, err)
	}
	if written, err := json.Marshal(d); err != nil || string(written) != `"300ms"` {
		t.Errorf(`wrote %s, %v; want "300ms"`, written, err)
	}
	for _, bad := range []string{`300`, `"300"`, `"soon"`} {
		if json.Unmarshal([]byte(bad), &d) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
