package explain

import (
	"strings"
	"testing"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

func TestParseKey(t *testing.T) {
	if key, err := ParseKey("demo/web-1"); err != nil || key != (model.Key{Namespace: "demo", Name: "web-1"}) {
		t.Errorf("got %v, %v", key, err)
	}
	for _, text := range []string{
		"", "web", "/web", "demo/", "demo/web/80", "Demo/web", "web.demo", "demo/ web", "demo/" + strings.Repeat("a", 64),
	} {
		if _, err := ParseKey(text); err == nil || !strings.Contains(err.Error(), "NAMESPACE/NAME") {
			t.Errorf("ParseKey(%q) = %v, want an error that shows the form", text, err)
		}
	}
}
