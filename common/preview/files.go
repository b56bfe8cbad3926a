package preview

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/microoperators/microoperators/common/manifest"
)

const stdinPath = "-"

// readFiles returns the objects in files and folders. A path with no object is an error, because it usually means that
// the command which was to fill it has failed, and the plan would then be that of no change.
func readFiles(paths []string, stdin io.Reader) ([]manifest.Document, error) {
	var decoder manifest.Decoder
	var documents []manifest.Document
	for _, path := range paths {
		files, err := listFiles(path)
		if err != nil {
			return nil, err
		}
		before := len(documents)
		for _, file := range files {
			content, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			found, err := decoder.Decode(displayName(file), content)
			if err != nil {
				return nil, err
			}
			documents = append(documents, found...)
		}
		if len(documents) == before {
			return nil, fmt.Errorf("%s has no objects", displayName(path))
		}
	}
	return documents, nil
}

// listFiles returns a file itself, or a folder's manifests. As with kubectl, subfolders are not read.
func listFiles(path string) ([]string, error) {
	if strings.Contains(path, "://") {
		return nil, errors.New("-f does not read a URL; download it, or pipe it to -f -")
	}
	if path == stdinPath {
		return []string{path}, nil
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}

// readFile stops just past the decoder's limit.
func readFile(path string, stdin io.Reader) ([]byte, error) {
	if path == stdinPath {
		return io.ReadAll(io.LimitReader(stdin, manifest.MaxInputBytes+1))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, manifest.MaxInputBytes+1))
}

func displayName(path string) string {
	if path == stdinPath {
		return "stdin"
	}
	return path
}
