package model

import (
	"strings"
	"testing"
)

// Cluster API compares provider IDs exactly, so writing one again must not change it, nor its scale set.
func FuzzProviderID(f *testing.F) {
	set := Ref{Subscription: "s", Group: "MC_Shop", Name: "Web"}.ScaleSetID()
	seeds := []string{
		set, "azure://" + set + "/virtualMachines/0", "azure:/" + strings.ToUpper(set), "azure://", "aws:///zone/i-1",
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id := ProviderID(ResourceID(text))
		if again := ProviderID(ResourceID(id)); again != id {
			t.Errorf("%q is %q, and then %q", text, id, again)
		}
		if ref, found := ScaleSetOf(id); found {
			if again, _ := ScaleSetOf(ProviderID(ref.ScaleSetID())); !again.Is(ref) {
				t.Errorf("%q lies in %+v, and then in %+v", id, ref, again)
			}
		}
	})
}
