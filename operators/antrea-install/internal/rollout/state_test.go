package rollout

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

func from(profile render.Profile, fingerprint string) render.Profile {
	profile.Manifest = release.ParseFingerprint(fingerprint)
	return profile
}

func TestAdmit(t *testing.T) {
	at := func(version, tunnel string) render.Profile {
		return render.Profile{
			Version: release.ParseVersion(version),
			Network: config.Network{Agent: config.Values{config.KeyEncapMode: "encap", config.KeyTunnelType: tunnel}},
		}
	}
	to := func(version string) Change { return Change{To: at(version, "geneve")} }
	running := func(version string) State {
		return State{Baseline: new(at(version, "geneve")), Newest: release.ParseVersion(version)}
	}
	rolling := func(from string, goal render.Profile) State {
		s := running(from)
		s.Target, s.TargetProfile, s.Newest = "target", goal, goal.Version
		return s
	}
	first := State{Target: "target", TargetProfile: at("2.2.2", "geneve")}
	moved, stale := at("2.2.2", "geneve"), []string{"egresses v1alpha2"}
	moved.CNIDirs[0] = "/elsewhere"
	ran := running("2.6.3")
	ran.Baseline = new(from(*ran.Baseline, "a-1"))
	for name, c := range map[string]struct {
		state    State
		change   Change
		override v1.Override
	}{
		"a first install":                    {State{}, to("2.7.0"), ""},
		"four minors":                        {running("2.2.2"), to("2.6.3"), ""},
		"five minors":                        {running("2.2.2"), to("2.7.0"), v1.VersionJump},
		"four minors across 2.0":             {running("1.14.1"), to("2.2.2"), ""},
		"five minors across 2.0":             {running("1.14.1"), to("2.3.2"), v1.VersionJump},
		"a second step before the first end": {rolling("2.2.2", at("2.6.3", "geneve")), to("2.7.0"), v1.VersionJump},
		"from an unknown version":            {running("latest"), to("2.7.0"), v1.VersionJump},
		"an older patch":                     {running("2.6.3"), to("2.6.0"), ""},
		"an older minor":                     {running("2.7.0"), to("2.6.3"), v1.Downgrade},
		"older than a rollout":               {rolling("2.2.2", at("2.6.3", "geneve")), to("2.3.2"), v1.Downgrade},
		"back from a rollout": {
			rolling("2.2.2", at("2.6.3", "vxlan")), Change{To: at("2.2.2", "geneve"), StaleVersions: stale}, "",
		},
		"on to what was overridden": {
			rolling("1.14.1", at("2.7.0", "vxlan")), Change{To: at("2.7.0", "vxlan"), StaleVersions: stale}, "",
		},
		"stored versions": {
			running("1.14.1"), Change{To: at("2.2.2", "geneve"), StaleVersions: stale}, v1.StoredVersions,
		},
		"stored versions left behind": {
			State{}, Change{To: at("2.2.2", "geneve"), StaleVersions: stale}, v1.StoredVersions,
		},
		"another tunnel": {running("2.2.2"), Change{To: at("2.2.2", "vxlan")}, v1.DisruptiveChange},
		"a third tunnel": {
			rolling("2.2.2", at("2.2.2", "vxlan")), Change{To: at("2.2.2", "gre")}, v1.DisruptiveChange,
		},
		"other CNI folders":              {running("2.2.2"), Change{To: moved}, v1.DisruptiveChange},
		"a manifest of another version":  {ran, Change{To: from(at("2.6.4", "geneve"), "a-1")}, v1.ReusedManifest},
		"an edited one of another minor": {ran, Change{To: from(at("2.7.0", "geneve"), "a-2")}, v1.ReusedManifest},
		"a manifest of the same version": {ran, Change{To: from(at("2.6.3", "geneve"), "a-1")}, ""},
		"a patch with the same outline":  {ran, Change{To: from(at("2.6.4", "geneve"), "a-2")}, ""},
		"a takeover that drops a setting": {
			running("2.6.3"), Change{To: at("2.6.3", "geneve"), Dropped: []string{"a key"}}, v1.DroppedSettings,
		},
		"a first install with no agent yet": {first, Change{To: at("2.7.0", "vxlan")}, ""},
		"a first install that serves":       {first, Change{To: at("2.2.2", "vxlan"), Serving: true}, v1.DisruptiveChange},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			if c.override == "" {
				g.Expect(c.state.Admit(c.change)).To(BeEmpty())
				return
			}
			c.change.Overrides = []v1.Override{v1.UnknownKeys, v1.UnreadyAgents}
			_, err := c.state.Admit(c.change)
			g.Expect(reconcile.Classify(err).Reason).To(BeEquivalentTo(c.override))
			g.Expect(err).To(MatchError(HaveSuffix("add %s to spec.overrides", c.override)))
			c.change.Overrides = []v1.Override{c.override}
			g.Expect(c.state.Admit(c.change)).To(HaveLen(1))
		})
	}
}

