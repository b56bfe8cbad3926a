// Package file is the back end that keeps each object in ROOT/NAMESPACE/NAME.yaml, or ROOT/NAME.yaml if it is
// cluster-scoped.
package file

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/manifest"
	soloerrors "github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// Where a name has both, the first counts.
var extensions = []string{".yaml", ".yml"}

var errOtherKind = errors.New("kinds that share names need a root each")

// storage is the local.Storage of one kind.
type storage struct {
	*folder
	kind *kind.Kind
}

// stem escapes what a file system would read as more than a name, and the dot that would hide the file.
func stem(name string) string {
	if rest, hidden := strings.CutPrefix(name, "."); hidden {
		return "%2E" + url.PathEscape(rest)
	}
	return url.PathEscape(name)
}

func (s storage) path(key store.Key, extension string) string {
	return filepath.Join(s.root, key.Namespace, stem(key.Name)+extension)
}

// read returns the key's file. If there is none, the path is where it would go.
func (s storage) read(key store.Key) (path string, data []byte, err error) {
	for _, extension := range extensions {
		path = s.path(key, extension)
		if data, err = os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
			return path, data, err
		}
	}
	return s.path(key, extensions[0]), nil, key.NotExist()
}

func (s storage) Load(key store.Key) (metav1.Object, error) {
	path, data, err := s.read(key)
	if err != nil {
		return nil, err
	}
	return s.decode(key, path, data)
}

// decode takes from the path what a file leaves out, and refuses a file that contradicts it.
func (s storage) decode(key store.Key, path string, data []byte) (metav1.Object, error) {
	if err := manifest.CheckYAML(path, data); err != nil {
		return nil, err
	}
	data, err := yaml.YAMLToJSON(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if string(data) == "null" {
		// An editor may be halfway through saving it.
		return nil, fmt.Errorf("%s is empty", path)
	}
	var header metav1.TypeMeta
	if err := yaml.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if header.Kind != "" && header.Kind != s.kind.GVK().Kind {
		return nil, fmt.Errorf("%s holds a %s: %w", path, header.Kind, errOtherKind)
	}
	o, err := s.kind.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A file written by hand has no version.
	o.SetResourceVersion(cmp.Or(o.GetResourceVersion(), "0"))
	o.SetName(cmp.Or(o.GetName(), key.Name))
	o.SetNamespace(s.kind.Namespace(cmp.Or(o.GetNamespace(), key.Namespace)))
	if store.KeyOf(o) != key {
		return nil, fmt.Errorf("%s holds %s, which belongs in %s",
			path, store.KeyOf(o), s.path(store.KeyOf(o), extensions[0]))
	}
	return o, nil
}

func versionOf(o metav1.Object) uint64 {
	version, _ := strconv.ParseUint(o.GetResourceVersion(), 10, 64)
	return version
}

func (s storage) Save(o metav1.Object) error {
	version := versionOf(o)
	if o.GetResourceVersion() == "" {
		version = s.lastRemoved
	}
	o.SetResourceVersion(strconv.FormatUint(version+1, 10))
	document, err := s.kind.Encode(o)
	if err != nil {
		return err
	}
	path, old, err := s.read(store.KeyOf(o))
	if err == nil {
		document, err = s.overlay(old, document)
	}
	if err != nil && !soloerrors.IsNotExist(err) {
		return fmt.Errorf("%s: %w", path, err)
	}
	data, err := yaml.Marshal(document.Object)
	if err != nil {
		return err
	}
	defer s.written.Raise()
	return replace(path, data)
}

// overlay adds to a document the fields of the old file that the Go type lacks.
func (s storage) overlay(old []byte, document *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	data, err := yaml.YAMLToJSON(old)
	if err != nil {
		return nil, err
	}
	stored, err := s.kind.DecodeStored(data)
	if err != nil {
		return nil, err
	}
	return stored.Overlay(document)
}

// replace never shows a reader half a file. A new file is its owner's alone, since it may hold a Secret.
func replace(path string, data []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if old, statErr := os.Stat(path); statErr == nil && err == nil {
		err = draft.Chmod(old.Mode())
	}
	closeErr := draft.Close()
	if err == nil && closeErr == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil || closeErr != nil {
		removeErr := os.Remove(draft.Name())
		return errors.Join(err, closeErr, removeErr)
	}
	return nil
}

func (s storage) Remove(key store.Key) error {
	defer s.written.Raise()
	if o, err := s.Load(key); err == nil {
		s.lastRemoved = max(s.lastRemoved, versionOf(o))
	}
	for _, extension := range extensions {
		err := os.Remove(s.path(key, extension))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
