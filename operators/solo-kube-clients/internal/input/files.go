package input

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// File is one to read. Two are equal if the file has not changed between them.
type File struct {
	// Name is as the user would write it.
	Name string
	// path has no link in its folders, so that a mounted folder is read at one version even while it is replaced.
	path     string
	size     int64
	modified time.Time
}

// Listing is what some paths hold.
type Listing struct {
	Files []File
	// Skipped holds the subfolders that only a recursive listing would enter.
	Skipped []string

	recursive bool
	entered   []string
}

// Gaps describes each skipped subfolder that may hold a manifest which is not among the files.
func (l Listing) Gaps() (gaps []string) {
	if len(l.Skipped) == 0 {
		return nil
	}
	listed := map[string]bool{}
	for _, file := range l.Files {
		listed[realPath(file.path)] = true
	}
	for _, folder := range l.Skipped {
		inside, err := List([]string{folder}, true)
		if err != nil || slices.ContainsFunc(inside.Files, func(file File) bool { return !listed[realPath(file.path)] }) {
			gaps = append(gaps, "the subfolder "+folder+" may hold manifests; "+
				"pass -R to read it, or --ignore-subfolders to prune without it")
		}
	}
	return gaps
}

// realPath gives one name to a file that has several, as far as it can.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}

func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// List takes each file whatever its name, and from each folder the manifests that are not hidden.
func List(paths []string, recursive bool) (Listing, error) {
	l := Listing{recursive: recursive}
	for _, path := range paths {
		if strings.Contains(path, "://") {
			return Listing{}, fmt.Errorf("%s: a URL is not read; download it, or pipe it to -f -", path)
		}
		if path == Stdin {
			l.Files = append(l.Files, File{Name: path, path: path})
		} else if info, err := os.Stat(path); err != nil {
			return Listing{}, err
		} else if !info.IsDir() {
			l.Files = append(l.Files, File{path, path, info.Size(), info.ModTime()})
		} else if err := l.enter(path, path); err != nil {
			return Listing{}, err
		}
	}
	return l, nil
}

func (l *Listing) enter(name, path string) error {
	// The kubelet replaces a volume by swapping this one link.
	folder, err := filepath.EvalSymlinks(filepath.Join(path, "..data"))
	if err != nil {
		if folder, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	if slices.Contains(l.entered, folder) {
		return nil
	}
	l.entered = append(l.entered, folder)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		name, path := filepath.Join(name, entry.Name()), filepath.Join(folder, entry.Name())
		switch info, err := os.Stat(path); {
		case err != nil && (isManifest(name) || l.recursive && filepath.Ext(name) == ""):
			return err
		case err != nil:
		case info.IsDir() && l.recursive:
			if err := l.enter(name, path); err != nil {
				return err
			}
		case info.IsDir():
			l.Skipped = append(l.Skipped, name)
		case isManifest(name):
			l.Files = append(l.Files, File{name, path, info.Size(), info.ModTime()})
		}
	}
	// The old version is emptied after the link is swapped, and what was left of it must not be taken for the whole input.
	if now, _ := filepath.EvalSymlinks(filepath.Join(path, "..data")); now != folder {
		if now, _ = filepath.EvalSymlinks(path); now != folder {
			return fmt.Errorf("%s was replaced while it was being read", name)
		}
	}
	return nil
}
