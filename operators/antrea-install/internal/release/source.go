package release

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

// The reasons for a spec whose manifest cannot be had.
const (
	ReasonNeeded      = "ReleaseNeeded"
	ReasonUnavailable = "ReleaseUnavailable"
	ReasonChecksum    = "ChecksumMismatch"
	ReasonInvalid     = "InvalidRelease"
)

// maxBytes is about eight times the size of the largest release.
const maxBytes = 2 << 20

// OfficialURL returns where a release's asset, such as antrea.yml, is published.
func OfficialURL(version Version, asset string) string {
	return fmt.Sprintf("https://github.com/antrea-io/antrea/releases/download/v%s/%s", version, asset)
}

// ErrNeeded is the error for a spec with no release.
var ErrNeeded = reconcile.NeedsUser(ReasonNeeded,
	"set spec.release to a version of Antrea and its manifest; to take over an install, give the version that it runs")

// Digest returns a manifest's SHA-256.
func Digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// Verify checks a manifest against the spec's checksum, if the spec has one.
func Verify(spec v1.Release, content []byte) error {
	if got := Digest(content); spec.SHA256 != "" && !strings.EqualFold(got, spec.SHA256) {
		return reconcile.NeedsUser(ReasonChecksum,
			"the manifest's sha256 is %s, not spec.release.sha256; "+
				"check the version, and where the manifest comes from", got)
	}
	return nil
}

// Download fetches a release's manifest and verifies it. A nil transport is http.DefaultTransport.
func Download(ctx context.Context, transport http.RoundTripper, spec v1.Release) ([]byte, error) {
	address, err := url.Parse(cmp.Or(spec.URL, OfficialURL(ParseVersion(spec.Version), "antrea.yml")))
	if err != nil {
		return nil, reconcile.NeedsUser(ReasonUnavailable, "spec.release.url is not a URL")
	}
	content, err := get(ctx, transport, address)
	if err != nil {
		// A password or a signed query must not reach a status.
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return nil, reconcile.NeedsUser(ReasonUnavailable,
			"cannot download %s://%s%s: %w; check spec.release.url and HTTPS_PROXY, or use spec.release.configMap",
			address.Scheme, address.Host, address.Path, err)
	}
	return content, Verify(spec, content)
}

func get(ctx context.Context, transport http.RoundTripper, address *url.URL) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	httpClient := &http.Client{Transport: transport, Timeout: 30 * time.Second}
	reply, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return nil, errors.New(reply.Status)
	}
	return readLimited(reply.Body)
}

func readLimited(reader io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(reader, maxBytes+1))
	if len(content) > maxBytes {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxBytes>>20)
	}
	return content, err
}

// FromConfigMap returns the manifest that the spec names in a ConfigMap, and verifies it.
func FromConfigMap(spec v1.Release, source *corev1.ConfigMap) ([]byte, error) {
	values := manifest.FilesOf(source)
	keys, key := slices.Sorted(maps.Keys(values)), spec.ConfigMap.Key
	if key == "" && len(keys) == 1 {
		key = keys[0]
	}
	if values[key] == nil {
		return nil, reconcile.NeedsUser(ReasonUnavailable,
			"set spec.release.configMap.key to one of the keys of ConfigMap %s: %v", source.Name, keys)
	}
	content, err := Unpack(values[key])
	if err != nil {
		return nil, reconcile.NeedsUser(ReasonUnavailable, "%s of ConfigMap %s: %w", key, source.Name, err)
	}
	return content, Verify(spec, content)
}

// Pack compresses with gzip.
func Pack(content []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	// A buffer never fails.
	_, _ = writer.Write(content)
	_ = writer.Close()
	return packed.Bytes()
}

// Unpack undoes Pack, and returns anything else as it is.
func Unpack(content []byte) ([]byte, error) {
	if !bytes.HasPrefix(content, []byte{0x1f, 0x8b}) {
		return content, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return readLimited(reader)
}
