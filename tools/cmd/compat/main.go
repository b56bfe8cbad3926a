// Command compat fails if one of the named modules would break the users of its last release, or of the commit in
// $BASE. Run it from the tools folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/microoperators/microoperators/tools/internal/compat"
)

func main() {
	root, err := filepath.Abs("..")
	for _, module := range os.Args[1:] {
		base, checkErr := compat.Check(context.Background(), root, module, os.Getenv("BASE"))
		switch {
		case checkErr != nil:
			err = errors.Join(err, checkErr)
		case base == "":
			fmt.Println("compat:", module, "has no release to compare with")
		default:
			fmt.Println("compat:", module, "is compatible with", base)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "compat:", err)
		os.Exit(1)
	}
}
