// Command provide prints the path of each named program, fetching or building it first if need be.
//
// It uses only the standard library, so that it starts at once on an empty cache. Run it from the tools folder.
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

func main() {
	paths, err := provide(os.Args[1:])
	if err != nil {
		logf("%v", err)
		os.Exit(1)
	}
	fmt.Println(strings.Join(paths, "\n"))
}

func provide(names []string) ([]string, error) {
	known := strings.Join(slices.Sorted(maps.Keys(programs)), ", ")
	if len(names) == 0 {
		return nil, errors.New("name one or more of: " + known)
	}
	for _, name := range names {
		if _, ok := programs[name]; !ok {
			return nil, fmt.Errorf("no program named %q; there are: %s", name, known)
		}
	}
	cache, lock, err := lockCache()
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()

	paths := make([]string, len(names))
	toBuild := map[string][]string{}
	for i, name := range names {
		paths[i] = prebuilt(cache, name)
		if paths[i] != "" {
			continue
		}
		if paths[i], err = builtPath(cache, name); err != nil {
			return nil, err
		}
		if module := programs[name].module; !exists(paths[i]) {
			toBuild[module] = append(toBuild[module], name)
		}
	}
	for _, module := range slices.Sorted(maps.Keys(toBuild)) {
		if err := build(cache, module, toBuild[module]); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// lockCache keeps test packages that start together from building the same program twice.
func lockCache() (dir string, lock *os.File, err error) {
	if dir, err = os.UserCacheDir(); err != nil {
		return "", nil, err
	}
	dir = filepath.Join(dir, "microoperators")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", nil, err
	}
	if lock, err = os.Create(filepath.Join(dir, "lock")); err != nil {
		return "", nil, err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil {
		logf("waiting for another run that is filling %s", dir)
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
	}
	return dir, lock, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
