package model

import (
	"encoding/base64"
	"fmt"
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

func TestProviderIDLowersOnlyTheGroup(t *testing.T) {
	const want = "azure:///subscriptions/S/resourceGroups/mc_rg/providers/" +
		"Microsoft.Compute/virtualMachineScaleSets/Set/virtualMachines/3"
	for _, spelling := range []string{"resourceGroups", "resourcegroups"} {
		if got := ProviderID(
			"/subscriptions/S/" + spelling + "/MC_Rg/providers/Microsoft.Compute/virtualMachineScaleSets/Set/virtualMachines/3",
		); got != want {
			t.Errorf("got %s", got)
		}
	}
	if ref, found := ScaleSetOf(want); !found || !ref.Is(Ref{"s", "MC_RG", "set"}) {
		t.Errorf("got %+v", ref)
	}
	if ref, found := ScaleSetOf(
		"azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/set_0a1b2c3d",
	); found {
		t.Errorf("a Flexible VM's ID names no scale set, but gave %+v", ref)
	}
}

func TestResourceIDTakesEveryForm(t *testing.T) {
	forms := []string{
		"azure:///subscriptions/s", "azure://subscriptions/s", "/subscriptions/s", "subscriptions/s",
	}
	for _, form := range forms {
		if got := ResourceID(form); got != "/subscriptions/s" {
			t.Errorf("%s: got %s", form, got)
		}
	}
}

func TestUpdatedTags(t *testing.T) {
	have := Tags{"Policy": "theirs", "TEAM": "a", "dropped": "x"}
	got := have.Updated(Tags{"team": "b", "new": "y"}, []string{"team", "Dropped"})
	if want := (Tags{"Policy": "theirs", "TEAM": "b", "new": "y"}); !maps.Equal(got, want) || len(have) != 3 {
		t.Errorf("got %v from %v", got, have)
	}
}

func TestDecodeSSHKey(t *testing.T) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA me"
	encoded := base64.StdEncoding.EncodeToString([]byte(key + "\r\n"))
	if got, err := DecodeSSHKey(encoded[:76] + "\n" + encoded[76:] + "\n"); got != key || err != nil {
		t.Errorf("base64's own line breaks: got %q, %v", got, err)
	}
	for _, bad := range []string{key, base64.StdEncoding.EncodeToString([]byte("PRIVATE"))} {
		if _, err := DecodeSSHKey(bad); err == nil || strings.Contains(err.Error(), bad) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

func TestPriceIsWhatAzureGivesBack(t *testing.T) {
	for text, want := range map[string]float64{"0.07": 0.07, "1234m": 1.234, "-1": -1} {
		if got := Price(resource.MustParse(text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestAgentPoolVMSSNotFoundError(t *testing.T) {
	err := fmt.Errorf("listing: %w", NewAgentPoolVMSSNotFoundError("nodes", "pool0"))
	if err.Error() != "listing: failed to find vm scale set in resource group nodes matching pool named pool0" {
		t.Errorf("got %q", err)
	}
}