// Running clusters hold this form. A field may be added, and none changed.
func TestStoredForm(t *testing.T) {
	const stored = `{
		"format": 1, "target": "t", "controller": "c", "agents": "a", "settled": "s",
		"gossip": 2, "gossipFrom": 1, "newest": "2.7.0",
		"revisions": {"t": {"spec": {"release": {"version": "2.7.0"}}, "manifest": "digest", "platform": {
			"name": "openshift", "cniConfDir": "/conf", "cniBinDir": "/bin", "networkType": "antrea",
			"network": "uid", "apiServer": "https://api.invalid",
			"clusterNetwork": [{"cidr": "10.128.0.0/14", "hostPrefix": 23}], "serviceNetwork": ["172.30.0.0/16"]}}},
		"goal": {"version": "2.7.0", "network": {"agent": {"tunnelType": "geneve"}, "controller": {"apiPort": "1"}},
			"cniDirs": ["/conf", "/bin"]},
		"baseline": {"version": "", "network": {"agent": {}, "controller": {}}, "cniDirs": ["", ""]},
		"limits": {"maxUnavailable": "10%", "minReadySeconds": 5, "progressDeadlineSeconds": 60},
		"found": {"agent": "a: 1", "controller": "c: 1", "cni": "{}", "agentDigest": "ad", "controllerDigest": "cd"}
	}`
	g := NewWithT(t)
	var s State
	g.Expect(json.Unmarshal([]byte(stored), &s)).To(Succeed())
	g.Expect(json.Marshal(s)).To(MatchJSON(stored))
	g.Expect([]any{s.Format, s.Gossip, s.GossipFrom}).To(Equal([]any{
		FormatWholeFiles, config.GossipSends, config.GossipAccepts,
	}))
	// A revert is recognised by its ID.
	g.Expect(s.Revisions["t"].ID()).To(Equal("f6ed62b1b5d5d411"))
}

func TestRevisionIgnoresWhatChangesNoObject(t *testing.T) {
	g := NewWithT(t)
	id := func(spec v1.AntreaInstallSpec, manifest string) string {
		return NewRevision(spec, render.Kubernetes, manifest).ID()
	}
	plain := v1.AntreaInstallSpec{Release: &v1.Release{Version: "2.7.0"}}
	g.Expect(id(v1.AntreaInstallSpec{
		Release: &v1.Release{Version: "v2.7.0", URL: "https://mirror.invalid", SHA256: "a"}, AntreaPlatform: v1.Kubernetes,
		Rollout: v1.Rollout{MinReadySeconds: 1}, LinkMTU: 9000, PruneCRDs: true, Overrides: []v1.Override{v1.Downgrade},
	}, "a")).To(Equal(id(plain, "a")))
	g.Expect(id(plain, "b")).NotTo(Equal(id(plain, "a")))
	g.Expect(id(v1.AntreaInstallSpec{Release: plain.Release, Images: v1.Images{Mirror: "m"}}, "a")).
		NotTo(Equal(id(plain, "a")))
}

func TestConflictingVersion(t *testing.T) {
	g := NewWithT(t)
	var s State
	at := func(version, manifest string) render.Profile {
		return from(render.Profile{Version: release.ParseVersion(version)}, manifest)
	}
	setTarget := func(version, manifest string) {
		s.SetTarget(NewRevision(v1.AntreaInstallSpec{Release: &v1.Release{Version: version}}, render.Kubernetes, manifest),
			at(version, manifest))
		s.Controller, s.Agents = s.Target, s.Target
	}
	setTarget("2.5.0", "a-1")
	g.Expect(s.conflictingVersion(at("2.5.1", "a-1"), false)).To(BeZero(),
		"no agent has started, so the version may be a typo")
	g.Expect(s.conflictingVersion(at("2.5.1", "a-1"), true).String()).To(Equal("2.5.0"))
	for _, next := range [][2]string{{"2.6.0", "b-2"}, {"2.7.0", "b-2"}} {
		s.Settled, s.Baseline = s.Target, new(s.TargetProfile)
		setTarget(next[0], next[1])
	}
	g.Expect(s.conflictingVersion(at("2.7.0", "a-1"), true).String()).To(Equal("2.5.0"))
	g.Expect(s.conflictingVersion(at("2.7.0", "b-3"), true)).To(BeZero(), "an override has let this outline run as 2.7")
	g.Expect(s.conflictingVersion(at("2.7.0", "c-4"), true)).To(BeZero())
}

func TestStaleVersions(t *testing.T) {
	crd := func(storage string, stored ...any) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"spec": map[string]any{"versions": []any{map[string]any{
				"name":    storage,
				"storage": true,
			}}}, "status": map[string]any{"storedVersions": stored},
		}}
	}
	for _, c := range []struct {
		live  *unstructured.Unstructured
		stale []string
		inUse bool
	}{
		{crd("v1", "v1"), nil, false},
		{crd("v1", "v1alpha1", "v1"), []string{"v1alpha1"}, false},
		{crd("v2", "v1", "v2"), []string{"v2"}, true},
	} {
		stale, inUse := StaleVersions(crd("v1"), c.live)
		NewWithT(t).Expect(stale).To(ConsistOf(c.stale))
		NewWithT(t).Expect(inUse).To(Equal(c.inUse))
	}
}
