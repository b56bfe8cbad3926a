package release

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

func TestVersions(t *testing.T) {
	g := NewWithT(t)
	for image, want := range map[string][2]string{
		"antrea/agent:v2.7.0":                {"antrea/agent", "2.7.0"},
		"host:5000/agent:1.14.1_vendor.2":    {"host:5000/agent", "1.14.1"},
		"host:5000/agent":                    {"host:5000/agent", ""},
		"antrea/agent:v2.6.3@sha256:0123abc": {"antrea/agent", "2.6.3"},
		"antrea/agent@sha256:0123abc":        {"antrea/agent", ""},
		"antrea/agent:latest":                {"antrea/agent", ""},
		"antrea/agent:v2.7":                  {"antrea/agent", ""},
		"antrea/agent:2.7.00000":             {"antrea/agent", ""},
	} {
		g.Expect([2]string{Repository(image), VersionOfImage(image).String()}).To(Equal(want), image)
	}
	for _, c := range []struct {
		older, newer string
		minors       int
	}{
		{"2.6.3", "2.6.10", 0},
		{"2.9.9", "2.10.0", 1},
		{"1.15.2", "2.0.0", 1},
		{"1.14.1", "2.2.2", 4},
		{"2.7.0", "3.0.0", 993},
	} {
		older, newer := ParseVersion(c.older), ParseVersion(c.newer)
		g.Expect([]bool{older.Before(newer), newer.Before(older), older.Before(older)}).
			To(Equal([]bool{true, false, false}), c.newer)
		g.Expect([]int{newer.MinorsAfter(older), older.MinorsAfter(newer)}).To(Equal([]int{c.minors, -c.minors}), c.newer)
	}
}

func TestParse(t *testing.T) {
	g := NewWithT(t)
	content, err := os.ReadFile("../../examples/stand-in-release.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	standIn := string(content)
	with := func(kind, name, namespace string) string {
		return standIn + "\n---\n{apiVersion: v1, kind: " + kind +
			", metadata: {name: " + name + ", namespace: " + namespace + "}}\n"
	}
	for _, name := range []string{"antrea-ipsec", "antrea-controller-tls", "antrea-memberlist-keys"} {
		r, err := Parse([]byte(with("Secret", name, DefaultNamespace)))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(r.Others).To(HaveLen(4), name)
	}
	for want, text := range map[string]string{
		"is not a kind":         with("Pod", "p", DefaultNamespace),
		"is not in kube-system": with("Secret", "s", "default"),
		"is not Antrea's":       strings.Replace(standIn, "Set\nmetadata: {name: antrea-agent", "Set\nmetadata: {name: a", 1),
		"lacks one of":          strings.Replace(standIn, CNIFile, "other", 1),
		"the manifest":          "<html>Sign in</html>",
	} {
		g.Expect(Parse([]byte(text))).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestDownload(t *testing.T) {
	g := NewWithT(t)
	largest := make([]byte, maxBytes)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/largest":
			_, _ = w.Write(largest)
		case "/larger":
			_, _ = w.Write(make([]byte, maxBytes+1))
		case "/moved":
			http.Redirect(w, r, "/largest", http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop?signature=hunter2", http.StatusFound)
		case "/cut":
			w.Header().Set("Content-Length", "10")
		case "/dropped":
			panic(http.ErrAbortHandler)
		case "/other":
		default:
			http.Error(w, "hunter2", http.StatusForbidden)
		}
	}))
	defer server.Close()
	download := func(path string) ([]byte, error) {
		return Download(t.Context(), nil,
			v1.Release{
				URL:    strings.Replace(server.URL, "//", "//user:hunter2@", 1) + path + "?token=hunter2",
				SHA256: strings.ToUpper(Digest(largest)),
			})
	}
	content, err := download("/moved")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(content).To(HaveLen(maxBytes))
	for path, c := range map[string]struct{ text, reason string }{
		"/larger": {
			text: "over the limit of 2 MiB",
		}, "/loop": {text: "redirects"}, "/cut": {text: "EOF"}, "/dropped": {text: "/dropped"},
		"/private": {text: "403"}, "/%zz": {text: "not a URL"}, "/other": {Digest(nil), ReasonChecksum},
	} {
		_, err := download(path)
		g.Expect(err).To(MatchError(And(ContainSubstring(c.text), Not(ContainSubstring("hunter2")))), path)
		g.Expect(reconcile.Classify(err).Reason).To(Equal(cmp.Or(c.reason, ReasonUnavailable)), path)
	}
}

func TestFromConfigMap(t *testing.T) {
	g := NewWithT(t)
	text := []byte("manifest")
	source := &corev1.ConfigMap{
		Data:       map[string]string{"plain": string(text), "other": "other"},
		BinaryData: map[string][]byte{"packed": Pack(text), "cut": Pack(text)[:12], "large": Pack(make([]byte, maxBytes+1))},
	}
	for key, reason := range map[string]string{
		"plain": "", "packed": "", "other": ReasonChecksum, "": ReasonUnavailable,
		"absent": ReasonUnavailable, "cut": ReasonUnavailable, "large": ReasonUnavailable,
	} {
		content, err := FromConfigMap(v1.Release{SHA256: Digest(text), ConfigMap: &v1.ConfigMapKey{Key: key}}, source)
		if reason == "" {
			g.Expect(content, err).To(Equal(text), key)
		} else {
			g.Expect(reconcile.Classify(err).Reason).To(Equal(reason), key)
		}
	}
	g.Expect(FromConfigMap(v1.Release{ConfigMap: &v1.ConfigMapKey{}},
		&corev1.ConfigMap{Data: map[string]string{"only": string(text)}})).To(Equal(text))
}
