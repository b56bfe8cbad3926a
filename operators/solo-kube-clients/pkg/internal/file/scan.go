package file

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	soloerrors "github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// scanner reads a namespace's files, and decodes those that differ from its last scan.
// It compares content, since two writes may share a timestamp.
type scanner struct {
	storage
	namespace string
	set       store.Set
	sums      map[store.Key]uint64
}

func (s *scanner) scan(ctx context.Context) (store.Set, error) {
	keys, err := s.keys()
	if err != nil {
		return store.Set{}, err
	}
	set, sums := s.set, make(map[store.Key]uint64, len(keys))
	for _, key := range keys {
		path, data, err := s.read(key)
		if soloerrors.IsNotExist(err) {
			continue
		} else if err != nil {
			return store.Set{}, err
		}
		sums[key] = xxhash.Sum64(data)
		if sums[key] == s.sums[key] {
			continue
		}
		switch o, err := s.decode(key, path, data); {
		case errors.Is(err, errOtherKind):
			set = set.Without(key)
		case err != nil:
			return store.Set{}, err
		default:
			set = set.With(store.NewEntry(o))
		}
	}
	for key := range s.sums {
		if _, present := sums[key]; !present {
			set = set.Without(key)
		}
	}
	s.set, s.sums = set, sums
	return set, ctx.Err()
}

func (s *scanner) keys() (keys []store.Key, err error) {
	namespaces := []string{s.namespace}
	if s.namespace == "" && s.kind.Scope == kind.Namespaced {
		if namespaces, err = names(s.root, true); err != nil {
			return nil, err
		}
	}
	for _, namespace := range namespaces {
		files, err := names(filepath.Join(s.root, namespace), false)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			extension := filepath.Ext(file)
			name, err := url.PathUnescape(strings.TrimSuffix(file, extension))
			if err == nil && slices.Contains(extensions, extension) && s.kind.Validate(namespace, name) == nil {
				keys = append(keys, store.Key{Namespace: namespace, Name: name})
			}
		}
	}
	return keys, nil
}

// names lists either the folders or the files in dir, following links and leaving out what is hidden.
func names(dir string, folders bool) (found []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		isFolder := entry.IsDir()
		if entry.Type() == fs.ModeSymlink {
			target, err := os.Stat(filepath.Join(dir, entry.Name()))
			isFolder = err == nil && target.IsDir()
		}
		if isFolder == folders && !strings.HasPrefix(entry.Name(), ".") {
			found = append(found, entry.Name())
		}
	}
	return found, err
}
